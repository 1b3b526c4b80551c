"""Names and whole questions that go on from what a user has typed."""

from kbqa.completing.completions import complete
from kbqa.completing.results import Completion, Completions

__all__ = ["Completion", "Completions", "complete"]
