"""Picks the questions to offer: likely ones that the graph can answer, and that differ from each other."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from kbqa.completing.matching import Offer
from kbqa.completing.mentions import Mention, Mentions
from kbqa.completing.wordings import Draft, NameSlot
from kbqa.store.protocol import NameMatch, NodeKind, Snapshot

_SHORTLIST = 200
_SAME_QUERY, _SAME_LABEL, _SAME_LABELS = 1.5, 1.0, 2.0
"""What an offer loses, in nats, for each earlier one that is like it in this way."""
_ENDS_SOUGHT, _CLEAR_LEAD = 16, 3


class Question(NamedTuple):
    text: str
    draft: Draft
    filler: str


def chosen(offers: Iterable[Offer], mentions: Mentions, graph: Snapshot, limit: int) -> list[Question]:
    """The best first. No two mean the same."""
    return [*islice(_in_order(offers, mentions, graph), limit)]


def _in_order(offers: Iterable[Offer], mentions: Mentions, graph: Snapshot) -> Iterator[Question]:
    shortlist = heapq.nlargest(_SHORTLIST, offers, key=lambda each: each.log_chance)
    waiting = [(-offer.log_chance, place) for place, offer in enumerate(shortlist)]
    losses, fillers, given = defaultdict[object, float](float), Counter[str](), set[object]()
    while waiting:
        cost, place = heapq.heappop(waiting)
        offer, draft = shortlist[place], shortlist[place].wording.draft
        sameness = {(draft.query, draft.labels, offer.filler), (draft.text, offer.filler)}
        if not given.isdisjoint(sameness):
            continue
        # Costs only rise, so one that is still the lowest when it is brought up to date is the best.
        if (now := sum(losses[trait] for trait, _ in _traits(draft)) - offer.log_chance) > cost:
            heapq.heappush(waiting, (now, place))
        elif (filler := _filler(offer, fillers, mentions, graph)) is not None:
            given |= sameness
            fillers[filler] += 1
            losses |= {trait: losses[trait] + loss for trait, loss in _traits(draft)}
            yield Question(draft.filled(filler), draft, filler)


def _traits(draft: Draft) -> list[tuple[object, float]]:
    labels = [(label, _SAME_LABEL) for label in draft.labels if label]
    return [(draft.query, _SAME_QUERY), (frozenset(draft.labels), _SAME_LABELS), *labels]


def _filler(offer: Offer, used: Counter[str], mentions: Mentions, graph: Snapshot) -> str | None:
    """None if nothing fits its slot."""
    slot = offer.wording.draft.slot
    if slot is None:
        return ""
    if offer.filler is None:
        return min(slot.examples, key=used.__getitem__, default=None)
    if offer.mention and isinstance(slot, NameSlot) and not _fits(offer.mention, slot, mentions, graph):
        return None
    return offer.filler


def _fits(mention: Mention, slot: NameSlot, mentions: Mentions, graph: Snapshot) -> bool:
    found = mention.found
    having = (each.found for each in mentions.all if slot.step in mentions.steps[each.found.node])
    is_ambiguous = any(_is_rival(each, found) for each in having)
    if is_ambiguous or not slot.rivals.isdisjoint(mentions.steps[found.node]):
        return False
    ends = {end for _, end in graph.pairs(slot.step, [found.node], _ENDS_SOUGHT)} - {found.node}
    return bool(ends if slot.type is None else graph.edges_between(ends, [slot.type]))


def _is_rival(other: NameMatch, found: NameMatch) -> bool:
    """A question is declined if its name may as well mean another entity."""
    are_namesakes = other.node != found.node and other.name.casefold() == found.name.casefold()
    are_entities = other.kind == found.kind == NodeKind.ENTITY
    return are_namesakes and are_entities and _CLEAR_LEAD * other.prominence > found.prominence
