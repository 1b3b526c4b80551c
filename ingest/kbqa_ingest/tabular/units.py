"""Leaves out a row of units under the header, which would be a record and make text of short columns."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, as_text, filled
from kbqa_ingest.tabular.survey import ColumnSurvey

_ROWS_SURVEYED = 200
_SYMBOL = (
    r"(?:[kcmµμnMG]?(?:m|g|s|[lL]|Wh?|J|Pa|Hz|V|A|N|B|bar|mol|cal)|t|h|d|K|°[CF]?|deg ?[CF]|ha|hPa|[$€£¥%‰]"
    r"|(?i:kgs?|km|in|ft|yd|mi|lbs?|oz|mph|kph|rpm|ppm|psi|hp|pcs|min|sec|hrs?|yrs?|usd|eur|gbp|jpy|chf|percent"
    r"|inches|feet|(?:year|month|day|hour|minute|second|degree|mile|tonne|ton|dollar|euro|thousand|million)s?"
    r"|(?:kilo|centi|milli)?(?:gram|metre|meter|litre|liter)s?))(?:[²³]|\^?-?[123])?"
)
_UNIT = re.compile(rf"[(\[]?(?:in )?{_SYMBOL}(?:[/·* ]{_SYMBOL}){{0,3}}[)\]]?")
_NUMBER = re.compile(r"\W*\d[\W\d]*")
_NO_NAME = re.compile(r"units?:?|[-–—]+|[(\[].*[)\]]", re.I)


def without_units(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    rest = iter(blocks)
    if first := next((block for block in rest if len(block.lines)), None):
        yield _without_units(first, reading)
        yield from rest


def _without_units(block: Cells, reading: Reading) -> Cells:
    top = int(block.lines.argmin())
    row = [as_text(column[top : top + 1])[0].as_py() or "" for column in block.columns.columns]
    has_units = any(map(_UNIT.fullmatch, row))
    if any(map(_NUMBER.fullmatch, row)) or not (has_units or not row[0] or any(map(_NO_NAME.fullmatch, row))):
        return block
    is_below = np.arange(len(block.lines)) != top
    below = Cells(block.columns.filter(is_below), block.lines[is_below])
    units: list[str] = []
    others: list[str] = []
    for cell, column in zip(row, below.columns.columns, strict=True):
        if cell:
            (units if _holds_numbers(column, reading) else others).append(cell)
    is_nameless, are_known = all(map(_NO_NAME.fullmatch, others)), any(map(_UNIT.fullmatch, units))
    place = f"line {block.lines[top]}"
    shown = ", ".join(cell[:20] for cell in units[:5])
    if is_nameless and are_known:
        reading.notice(
            f"{place} is skipped, since it holds units ({shown}). To keep them, put them in the header."
        )
        return below
    if are_known or (is_nameless and units) or any(cell[0] in "([" for cell in units):
        reading.notice(f"{place} is loaded as a record, but may hold units ({shown}). If it does, delete it.")
    return block


def _holds_numbers(column: pa.Array, reading: Reading) -> bool:
    """Or dates, whose unit is their format."""
    survey = ColumnSurvey(reading.options)
    survey.add(filled(column)[0][:_ROWS_SURVEYED])
    return survey.kind in ("number", "date")
