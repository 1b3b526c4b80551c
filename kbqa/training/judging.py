"""Finds out which readings are right from the answers alone."""

from collections.abc import Sequence

from kbqa.evaluation.scoring import f1_of
from kbqa.query.execution import execute
from kbqa.query.query import Query
from kbqa.reply import Item
from kbqa.store.protocol import NodeKind, Snapshot

_SPARE_ANSWERS = 200
_MIN_OVERLAP = 0.2


def overlap(query: Query, gold: Sequence[str], graph: Snapshot) -> float:
    """The F1 of a query's answers. A list far longer than the gold one is judged by its first part."""
    found, total, _ = execute(query, graph, limit=len(gold) + _SPARE_ANSWERS)
    items = [
        Item(id=None if node.kind == NodeKind.VALUE else node.term.text, label=node.label)
        for node, *_ in found
    ]
    return f1_of(gold, items) * len(items) / max(total, 1)


def best_of(overlaps: Sequence[float]) -> list[bool]:
    best = max(max(overlaps, default=0.0), _MIN_OVERLAP)
    return [each >= best for each in overlaps]
