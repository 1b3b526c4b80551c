"""Declines a question whose chosen query gives an answer that the graph's values do not bear out."""

import re
from collections.abc import Iterator
from contextlib import suppress

from kbqa.errors import Unanswerable
from kbqa.linking.literals import yearless_day
from kbqa.linking.question import Question
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page, Result
from kbqa.query.memberships import with_possible_members
from kbqa.query.ontology import IS_A
from kbqa.query.paths import followed_relations, start_of
from kbqa.query.schema import Schema
from kbqa.store.protocol import NodeKind, Step
from kbqa.tables import stored_tables
from kbqa.values import ValueKind
from kbqa.values.rates import spans_in
from kbqa.values.reading import RATE_AMOUNT

_MAX_NAMESAKES = 200
_FIRST = Page(limit=1, triples_limit=0)


def check_borne_out(query: t.Query, result: Result, executor: Executor) -> None:
    is_count = isinstance(query, t.Aggregate) and query.function is t.Function.COUNT
    if not (result.rows and (is_count or isinstance(query, t.Condition))):
        return
    answer = result.rows[0].first.label
    if isinstance(query, t.Condition):
        _check_namesakes(query, executor)
    if answer == "yes":
        _check_not_vacuous(query, executor)
    if answer in ("0", "yes" if isinstance(query, t.Not) else "no"):
        _check_classes(query, answer, executor)


def check_span_of_rates(query: t.Query, question: Question, executor: Executor) -> None:
    """$479/mo is read as its amount alone."""
    if not (asked := spans_in(question.text)):
        return
    for relation in filter(None, map(executor.index.relations.get, sorted(followed_relations(query)))):
        for node in executor.nodes([key for _, key in relation.examples]).values():
            if node.term.datatype == RATE_AMOUNT and asked.isdisjoint(stored := spans_in(node.label)):
                raise Unanswerable(
                    f'"{relation.label}" is given per {min(stored)}. Ask for it per {min(stored)}.'
                )


def check_day_is_used(query: t.Query, question: Question) -> None:
    """A day without a year would be read as its month of any year, or as a bare number."""
    nodes = [*t.descendants(query)]
    parts = {each.part for each in nodes if isinstance(each, t.DatePart)}
    if t.Part.DAY in parts or not (day := yearless_day(question.text)):
        return
    if t.Part.MONTH_OF_YEAR in parts or any(t.Literal(each) in nodes for each in re.findall(r"\d+", day)):
        raise Unanswerable(f'"{day}" has no year. Add one.')


def check_zero_is_not_none(query: t.Query, result: Result, executor: Executor, schema: Schema) -> None:
    """A discount of 0 is a value, and yet no discount."""
    for each in t.descendants(query):
        if not (isinstance(each, t.Exists) and isinstance(values := each.source, t.Follow)):
            continue
        profile = schema.profiles.get((step := values.path[-1]).relation)
        if not profile or profile.is_identifier or schema.target(step).kind is not ValueKind.NUMBER:
            continue
        not_zero = t.Compare(t.Comparison.UNEQUAL, values, t.Literal("0"))
        if _differs(_replaced(query, each, not_zero), result, executor):
            label = profile.relation.label
            raise Unanswerable(f'"{label}" is sometimes 0, which may mean none. Compare it with 0.')


def _differs(query: t.Query, result: Result, executor: Executor) -> bool:
    try:
        other = executor.run(query, _FIRST)
    except Unanswerable:
        return False
    firsts = [[row.first.label for row in each.rows[:1]] for each in (other, result)]
    return other.total != result.total or (result.total == 1 and bool(result.rows) and firsts[0] != firsts[1])


def _check_classes(query: t.Query, answer: str, executor: Executor) -> None:
    widened = with_possible_members(query, executor)
    if widened != query and _answer(widened, executor) != answer:
        raise Unanswerable(
            "The graph does not state it, but a domain, a range or a class's definition may imply it. "
            "kbqa does not infer types from those. State them with rdf:type."
        )


def _check_namesakes(claim: t.Condition, executor: Executor) -> None:
    """Each row of a name must give the same answer. One that has no value to compare gives none."""
    for rows, is_equality in _subjects(claim):
        first = executor.nodes(rows.keys[:1])[rows.keys[0]]
        # Without a key of their own, rows may be records of one thing: a prize in 1903, another in 1911.
        if first.kind is not NodeKind.ROW or (is_equality and not _have_own_key(rows, executor)):
            continue
        answers: set[str] = set()
        for key in rows.keys[:_MAX_NAMESAKES]:
            with suppress(Unanswerable):
                answers.add(_answer(_replaced(claim, rows, t.Things((key,))), executor))
            if len(answers) > 1:
                raise Unanswerable(
                    f'{len(rows.keys):,} rows are called "{first.label}", and it holds for only some '
                    "of them. Add a detail that tells which one you mean."
                )


def _subjects(claim: t.Condition) -> Iterator[tuple[t.Things, bool]]:
    """The sets of several things whose own facts it speaks of, and whether it only looks for a value."""
    match claim:
        case t.Not(denied):
            yield from _subjects(denied)
        case t.And(parts) | t.Or(parts):
            yield from (each for part in parts for each in _subjects(part))
        case t.Compare(comparison, left, right):
            for side in (left, right):
                if (
                    isinstance(side, t.Follow)
                    and isinstance(rows := start_of(side), t.Things)
                    and rows.keys[1:]
                ):
                    yield rows, comparison is t.Comparison.EQUAL


def _have_own_key(rows: t.Things, executor: Executor) -> bool:
    graph = executor.graph
    types = executor.keys(t.Follow(t.Things(rows.keys[:1]), (Step(IS_A, True),), to_mediators=True))
    ids = {node.term.text for node in executor.nodes(types.tolist()).values()}
    return any(
        each.type in ids and each.key and {*each.key}.isdisjoint(each.name) for each in stored_tables(graph)
    )


def _replaced(tree: t.Query, old: t.Query, new: t.Query) -> t.Query:
    return new if tree == old else t.rebuilt(tree, lambda each: _replaced(each, old, new))


def _check_not_vacuous(claim: t.Query, executor: Executor) -> None:
    """That all are so is asked as whether none is otherwise. The last condition says otherwise."""
    match claim:
        case t.Not(t.Exists(t.Where(source, condition))):
            *narrowing, _ = t.conjuncts(condition)
            everyone = t.Where(source, t.all_of(*narrowing)) if narrowing else source
            if _answer(t.Exists(everyone), executor) == "no":
                raise Unanswerable(
                    "The graph has none of those, so it cannot say what holds for all of them."
                )


def _answer(query: t.Query, executor: Executor) -> str:
    return executor.run(query, _FIRST).rows[0].first.label
