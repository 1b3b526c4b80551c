"""Finds the correction whose wording a question has, and whose slots it fills."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.glossary.entries import Correction
from kbqa.glossary.filling import Filler, Mentions, fillers
from kbqa.glossary.templates import Template, wording
from kbqa.glossary.wordings import splits, tokens_of
from kbqa.linking.links import Match
from kbqa.query import tree as t
from kbqa.query.execution import Executor

_MAX_NAMESAKES = 24


class Worded(NamedTuple):
    """A correction whose wording a question has."""

    correction: Correction
    places: tuple[range, ...]


class Fit(NamedTuple):
    template: Template
    choices: list[tuple[Filler, ...]]
    """A filler for each slot, in each way that namesakes allow."""
    is_itself: bool
    """Whether this is the very question that was taught."""
    unknown: str = ""
    """With no choices, the name that the graph lacks."""

    @property
    def match(self) -> Match:
        return max((each.match for own in self.choices for each in own), default=Match.NAME)

    @property
    def is_alike(self) -> bool:
        return all(each.is_alike for own in self.choices for each in own)


class Corrections:
    """For one version of a graph. A tree is looked up when a question first has its wording."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._by_word: dict[str, list[tuple[int, Correction]]] = {}
        self._wordings = [*map(wording, corrections)]
        self._templates: dict[str, Template | None] = {}
        for at, correction in enumerate(corrections):
            longest = max(filter(None, self._wordings[at]), key=len, default="")
            self._by_word.setdefault(longest, []).append((at, correction))

    def worded_like(self, text: str) -> list[Worded]:
        """The very question first, then the wording with most words of its own, then the latest."""
        if not self._by_word:
            return []
        tokens = tokens_of(text)
        words, wordings = {*tokens.texts, "", None}, self._wordings
        near = [
            (
                (
                    tokens_of(each.question).texts == tokens.texts,
                    sum(map(bool, wordings[at])),
                    not each.decline,
                    at,
                ),
                each,
            )
            for word in words
            for at, each in self._by_word.get(word or "", ())
            if word is not None and words.issuperset(wordings[at])
        ]
        near.sort(key=lambda each: each[0], reverse=True)
        return [Worded(each, places) for rank, each in near for places in splits(wordings[rank[-1]], tokens)]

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
        for correction, places in worded:
            template = self.template(correction, mentions.search.executor)
            if template and (fit := _fit(template, places, mentions)):
                yield fit


def _fit(template: Template, places: Sequence[range], mentions: Mentions) -> Fit | None:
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
        fit = Fit(template, choices, is_itself)
        is_doubtful = not fit.is_alike or fit.match >= Match.PART
        return fit if choices and not (template.correction.decline and is_doubtful) else None
    are_unknown = all(
        slot.role == "name" and mentions.is_capitalised(own) and not mentions.links(own)
        for slot, own in unfilled
    )
    # Elsewhere the model declines an unknown name. Here it might say "no", or count none.
    if are_unknown and isinstance(template.query, t.Condition | t.Aggregate):
        return Fit(template, [], is_itself, mentions.typed(unfilled[0][1]))
    return None
