"""Finds out which readings are right from the answers alone."""

from collections.abc import Sequence

from kbqa.answering.overviews import overview
from kbqa.errors import Unanswerable
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import f1_of
from kbqa.matching import Normaliser, of_answers, of_rows
from kbqa.parsing.one_fact.facts import Fact
from kbqa.query.execution import Executor, Page
from kbqa.query.tree import Query
from kbqa.reply import Answer, item_of

_SPARE_ANSWERS = 200
_MIN_OVERLAP = 0.2


def overlap(query: Fact, gold: Sequence[str], executor: Executor) -> float:
    """The F1 of a query's answers. A list far longer than the gold one is judged by its first part."""
    limit, is_overview = len(gold) + _SPARE_ANSWERS, query.is_overview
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
    try:
        rows = executor.run(query, Page(len(gold.answers) + _SPARE_ANSWERS, triples_limit=0)).rows
    except Unanswerable:
        return False
    table = [[cell and item_of(cell.node) for cell in row.cells] for row in rows]
    if gold.rows:
        agreement = of_rows(gold.rows, [Answer(id=None, label="", triples=[], cells=own) for own in table])
    else:
        agreement = of_answers(gold.answers, [own[0] for own in table if len(own) == 1 and own[0]], normalise)
    return agreement.f1 == 1 and (agreement.is_in_order or not gold.ordered)


def best_of(overlaps: Sequence[float]) -> list[bool]:
    best = max(max(overlaps, default=0.0), _MIN_OVERLAP)
    return [each >= best for each in overlaps]
