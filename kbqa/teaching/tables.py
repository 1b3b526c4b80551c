"""Makes a table of a set, where the answers are rows or the question asks for an order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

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
        self._account, self._extensions, self._executor, self._expected = (
            account,
            extensions,
            executor,
            expected,
        )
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

    def sorted(self, query: t.Query, shape: Shape) -> t.Query:
        """In the order of the answers, if some order gives that."""
        table, in_order = _as_table(query), self._expected._replace(ordered=True)
        if table is None or table.limit:
            return query
        figures = [*table.columns] if table.group_by else [*self._extensions.values(shape), *table.columns]
        keys = self._best([self._extensions.sortable(each) for each in figures], _TRIED_ORDERS)
        tables = (
            replace(table, order=(t.Order(key, descending),)) for key in keys for descending in (False, True)
        )
        return next((each for each in tables if in_order.is_given_by(each, self._executor)), query)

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
