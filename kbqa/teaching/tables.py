"""Makes a table of a set, where the answers are rows or the question asks for an order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product

from kbqa.parsing.schema import Shape
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.teaching.accounting import Account
from kbqa.teaching.expected import Expected
from kbqa.teaching.extensions import THIS, Extensions

_TRIED_COLUMNS, _KEPT_COLUMNS, _TRIED_TABLES, _TRIED_ORDERS = 30, 3, 12, 24
_COUNT = t.Aggregate(t.Function.COUNT, THIS)


class Tables:
    """For one question."""

    def __init__(
        self, account: Account, extensions: Extensions, executor: Executor, expected: Expected
    ) -> None:
        self._account, self._extensions = account, extensions
        self._executor, self._expected = executor, expected
        self._columns = [
            Expected([*dict.fromkeys(filter(None, own))]) for own in zip(*expected.rows, strict=True)
        ]

    def of(self, items: t.Expression, shape: Shape, size: int) -> Iterator[t.Select]:
        """A row for each item, one row of totals, or a row for each group. A column is first tried alone."""
        extensions, rows = self._extensions, len(self._expected.rows)
        values, totals = [THIS, *extensions.values(shape)], [_COUNT, *extensions.summaries(shape)]
        yield from self._filled(t.Select(items, ()), values) if size <= 2 * rows else ()
        yield from self._filled(t.Select(items, (), ()), totals) if rows == 1 < size else ()
        for key in self._best(values[1:], _TRIED_COLUMNS) if rows < size else ():
            if isinstance(key, t.Follow) and any(self._fits(t.Select(items, (key,)))):
                yield from self._filled(t.Select(items, (), (key,)), [t.GroupKey(), *totals])

    def sorted(self, query: t.Query, shape: Shape) -> t.Query | None:
        """In the order of the answers, if some value or two of its columns give that."""
        expected, executor, tables = self._expected, self._executor, [query, *self._orders(query, shape)]
        fitting = (
            each
            for is_in_order in (expected.is_in_order_of, expected.is_in_order_but_for_ties)
            for each in tables
            if is_in_order(each, executor) and expected.is_given_by(each, executor, by_first_cells=True)
        )
        return next(fitting, None)

    def _orders(self, query: t.Query, shape: Shape) -> Iterator[t.Select]:
        if (table := _as_table(query)) is None or table.limit:
            return
        figures = [*table.columns] if table.group_by else [*self._extensions.values(shape), *table.columns]
        keys = self._best([*map(self._extensions.sortable, figures)], _TRIED_ORDERS)
        pairs = islice(permutations(map(self._extensions.sortable, table.columns), 2), _TRIED_ORDERS)
        for own in (*zip(keys), *pairs):
            for directions in product((False, True), repeat=len(own)):
                yield replace(table, order=tuple(map(t.Order, own, directions)))

    def _filled(self, empty: t.Select, candidates: Sequence[t.Expression]) -> Iterator[t.Select]:
        fitting: list[list[t.Expression]] = [[] for _ in self._columns]
        for column in self._best(candidates, _TRIED_COLUMNS):
            for own, fits in zip(fitting, self._fits(replace(empty, columns=(column,))), strict=True):
                own += [column] * (fits and len(own) < _KEPT_COLUMNS)
        return (replace(empty, columns=each) for each in islice(product(*fitting), _TRIED_TABLES))

    def _fits(self, table: t.Select) -> list[bool]:
        cells = [row[0] for row in self._expected.cells_of(table, self._executor) if row[0]]
        return [each.are(cells) for each in self._columns]

    def _best(self, values: Sequence[t.Expression], count: int) -> list[t.Expression]:
        return sorted(
            values,
            key=lambda each: (isinstance(each, t.This | t.GroupKey), self._account.of(each).score),
            reverse=True,
        )[:count]


def items_of(query: t.Query) -> t.Expression | None:
    """What its rows are of."""
    table = _as_table(query)
    return table and table.source


def _as_table(query: t.Query) -> t.Select | None:
    match query:
        case t.Select():
            return query
        case t.Follow(t.Instances() | t.Where() as source, (step,)) if step.forward:
            return t.Select(source, (replace(query, source=THIS),))
        case t.Follow() | t.Where() | t.Instances():
            return t.Select(query, (THIS,))
    return None
