"""Of two namesakes the better known is meant more often: CFO's prior over subjects, for whole queries."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import prod

from kbqa.models.parser_inputs import KEYWORDS, Sort
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.items import Item

_EXPONENT = 0.8
"""How WebQuestions' questions about a thing grow with its facts. The ranker's own name things at random."""


def with_prior(
    chances: Sequence[float], candidates: Sequence[Candidate], items: Sequence[Item]
) -> list[float]:
    """Queries that differ only in which namesake they take share their chance anew. Its sum stays."""
    alike, shared = defaultdict(list), list(chances)
    for at, each in enumerate(candidates):
        if each.decoded:
            alike[tuple(_without_identity(action, items) for action in each.decoded.actions)].append(at)
    for places in (each for each in alike.values() if len(each) > 1):
        odds = [chances[at] * _prior(candidates[at], items) for at in places]
        scale = sum(chances[at] for at in places) / max(sum(odds), 1e-30)
        for at, own in zip(places, odds, strict=True):
            shared[at] = own * scale
    return shared


def _without_identity(action: int, items: Sequence[Item]) -> Hashable:
    token = (action - KEYWORDS) // 2
    if 0 <= token < len(items) and (item := items[token]).sort is Sort.NAME and item.link:
        return item.span, item.shape.type, item.link.kind, item.link.match
    return action


def _prior(candidate: Candidate, items: Sequence[Item]) -> float:
    assert candidate.decoded
    links = (items[token].link for token in candidate.decoded.tokens if token < len(items))
    return float(prod((1 + each.prominence) ** _EXPONENT for each in links if each))
