"""Finds out which readings are right from the answers alone."""

from collections.abc import Sequence

from kbqa.answering.overviews import overview
from kbqa.errors import Unanswerable
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import f1_of
from kbqa.matching import Normaliser
from kbqa.parsing.one_fact.facts import Fact
from kbqa.query.execution import Executor, Page
from kbqa.query.tree import Query
from kbqa.reply import item_of
from kbqa.teaching.expected import SPARE_ANSWERS, Expected

_MIN_OVERLAP = 0.2


def overlap(query: Fact, gold: Sequence[str], executor: Executor) -> float:
    """The F1 of a query's answers. A list far longer than the gold one is judged by its first part."""
    limit, is_overview = len(gold) + SPARE_ANSWERS, query.is_overview
    try:
        result = (
            overview(query, executor, Page(limit))
            if is_overview
            else executor.run(query.tree(executor.index.ontology), Page(limit))
        )
    except Unanswerable:
        return 0.0
    items = [item_of(each.first) for each in result.rows]
    return f1_of(gold, items) * len(items) / max(result.total, 1)


def gives(query: Query, gold: GoldQuestion, executor: Executor, normalise: Normaliser | None = None) -> bool:
    """Whether it gives just the gold answers or rows, in their order if that is asked for."""
    return Expected(gold.answers, gold.rows, gold.ordered).is_given_by(query, executor)


def best_of(overlaps: Sequence[float]) -> list[bool]:
    best = max(max(overlaps, default=0.0), _MIN_OVERLAP)
    return [each >= best for each in overlaps]
