"""The names that the typed text holds, or that it ends amid."""

from collections.abc import Container, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Self

from kbqa import names
from kbqa.completing.typed import Typed
from kbqa.english import EMPTY_WORDS
from kbqa.store.protocol import NameMatch, Node, NodeKind, Snapshot, Step
from kbqa.store.reading import by_prominence

_MAX_NAME_LENGTH = 60
_MAX_WORDS = 8
_NAMES_A_SEARCH, _NAMESAKES, _LONE_WORDS = 24, 4, 4


class Extent(IntEnum):
    """How much of a name was typed."""

    WHOLE = 0
    START = 1
    INSIDE = 2


class Mention(NamedTuple):
    start: int
    end: int
    """Places among the typed words."""
    found: NameMatch
    extent: Extent


class Mentions(NamedTuple):
    unfinished: list[Mention]
    """Those that end the text: the longest first, and then the most prominent."""
    all: list[Mention]
    """The longest first, and then the whole ones."""
    nodes: Mapping[int, Node]
    steps: Mapping[int, Mapping[Step, int]]
    starts: Sequence[int]
    """Where something that is unfinished may start."""

    def ending_among(self, wanted: Container[Mention | None]) -> Self:
        """With only these unfinished ones, if it has any of them."""
        return self._replace(
            unfinished=[each for each in self.unfinished if each in wanted] or self.unfinished
        )


def mentions_in(typed: Typed, graph: Snapshot) -> Mentions:
    unfinished, starts = _unfinished(typed, graph)
    found = [*unfinished]
    if typed.may_be_offered:
        found += _whole(typed, graph)
        found += _by_one_word(typed, found, graph)
    found = sorted(dict.fromkeys(found), key=lambda each: (each.start - each.end, each.extent))
    nodes = graph.nodes({each.found.node for each in found})
    return Mentions(unfinished, found, nodes, graph.steps(nodes), starts)


def can_be_typed(name: str) -> bool:
    """Nobody asks by a longer name, and a field of one line holds no control character."""
    return len(name) <= _MAX_NAME_LENGTH and name.isprintable()


def _unfinished(typed: Typed, graph: Snapshot) -> tuple[list[Mention], list[int]]:
    end, mentions = len(typed.words), list[Mention]()
    starts = [at for at in range(max(end - _MAX_WORDS, 0), end) if _may_name(typed, at, end)]
    search = graph.named_by_prefix if typed.is_open else graph.named_with
    results = search([typed.words[at:] for at in starts], _NAMES_A_SEARCH)
    for start, found in zip(starts, results, strict=True):
        # "Lex G" is Lex Garcia, and not Lex and then Gerald.
        if mentions and not EMPTY_WORDS.issuperset(typed.words[mentions[0].start : start]):
            return mentions, [at for at in starts if at < start]
        mentions += _in_a_run(typed, start, found)
    return mentions, starts


def _may_name(typed: Typed, start: int, end: int) -> bool:
    return typed.may_start_name(end - 1) or not EMPTY_WORDS.issuperset(typed.words[start:end])


def _in_a_run(typed: Typed, start: int, matches: Sequence[NameMatch]) -> Iterator[Mention]:
    """The names that have the words one after the other."""
    for found in matches:
        words = tuple(names.words(found.name)) if can_be_typed(found.name) else ()
        if typed.leads_into(words, start):
            extent = Extent.WHOLE if words == typed.words[start:] else Extent.START
            yield Mention(start, len(typed.words), found, extent)
        elif any(typed.leads_into(words[at:], start) for at in range(1, len(words))):
            yield Mention(start, len(typed.words), found, Extent.INSIDE)


def _whole(typed: Typed, graph: Snapshot) -> list[Mention]:
    count = len(typed.words)
    spans = [(start, end) for end in range(1, count + 1) for start in range(max(end - _MAX_WORDS, 0), end)]
    keys = {span: names.key_of(typed.words[slice(*span)]) for span in spans if _may_name(typed, *span)}
    named = graph.named(keys.values())
    return [
        Mention(*span, found, Extent.WHOLE)
        for span, key in keys.items()
        for found in by_prominence(named.get(key, ()))[:_NAMESAKES]
        if can_be_typed(found.name) and tuple(names.words(found.name)) == typed.words[slice(*span)]
    ]


def _by_one_word(typed: Typed, others: Sequence[Mention], graph: Snapshot) -> list[Mention]:
    """As by a surname, where no other mention holds the word."""
    covered = {at for each in others if each.end > each.start + 1 for at in range(each.start, each.end)}
    lone = [at for at, word in enumerate(typed.words[:-1]) if at not in covered and word not in EMPTY_WORDS]
    results = graph.named_with([[typed.words[at]] for at in lone[:_LONE_WORDS]], _NAMESAKES)
    return [
        Mention(at, at + 1, found, Extent.INSIDE)
        for at, matches in zip(lone, results, strict=False)
        for found in matches
        if found.kind != NodeKind.VALUE
        and can_be_typed(found.name)
        and len(typed.words[at]) < len(found.name)
    ]
