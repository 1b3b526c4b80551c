"""The names that the typed text holds, or that it ends amid."""

from collections.abc import Iterator
from typing import NamedTuple

from kbqa import names
from kbqa.completing.typed import Typed
from kbqa.english import EMPTY_WORDS
from kbqa.store.protocol import NameMatch, Snapshot

MAX_NAME_LENGTH = 60
"""Nobody asks by a longer name."""
_MAX_WORDS = 8
_NAMES_A_SEARCH = 24


class Mention(NamedTuple):
    start: int
    end: int
    """Places among the typed words."""
    found: NameMatch
    is_whole: bool


def unfinished_names(typed: Typed, graph: Snapshot) -> list[Mention]:
    """Those with a run of words that ends the text: the longest run first, and then the most prominent."""
    end = len(typed.words)
    starts = [at for at in range(max(end - _MAX_WORDS, 0), end) if _may_name(typed, at, end)]
    search = graph.named_by_prefix if typed.is_open else graph.named_with
    results = search([typed.words[start:] for start in starts], _NAMES_A_SEARCH)
    return [
        each for start, found in zip(starts, results, strict=True) for each in _in_a_run(typed, start, found)
    ]


def _may_name(typed: Typed, start: int, end: int) -> bool:
    """The first letters of a name may spell a function word, which only a capital then tells."""
    is_capital = typed.is_open and end == len(typed.words) and typed.text[typed.starts[end - 1]].isupper()
    return is_capital or not EMPTY_WORDS.issuperset(typed.words[start:end])


def _in_a_run(typed: Typed, start: int, matches: list[NameMatch]) -> Iterator[Mention]:
    for found in matches:
        words = names.words(found.name) if len(found.name) <= MAX_NAME_LENGTH else []
        if any(typed.leads_into(words[at:], start) for at in range(len(words))):
            yield Mention(start, len(typed.words), found, tuple(words) == typed.words[start:])
