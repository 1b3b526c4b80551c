"""Finds out which readings are right from the answers alone."""

from collections.abc import Sequence

from kbqa.evaluation.scoring import f1_of
from kbqa.query.execution import execute
from kbqa.query.operations import run
from kbqa.query.query import Ending, Query
from kbqa.query.scales import Unanswerable
from kbqa.query.walking import Sampler
from kbqa.reply import item_of
from kbqa.store.protocol import Snapshot

_SPARE_ANSWERS = 200
_MIN_OVERLAP = 0.2


def overlap(query: Query, gold: Sequence[str], graph: Snapshot) -> float:
    """The F1 of a query's answers. A list far longer than the gold one is judged by its first part."""
    try:
        found, total, _ = execute(query, graph, limit=len(gold) + _SPARE_ANSWERS)
    except Unanswerable:
        return 0.0
    items = [item_of(each.node) for each in found]
    return f1_of(gold, items) * len(items) / max(total, 1)


def have_same_answers(gold: Query | None, query: Query, graph: Snapshot) -> bool:
    """Two counts, or two answers of yes or no, must also be of the same things: else they agree by luck."""
    if gold is None or gold.ending is not query.ending:
        return False
    if gold.ending is Ending.ANY and set(gold.named_nodes()) != set(query.named_nodes()):
        return False
    try:
        return run(gold, Sampler(graph)).proofs.keys() == run(query, Sampler(graph)).proofs.keys()
    except Unanswerable:
        return False


def best_of(overlaps: Sequence[float]) -> list[bool]:
    best = max(max(overlaps, default=0.0), _MIN_OVERLAP)
    return [each >= best for each in overlaps]
