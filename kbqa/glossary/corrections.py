"""Finds the correction whose wording a question has, and whose slots it fills."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.glossary.entries import Correction
from kbqa.glossary.filling import Filler, Mentions, fillers
from kbqa.glossary.templates import Template, wording
from kbqa.glossary.wordings import (
    Tokens,
    Wording,
    asks_whether,
    loose_splits,
    loose_wordings,
    splits,
    tokens_of,
)
from kbqa.linking.links import Match
from kbqa.query import tree as t
from kbqa.query.execution import Executor

_MAX_NAMESAKES = 24


class Worded(NamedTuple):
    """A correction whose wording a question has."""

    correction: Correction
    places: tuple[range, ...]
    is_loose: bool = False
    """Whether it has it only if idle words are left aside."""


class Fit(NamedTuple):
    template: Template
    choices: list[tuple[Filler, ...]]
    """A filler for each slot, in each way that namesakes allow."""
    is_itself: bool
    """Whether this is the very question that was taught."""
    is_loose: bool
    unknown: str = ""
    """With no choices, the name that the graph lacks."""

    @property
    def match(self) -> Match:
        return max((each.match for own in self.choices for each in own), default=Match.NAME)

    @property
    def is_shared(self) -> bool:
        return any(each.is_shared for own in self.choices for each in own)

    @property
    def is_alike(self) -> bool:
        return all(each.is_alike for own in self.choices for each in own)


class _Known(NamedTuple):
    rank: tuple[bool, int, bool, int]
    """It starts with whether the wording is the exact one."""
    wording: Wording
    correction: Correction

    def ways_in(self, tokens: Tokens) -> list[Worded]:
        if self.rank[0]:
            return [Worded(self.correction, places) for places in splits(self.wording, tokens)]
        is_alike = asks_whether(tokens) == asks_whether(tokens_of(self.correction.question))
        return [
            Worded(self.correction, places, True) for places in loose_splits(self.wording, tokens) if is_alike
        ]


class Corrections:
    """For one version of a graph. A tree is looked up when a question first has its wording."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._by_word: dict[str | None, list[_Known]] = {}
        self._templates: dict[str, Template | None] = {}
        for at, correction in enumerate(corrections):
            own = wording(correction)
            for each, is_loose in (
                (own, False),
                *((loose, True) for loose in loose_wordings(own) if any(loose)),
            ):
                longest = max(filter(None, each), key=len, default=None)
                rank = not is_loose, sum(map(bool, each)), not correction.decline, at
                self._by_word.setdefault(longest, []).append(_Known(rank, each, correction))

    def worded_like(self, text: str) -> list[Worded]:
        """The very question first, then the wording with most words of its own, then the latest."""
        if not self._by_word:
            return []
        tokens = tokens_of(text)
        words = {*tokens.texts, None}
        near = [
            each for word in words for each in self._by_word.get(word, ()) if words.issuperset(each.wording)
        ]
        near.sort(
            key=lambda each: (tokens_of(each.correction.question).texts == tokens.texts, each.rank),
            reverse=True,
        )
        return [worded for each in near for worded in each.ways_in(tokens)]

    def best(self, worded: Sequence[Worded], mentions: Mentions) -> Fit | None:
        """The first that the names fit without a doubt, or else the least doubtful."""
        doubtful = []
        for fit in self._fits(worded, mentions):
            if fit.choices and fit.is_alike and fit.match < Match.PART:
                return fit
            doubtful.append(fit)
        return min(doubtful, key=lambda fit: (not fit.choices, fit.match), default=None)

    def template(self, correction: Correction, executor: Executor) -> Template | None:
        """None if it no longer fits the graph."""
        if correction.key not in self._templates:
            template = None
            with suppress(InputError):
                template = Template(correction, executor)
            executor.check()  # a time limit that has run out is an InputError too
            self._templates[correction.key] = template
        return self._templates[correction.key]

    def _fits(self, worded: Sequence[Worded], mentions: Mentions) -> Iterator[Fit]:
        for correction, places, is_loose in worded:
            template = self.template(correction, mentions.search.executor)
            if template and (fit := _fit(template, places, is_loose, mentions)):
                yield fit


def _fit(template: Template, places: Sequence[range], is_loose: bool, mentions: Mentions) -> Fit | None:
    mentions.search.check_time()
    is_itself = tokens_of(template.correction.question).texts == mentions.tokens.texts
    found = [fillers(template, at, own, mentions) for at, own in enumerate(places)]
    unfilled = [
        (slot, own) for slot, own, some in zip(template.slots, places, found, strict=True) if not some
    ]
    if not unfilled:
        ways = islice(product(*found), _MAX_NAMESAKES)
        choices = [
            way
            for way in ways
            if all(way[at].tree == each.tree for at, each in zip(template.firsts, way, strict=True))
        ]
        fit = Fit(template, choices, is_itself, is_loose)
        is_doubtful = not fit.is_alike or fit.match >= Match.PART
        return fit if choices and not (template.correction.decline and is_doubtful) else None
    are_unknown = all(
        slot.role == "name" and mentions.is_capitalised(own) and not mentions.links(own)
        for slot, own in unfilled
    )
    # Elsewhere the model declines an unknown name. Here it might say "no", or count none.
    if are_unknown and isinstance(template.query, t.Condition | t.Aggregate):
        return Fit(template, [], is_itself, is_loose, mentions.typed(unfilled[0][1]))
    return None
