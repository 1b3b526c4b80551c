"""A reply's rows in the order of a column, and its cells as numbers for a chart."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, Field

from kbqa.limits import checkpoint
from kbqa.names import fold
from kbqa.reply import Answer, Item, Reply
from kbqa.tabulating import value_of
from kbqa.values import Value, ValueType
from kbqa.values.dates import date_of
from kbqa.values.units import UNITS, conversion

_DIGITS = re.compile(r"([0-9]{1,100})")
_KINDS = (ValueType.NUMBER, ValueType.DATE, ValueType.TIME, ValueType.BOOLEAN, ValueType.TEXT)
"""In a column that mixes them, they come in this order."""
_SECONDS_A_DAY = 86_400


class Column(BaseModel):
    label: str
    kind: Literal["number", "date", "text"] = Field(description="Text, unless these rows' cells read alike.")
    unit: str | None = Field(description="That of the rows' `values`.")


class Row(BaseModel):
    place: int = Field(description="Its offset among the unsorted answers, where its triples are.")
    cells: list[Item | None]
    values: list[float | None] = Field(description="Each number, or each date as a number of years.")


class Table(BaseModel):
    columns: list[Column]
    rows: list[Row]
    total: int = Field(description="The number of rows on all pages.")


def sorted_places(answers: Sequence[Answer], column: int, descending: bool = False) -> list[int]:
    """Ties keep their order, and rows with no value come last in either direction."""
    keys: dict[ValueType, dict[int, Any]] = {kind: {} for kind in (*_KINDS, ValueType.MISSING)}
    for place, answer in enumerate(answers):
        checkpoint()
        value = value_of(cell := answer.cells[column])
        keys[value.type][place] = (
            _in_words(cell.label) if cell and value.type is ValueType.TEXT else _size(value)
        )
    return [place for own in keys.values() for place in sorted(own, key=own.__getitem__, reverse=descending)]


def table_of(reply: Reply, places: Sequence[int], offset: int = 0) -> Table:
    """Of the answers at these places in a reply that skipped `offset` answers."""
    cells = [reply.answers[place].cells for place in places]
    columns, numbers = [], []
    for at, label in enumerate(reply.columns):
        values = [value_of(own[at]) for own in cells]
        columns.append(column := _column(label, values))
        numbers.append([_number(value, column) for value in values])
    rows = [
        Row(place=offset + place, cells=own, values=list(values))
        for place, own, *values in zip(places, cells, *numbers, strict=True)
    ]
    return Table(columns=columns, rows=rows, total=reply.total)


def _in_words(text: str) -> list[str | int]:
    """So that "Room 9" comes before "Room 10". The digits are at the odd places."""
    return [int(part) if at % 2 else part for at, part in enumerate(_DIGITS.split(fold(text)))]


def _size(value: Value) -> Decimal:
    """So that 900 g comes before 1 kg."""
    unit = UNITS.get(value.unit)
    return value.magnitude * unit.factor.numerator / unit.factor.denominator if unit else value.magnitude


def _column(label: str, values: Sequence[Value]) -> Column:
    known = [value for value in values if value.type is not ValueType.MISSING]
    kinds = {value.type for value in known}
    if kinds == {ValueType.NUMBER} and all(conversion(value.unit, known[0].unit) for value in known):
        return Column(label=label, kind="number", unit=known[0].unit or None)
    return Column(label=label, kind="date" if kinds == {ValueType.DATE} else "text", unit=None)


def _number(value: Value, column: Column) -> float | None:
    if column.kind == "text" or value.type is ValueType.MISSING:
        return None
    if column.kind == "number":
        return float(value.magnitude) * float(conversion(value.unit, column.unit or "") or 1)
    year, month, day, seconds, _ = date_of(value)
    days = max(day - 1, 0) + float(seconds or 0) / _SECONDS_A_DAY
    return year + (max(month - 1, 0) + days / 31) / 12
