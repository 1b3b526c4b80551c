"""The answers that a question should get, and whether a query gives just those."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from kbqa.errors import InputError, Unanswerable
from kbqa.limits import MAX_TAUGHT_ANSWERS
from kbqa.linking.literals import read_literal
from kbqa.matching import Agreement, of_answers, of_rows
from kbqa.query.execution import Executor, Page
from kbqa.query.tree import Literal, Query
from kbqa.reply import Answer, Item, item_of
from kbqa.values.numbers import read_number

SPARE_ANSWERS = 200
"""Namesakes let a query give more rows than there are answers."""
_BLANK = Item(id=None, label="")


class Expected(NamedTuple):
    answers: Sequence[str]
    rows: Sequence[Sequence[str | None]] = ()
    """Where there are several columns."""
    ordered: bool = False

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
        return Expected([row[0] or "" for row in rows], rows if rows[0][1:] else ())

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

    def is_given_by(self, query: Query, executor: Executor, by_first_cells: bool = False) -> bool:
        """`by_first_cells` lets a table stand for the answers in its first column."""
        table = self.cells_of(query, executor)
        if not self.rows:
            return self.are([own[0] or _BLANK for own in table if by_first_cells or len(own) == 1])
        return self._is_whole(
            of_rows(self.rows, [Answer(id=None, label="", triples=[], cells=own) for own in table])
        )

    def are(self, cells: Sequence[Item]) -> bool:
        spellings = {tuple(self.answers), tuple(map(plainly, self.answers))}
        return any(self._is_whole(of_answers(each, cells)) for each in spellings)

    def cells_of(self, query: Query, executor: Executor) -> list[list[Item | None]]:
        """None if it cannot be run, or has far too many rows."""
        try:
            result = executor.run(query, Page(len(self.answers) + SPARE_ANSWERS, triples_limit=0))
        except Unanswerable:
            return []
        rows = result.rows if result.total == len(result.rows) else []
        return [[cell and item_of(cell.node) for cell in row.cells] for row in rows]

    def _is_whole(self, agreement: Agreement) -> bool:
        return agreement.f1 == 1 and (agreement.is_in_order or not self.ordered)


@lru_cache(maxsize=MAX_TAUGHT_ANSWERS)
def plainly(answer: str) -> str:
    """A number or a date as a reply spells it: "1,200" is 1200, and "3 May 1901" is 1901-05-03."""
    if number := read_number(answer):
        return f"{number.magnitude:f}"
    date = read_literal(answer) if answer[-1:].isdigit() else None
    return date.text if isinstance(date, Literal) else answer
