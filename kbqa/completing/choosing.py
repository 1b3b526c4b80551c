"""Picks the questions to offer: likely ones that the graph can answer, and that differ from each other."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from kbqa import names
from kbqa.completing.matching import Offer
from kbqa.completing.mentions import Mentions
from kbqa.completing.wordings import Draft, NameSlot
from kbqa.store.protocol import Node, NodeKind, Snapshot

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
    if offer.mention and isinstance(slot, NameSlot):
        node = mentions.nodes[offer.mention.found.node]
        fits = slot.rivals.isdisjoint(mentions.steps[node.key]) and _leads_on(node, slot, graph)
        return offer.filler if fits and not _has_rival(node, offer.filler, slot, graph) else None
    return offer.filler


def _leads_on(node: Node, slot: NameSlot, graph: Snapshot) -> bool:
    """To something else, of the type that is asked for."""
    ends = {end for _, end in graph.pairs(slot.step, [node.key], _ENDS_SOUGHT)} - {node.key}
    return bool(ends if slot.type is None else graph.edges_between(ends, [slot.type]))


def _has_rival(node: Node, name: str, slot: NameSlot, graph: Snapshot) -> bool:
    """A question is declined if its name may as well mean another entity. Rows are asked together."""
    key = names.key_of(names.words(name))
    others = (each for each in graph.named([key]).get(key, ()) if each.node != node.key)
    rivals = [
        each
        for each in others
        if each.kind == NodeKind.ENTITY and _CLEAR_LEAD * each.prominence > node.prominence
    ]
    if any(each.prominence > _CLEAR_LEAD * node.prominence for each in rivals):
        return True
    return any(slot.step in own for own in graph.steps([each.node for each in rivals]).values())
