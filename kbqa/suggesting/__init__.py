"""Questions written from a graph: to suggest to people, and to train on."""

from kbqa.suggesting.results import Suggestion, Suggestions
from kbqa.suggesting.suggestions import suggest

__all__ = ["Suggestion", "Suggestions", "suggest"]
