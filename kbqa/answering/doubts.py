"""Declines a question whose query gives a yes, a no or a zero that the graph does not bear out."""

from kbqa.errors import Unanswerable
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page, Result
from kbqa.query.memberships import with_possible_members

_FIRST = Page(limit=1, triples_limit=0)


def check_borne_out(query: t.Query, result: Result, executor: Executor) -> None:
    is_count = isinstance(query, t.Aggregate) and query.function is t.Function.COUNT
    if not (result.rows and (is_count or isinstance(query, t.Condition))):
        return
    answer = result.rows[0].first.label
    if answer in ("0", "yes" if isinstance(query, t.Not) else "no"):
        _check_classes(query, answer, executor)


def _check_classes(query: t.Query, answer: str, executor: Executor) -> None:
    widened = with_possible_members(query, executor)
    if widened != query and _answer(widened, executor) != answer:
        raise Unanswerable(
            "The graph does not state it, but a domain, a range or a class's definition may imply it. "
            "kbqa does not infer types from those. State them with rdf:type."
        )


def _answer(query: t.Query, executor: Executor) -> str:
    return executor.run(query, _FIRST).rows[0].first.label
