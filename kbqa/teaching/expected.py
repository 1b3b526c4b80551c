"""The answers that a question should get, and whether a query gives just those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, groupby, pairwise, starmap
from typing import NamedTuple

from kbqa import names
from kbqa.errors import InputError, Unanswerable
from kbqa.ids import canonical_id
from kbqa.limits import MAX_TAUGHT_ANSWERS
from kbqa.linking.literals import read_literal
from kbqa.matching import Agreement, of_answers, of_rows
from kbqa.query.execution import Executor, Page
from kbqa.query.tree import Literal, Query, Select
from kbqa.reply import Answer, Item, item_of
from kbqa.store.protocol import Snapshot
from kbqa.values.numbers import read_number

SPARE_ANSWERS = 200
"""Namesakes let a query give more rows than there are answers."""
SHORTEST_ORDER, LOOKED_UP = 3, 3
_BLANK = Item(id=None, label="")


class Expected(NamedTuple):
    answers: Sequence[str]
    rows: Sequence[Sequence[str | None]] = ()
    """Where there are several columns."""
    are_rows: bool = False
    """Whether they were given as rows, and so have no further columns."""

    @staticmethod
    def of(given: Sequence[str] | Sequence[Sequence[str | None]]) -> "Expected":
        """From texts, or from rows of them."""
        rows = [[each.strip()] if isinstance(each, str) else [*each] for each in given]
        if isinstance(given, str) or not (rows and all(map(any, rows))) or len({*map(len, rows)}) > 1:
            raise InputError(
                "Give a list of one or more answers. None may be empty, and rows must be as long."
            )
        if len(rows) > MAX_TAUGHT_ANSWERS:
            raise InputError(f"Give {MAX_TAUGHT_ANSWERS:,} answers at most. For more, teach a reading.")
        return Expected(
            [row[0] or "" for row in rows], rows if rows[0][1:] else (), not isinstance(given[0], str)
        )

    @property
    def is_yes_or_no(self) -> bool:
        return [each.lower() for each in self.answers] in (["yes"], ["no"])

    @property
    def is_guessable(self) -> bool:
        """Many queries give a yes, a no or a small count by luck."""
        return self.is_yes_or_no or (len(self.answers) == 1 and len(self.answers[0]) <= 2 and self.width == 1)

    @property
    def is_nothing(self) -> bool:
        """Nearly any query gives a no or a 0."""
        return [each.lower() for each in self.answers] in (["no"], ["0"])

    @property
    def width(self) -> int:
        return len(self.rows[0]) if self.rows else 1

    def first_nodes(self, graph: Snapshot) -> Iterator[set[int]]:
        """For each of the first few answers, the things and values that it may name."""
        for text in self.answers[:LOOKED_UP]:
            keys = {names.key_of(names.words(each)) for each in (text, plainly(text))} - {""}
            named = (each.node for found in graph.named(keys).values() for each in found)
            yield {*named, *graph.node_keys([canonical_id(text)]).values()}

    def is_given_by(self, query: Query, executor: Executor, by_first_cells: bool = False) -> bool:
        """`by_first_cells` lets a table stand for the answers in its first column."""
        table = self.cells_of(query, executor)
        return self._agreement([own for own in table if by_first_cells or len(own) == self.width]).f1 == 1

    def is_in_order_of(self, query: Query, executor: Executor) -> bool:
        """For a query that gives these answers."""
        return self._agreement(self.cells_of(query, executor)).is_in_order

    def is_in_order_but_for_ties(self, query: Query, executor: Executor) -> bool:
        """An order with hardly any steps would fit by luck."""
        if not (isinstance(query, Select) and query.order):
            return False
        keyed, width = (
            replace(query, columns=(*query.columns, *(each.value for each in query.order))),
            len(query.columns),
        )
        runs = groupby(self.cells_of(keyed, executor), key=lambda row: row[width:])
        ties = [[row[:width] for row in run] for _, run in runs]
        parts = starmap(slice, pairwise(accumulate(map(len, ties), initial=0)))
        return len(ties) >= SHORTEST_ORDER and all(
            self.answers[part] and Expected(self.answers[part], self.rows[part])._agreement(tie).f1 == 1
            for part, tie in zip(parts, ties, strict=True)
        )

    def are(self, cells: Sequence[Item]) -> bool:
        return self._agreement([[each] for each in cells]).f1 == 1

    def cells_of(self, query: Query, executor: Executor) -> list[list[Item | None]]:
        """None if it cannot be run, or has far too many rows."""
        try:
            result = executor.run(query, Page(len(self.answers) + SPARE_ANSWERS, triples_limit=0))
        except Unanswerable:
            return []
        rows = result.rows if result.total == len(result.rows) else []
        return [[cell and item_of(cell.node) for cell in row.cells] for row in rows]

    def _agreement(self, table: Sequence[list[Item | None]]) -> Agreement:
        if self.rows:
            return of_rows(self.rows, [Answer(id=None, label="", triples=[], cells=own) for own in table])
        spellings = {tuple(self.answers), tuple(map(plainly, self.answers))}
        return max(of_answers(each, [own[0] or _BLANK for own in table]) for each in spellings)


@lru_cache(maxsize=MAX_TAUGHT_ANSWERS)
def plainly(answer: str) -> str:
    """A number or a date as a reply spells it: "1,200" is 1200, and "3 May 1901" is 1901-05-03."""
    if number := read_number(answer):
        return f"{number.magnitude:f}"
    date = read_literal(answer) if answer[-1:].isdigit() else None
    return date.text if isinstance(date, Literal) else answer
