"""A reply's rows as a table: for pandas, and as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from kbqa.values import Precision, Value, ValueType, read_value
from kbqa.values.dates import date_of
from kbqa.values.value import MISSING, TEXT

if TYPE_CHECKING:
    import pandas

    from kbqa.reply import Item, Reply

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_CODE = re.compile(r"0\d")

_Cells = Sequence["Item | None"]


def as_texts(reply: Reply) -> list[list[str]]:
    """The headings, and then each row. A unit that a column's computed numbers share is in its heading."""
    columns = []
    for heading, cells in zip(reply.columns, _columns(reply), strict=True):
        units = {cell.unit for cell in cells if cell}
        shared = units.pop() if len(units) == 1 else None
        texts = [(cell.label if shared else cell.with_unit()) if cell else "" for cell in cells]
        columns.append(
            [f"{heading} ({shared})" if shared and f"({shared})" not in heading else heading, *texts]
        )
    return list(map(list, zip(*columns, strict=True)))


def to_csv(reply: Reply) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe before it."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_as_text, row) for row in as_texts(reply))
    return out.getvalue()


def to_pandas(reply: Reply) -> pandas.DataFrame:
    import pandas

    series, units = [], dict[str, str]()
    for heading, cells in zip(reply.columns, _columns(reply), strict=True):
        items, dtype, unit = _typed(cells)
        series.append(pandas.Series(items, dtype=dtype, name=heading))
        units |= {heading: unit} if unit else {}
    frame = pandas.concat(series, axis=1) if series else pandas.DataFrame()
    frame.attrs.update(units=units, total=reply.total)
    return frame


def _columns(reply: Reply) -> list[_Cells]:
    return [[answer.cells[place] for answer in reply.answers] for place in range(len(reply.columns))]


def _as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _typed(cells: _Cells) -> tuple[Sequence[object], str, str]:
    """The items, their dtype and their unit. A column is text unless all its values read alike."""
    values = [value if (value := value_of(cell)) is not MISSING else None for cell in cells]
    known = list(filter(None, values))
    kinds = {(value.type, value.unit) for value in known}
    type, unit = kinds.pop() if len(kinds) == 1 else (ValueType.TEXT, "")
    if type is ValueType.NUMBER:
        return *_numbers([value and value.magnitude for value in values]), unit
    if type is ValueType.BOOLEAN:
        return [value and bool(value.magnitude) for value in values], "boolean", ""
    if type is ValueType.DATE and all(map(_is_day_or_moment, known)):
        return [value and _moment(value) for value in values], "datetime64[us]", ""
    return [cell and cell.with_unit() for cell in cells], "string", ""


def value_of(cell: Item | None) -> Value:
    """A name, or a code such as 007, is text."""
    if cell is None:
        return MISSING
    value = TEXT if cell.id is not None else read_value(cell.label, cell.datatype)
    if value.type is ValueType.NUMBER and _CODE.match(cell.label):
        return TEXT
    return value._replace(unit=cell.unit) if cell.unit else value


def _numbers(numbers: list[Decimal | None]) -> tuple[Sequence[object], str]:
    """Those that neither integers nor floats would hold exactly stay decimals."""
    known = [each for each in numbers if each is not None]
    if all(each == int(each) and abs(each) < 2**63 for each in known):
        return [None if each is None else int(each) for each in numbers], "Int64"
    if all(Decimal(repr(float(each))) == each for each in known):
        return [None if each is None else float(each) for each in numbers], "Float64"
    return numbers, "object"


def _is_day_or_moment(value: Value) -> bool:
    return value.precision <= Precision.DAY and 1 <= date_of(value).year <= 9999


def _moment(value: Value) -> datetime:
    year, month, day, seconds, _ = date_of(value)
    return datetime(year, month, day) + timedelta(seconds=float(seconds or 0))
