"""Runs a query, and gives one page of its rows with the stored triples behind each."""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.limits import DEFAULT_TRIPLES, DEFAULT_TRIPLES_OF_GROUP
from kbqa.query import tree
from kbqa.query.bags import ROOT, Bag, Items, Nodes, Scope
from kbqa.query.cells import Cell, Cells, computed
from kbqa.query.conditions import truth
from kbqa.query.deadline import checked, limited
from kbqa.query.evaluation import Evaluator
from kbqa.query.evidence import Evidence, evidence_of
from kbqa.query.index import GraphIndex
from kbqa.query.joins import ALL, Ints, compose, listed
from kbqa.query.measures import Measures
from kbqa.query.planning import Planner
from kbqa.query.provenance import Why, both, merged, taken
from kbqa.query.selection import NULL, Table, crossed, present, table_of
from kbqa.query.statements import with_open_times
from kbqa.query.trace import Trace
from kbqa.query.traversal import FEW_STARTS, Traversal
from kbqa.query.tree import Condition, Follow, Path, Query, Things
from kbqa.query.validation import validate
from kbqa.store.protocol import UNLIMITED, Check, Edge, Node, Snapshot, unchecked
from kbqa.store.reading import MAX_ROUTES
from kbqa.values import Precision, ValueType

_Result = TypeVar("_Result")


class Page(NamedTuple):
    limit: int = UNLIMITED
    offset: int = 0
    triples_limit: int | None = None
    """Of each row. By default a group has fewer than other rows."""
    triples_offset: int = 0


class Row(NamedTuple):
    cells: tuple[Cell | None, ...]
    evidence: Evidence

    @property
    def first(self) -> Node:
        """Of a query whose first column always has a value."""
        assert self.cells[0] is not None
        return self.cells[0].node


class Result(NamedTuple):
    rows: list[Row]
    total: int
    plan: Query
    trace: Trace
    winning: Sequence[Cell] = ()
    """The first values by which a ranking kept its items."""


class Executor:
    """For one question: one snapshot, one clock and one time limit."""

    def __init__(
        self,
        graph: Snapshot,
        index: GraphIndex | None = None,
        check: Check = unchecked,
        now: datetime | None = None,
    ) -> None:
        """`check` is called between steps, and stops the query by raising. `now` sets the clock."""
        self.graph, self.index, self.check, self._now = graph, index or GraphIndex(graph), check, now
        self._planner, self._cells = Planner(graph, self.index), Cells(graph)

    def run(self, query: Query, page: Page = Page()) -> Result:  # noqa: B008 - it is immutable
        """Raises Unanswerable rather than give a result that could be wrong."""
        if page.triples_limit is None:
            is_grouped = isinstance(query, tree.Select) and query.group_by
            page = page._replace(triples_limit=DEFAULT_TRIPLES_OF_GROUP if is_grouped else DEFAULT_TRIPLES)
        return self._guarded(self._run, query, page)

    def keys(self, query: tree.Expression, traversal: Traversal | None = None) -> Ints:
        """Only which nodes it gives, which is several times as quick."""
        plan = self._guarded(self._planner.plan, query)
        items = self._guarded(self._evaluator(plan, traversal).bag, plan, ROOT).items
        if not isinstance(items, Nodes):
            raise Unanswerable("The query gives computed values or names, and no things.")
        return items.keys

    def nodes(self, keys: Collection[int]) -> dict[int, Node]:
        return limited(self.check, self._cells.nodes, keys)

    def _guarded(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        try:
            return limited(self.check, work, *arguments)
        except RecursionError:
            raise Unanswerable("The query is nested too deeply.") from None

    def _evaluator(self, plan: Query, traversal: Traversal | None = None) -> Evaluator:
        self._now = self._now or datetime.now(UTC)
        return Evaluator(traversal or Traversal(self.graph, self.index), self._now, plan)

    def _run(self, query: Query, page: Page) -> Result:
        if _is_stored_walk(query, self.index) and (result := self._walked(query, page)):
            return result
        if isinstance(query, tree.Top):  # its rows are then in order
            query = tree.Select(
                query.source, (tree.This(),), None, None, query.order, query.limit, query.offset
            )
        plan = self._planner.plan(query)
        evaluator = self._evaluator(plan)
        if isinstance(plan, Condition):
            found, why = truth(plan, ROOT, evaluator)
            holds = found is ALL
            self._check_settled(query, holds, evaluator.trace)
            (evidence,) = _evidence(why if holds else evaluator.trace.instead, 1, page)
            rows, total = [Row((computed("yes" if holds else "no"),), evidence)][page.offset :], 1
        else:
            evaluator.trace.shown = set(map(id, plan.columns if isinstance(plan, tree.Select) else [plan]))
            rows, total = self._rows(_as_table(plan, evaluator), page)
        if evaluator.trace.has_repeated_member and any(map(_counts_repeats, tree.descendants(plan))):
            raise Unanswerable("A list holds a member twice, so a count or a total of it could be wrong.")
        winners = evaluator.trace.winners
        winning = (
            self._cells.of(_with_zone(winners.items[np.arange(min(len(winners), 2))], evaluator.trace))
            if winners
            else []
        )
        return Result(rows, total, plan, evaluator.trace, winning)

    def _check_settled(self, question: Query, holds: bool, trace: Trace) -> None:
        """What the graph does not know is no ground for a "no"."""
        ontology = self.index.ontology
        if not (trace.has_compared_unknown or ontology.of_wikidata):
            return
        kinds = set(map(type, tree.descendants(question)))
        if tree.During in kinds:
            at_most = self._planner.plan(with_open_times(question, ontology))
            if (truth(at_most, ROOT, self._evaluator(at_most)).rows is ALL) != holds:
                raise Unanswerable("The graph does not say when that was so.")
        elif trace.has_compared_unknown and (not holds or tree.Not in kinds):
            raise Unanswerable("That depends on a value which the graph gives as unknown.")

    def _walked(self, walk: Query, page: Page) -> Result | None:
        """The store finds the first page of a hub's neighbours without reading them all."""
        assert isinstance(walk, Follow) and isinstance(walk.source, Things)
        if self._is_hub_in_memory(walk.source.keys, walk.path):
            return None
        reached = self.graph.follow(walk.source.keys, walk.path, page.limit, page.offset)
        if reached.total > 1 and any(node.term.language for node in reached.nodes):
            return None  # some may be translations
        shown = slice(page.triples_offset, page.triples_offset + (page.triples_limit or 0))
        self._cells.remember(reached.nodes)
        rows = []
        for node in reached.nodes:
            if len(routes := reached.routes[node.key]) >= MAX_ROUTES:
                return None
            edges = _edges(routes, walk.path)
            rows.append(Row((Cell(node),), Evidence(edges[shown], len(edges))))
        return Result(rows, reached.total, walk, Trace())

    def _is_hub_in_memory(self, starts: Sequence[int], path: Path) -> bool:
        """Its column then orders its neighbours ten times as quickly as SQLite looks them up."""
        if self.graph.is_remote or not (len(starts) == len(path) == 1 and self.index.has_column(path[0])):
            return False
        return any(counts.get(path[0], 0) > FEW_STARTS for counts in self.graph.steps(starts).values())

    def _rows(self, table: Table, page: Page) -> tuple[list[Row], int]:
        owners, places = crossed(table.columns, table.scope.size)
        owners = listed(owners, table.scope.size)
        chosen = self._cells.first_rows(table, owners, places, page.offset + page.limit)[page.offset :]
        why, columns = taken(table.why, owners[chosen]), []
        for bag, own in zip(table.columns, places, strict=True):
            rows = listed(compose(own, chosen), len(chosen))
            filled = present(rows)
            values = iter(self._cells.of(bag.items[rows[filled]]))
            columns.append([None if row == NULL else next(values) for row in rows.tolist()])
            why = both(why, merged(taken(bag.why, rows[filled]), filled, len(chosen)))
        evidence = _evidence(why, len(chosen), page)
        return list(checked(map(Row, zip(*columns, strict=True), evidence))), len(owners)


def _as_table(plan: tree.Expression, evaluator: Evaluator) -> Table:
    if isinstance(plan, tree.Select):
        return table_of(plan, evaluator)
    bag: Bag[Items] = evaluator.bag(plan, ROOT)
    return Table(Scope.over(bag.items), bag.why, None, [Bag(ALL, bag.items)])


def _with_zone(winners: Items, trace: Trace) -> Items:
    """The stored value for a moment that won, since in UTC it may lie on another day."""
    if not (isinstance(winners, Measures) and winners.type is ValueType.DATE):
        return winners
    won = winners.value(0)
    for reading in trace.readings.values() if won.precision is Precision.MOMENT else ():
        odd = reading.odd_measures
        if odd.scale == winners.scale and len(rows := (odd.integers == winners.integers[0]).nonzero()[0]):
            return reading.odd[rows[:1]]
    return winners


def _counts_repeats(node: Query | tree.Order) -> bool:
    return isinstance(node, tree.Aggregate) and node.function not in (
        tree.Function.LEAST,
        tree.Function.GREATEST,
    )


def _evidence(why: Why, count: int, page: Page) -> list[Evidence]:
    supports = why(np.arange(count), ALL) if count else ()
    return evidence_of(supports, count, page.triples_limit or 0, page.triples_offset)


def _is_stored_walk(query: Query, index: GraphIndex) -> bool:
    if not (isinstance(query, Follow) and isinstance(query.source, Things)):
        return False
    for node in (query, query.source):
        validate(node, index.ontology)
    ontology, last = index.ontology, query.path[-1]
    return (
        not (query.through or query.both_ways or query.repeats or query.to_mediators or query.language)
        and len(query.source.keys) <= FEW_STARTS
        and all(map(ontology.is_as_stored, query.path))
        and not (ontology.has_ranks and ontology.part_of_statement(query.path[0].relation))
        and not (ontology.has_subclasses and last.relation in ontology.type_relations and not last.forward)
        and not index.reaches_mediators(last)
    )


def _edges(routes: list[tuple[int, ...]], path: Path) -> list[Edge]:
    edges = [
        Edge(start, relation, end) if forward else Edge(end, relation, start)
        for route in routes
        for (relation, forward), start, end in zip(path, route, route[1:], strict=False)
    ]
    return edges if len(path) == 1 else list(dict.fromkeys(edges))
