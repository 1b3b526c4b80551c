"""Which wordings go on from the typed text, and with what in their slot."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import log
from typing import NamedTuple

from kbqa.completing.mentions import Extent, Mention, Mentions, can_be_typed
from kbqa.completing.typed import Typed
from kbqa.completing.wordings import NameSlot, NumberSlot, Wording
from kbqa.english import EMPTY_WORDS, stem
from kbqa.store.protocol import Step

_NUMBER = re.compile(r"(?<![\w.,])\d{1,15}(?:,\d{3})*(?:\.\d{1,6})?(?!\w)")
_UNTELLING = EMPTY_WORDS - {"who", "when", "where", "why", "many"}
_NAMES_A_STEP = 4
_EXTENTS = {Extent.WHOLE: 2.0, Extent.START: 0.5, Extent.INSIDE: -0.5}
_ALIAS = -2.0
_EXAMPLE, _A_WORD, _A_FUNCTION_WORD, _PROMINENCE = -1.0, 1.0, 5.0, 0.3
"""Log weights: of a name that is only an example, of each typed word that is used, and of log prominence."""


class Offer(NamedTuple):
    log_chance: float
    wording: Wording
    filler: str | None
    """What the text gives for the slot. None where any example will do."""
    mention: Mention | None = None


class _Span(NamedTuple):
    start: int
    end: int
    filler: str
    log_weight: float
    mention: Mention | None = None


class Matcher:
    def __init__(self, typed: Typed, mentions: Mentions) -> None:
        self._typed, self._numbers = typed, [*_numbers(typed)]
        self._names = [(_span_of(each, mentions), mentions.steps[each.found.node]) for each in mentions.all]
        self._having: dict[Step, list[_Span]] = {}
        self._function_words = _UNTELLING.intersection(typed.words)
        telling = (
            at for at, word in enumerate(typed.words) if word not in _UNTELLING or typed.may_start_name(at)
        )
        self._telling = [(at, stem(typed.words[at])) for at in telling]

    def offers(self, wordings: Iterable[Wording]) -> tuple[list[Offer], list[Offer]]:
        """Those that start with the very words, and those that only hold the telling ones."""
        literal, loose = list[Offer](), list[Offer]()
        for wording in wordings:
            lacking = self._lacking(wording)
            if not lacking:
                offer = Offer(wording.log_chance + _EXAMPLE * bool(wording.draft.slot), wording, None)
                (literal if self._typed.leads_into(wording.before) else loose).append(offer)
            for span in self._spans(wording.draft.slot) if wording.draft.slot else ():
                if not lacking or (span.start <= lacking[0] and lacking[-1] < span.end):
                    offer = Offer(wording.log_chance + span.log_weight, wording, span.filler, span.mention)
                    if self._is_literal(wording, span):
                        literal.append(offer)
                    elif lacking:
                        loose.append(offer)
        return literal, [*map(self._credited, loose)]

    def _credited(self, offer: Offer) -> Offer:
        """For the function words that were typed: "salary by" asks for groups."""
        shared = self._function_words.intersection(offer.wording.before + offer.wording.after)
        return offer._replace(log_chance=offer.log_chance + _A_FUNCTION_WORD * len(shared))

    def _lacking(self, wording: Wording) -> list[int]:
        """The places of the telling words that it does not hold."""
        lacking = [at for at, own in self._telling if own not in wording.stems]
        if lacking and self._typed.is_open and lacking[-1] == len(self._typed.words) - 1:
            return lacking[:-1] if f" {self._typed.words[-1]}" in wording.spelled else lacking
        return lacking

    def _spans(self, slot: NameSlot | NumberSlot) -> list[_Span]:
        if isinstance(slot, NumberSlot):
            return [span for number, span in self._numbers if slot.least < number < slot.most]
        if slot.step not in self._having:
            spans = [span for span, steps in self._names if slot.step in steps]
            self._having[slot.step] = spans[:_NAMES_A_STEP]
        return self._having[slot.step]

    def _is_literal(self, wording: Wording, span: _Span) -> bool:
        is_start = self._typed.words[: span.start] in (wording.before, (*wording.before, "the"))
        return is_start and self._typed.leads_into(wording.after, span.end)


def _span_of(mention: Mention, mentions: Mentions) -> _Span:
    """An alias gives way to the label, which is more surely understood."""
    start, end, found, extent = mention
    label = mentions.nodes[found.node].label
    log_weight = _EXTENTS[extent] + _A_WORD * (end - start) + _PROMINENCE * log(1 + found.prominence)
    if found.name != label and can_be_typed(label):
        return _Span(start, end, label, log_weight + _ALIAS, mention)
    return _Span(start, end, found.name, log_weight, mention)


def _numbers(typed: Typed) -> Iterator[tuple[Decimal, _Span]]:
    for found in _NUMBER.finditer(typed.text):
        if places := [at for at, start in enumerate(typed.starts) if found.start() <= start < found.end()]:
            span = _Span(places[0], places[-1] + 1, found[0], _EXTENTS[Extent.WHOLE] + _A_WORD)
            yield Decimal(found[0].replace(",", "")), span
