"""Tells apart the tables that a sheet holds one below another."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from kbqa.values.reading import PLACEHOLDER

_Row = tuple[int, list[str]]

_NUMBER = re.compile(r"[-+(]?[$€£¥]?\d[-\d.,:T]* ?[%€)]?")
_NO_HEADING = re.compile(
    rf"{PLACEHOLDER}|#.*|(?i:tb[acd]|pending|absent|missing|vacant|free|closed|cancell?ed|withdrawn|unpaid|varies"
    r"|sold out|out of stock|(?:not|on) .+|dn[fs]|dsq)"
)
_RECORDS_ABOVE = 2
_MAX_TITLES = 3
_MAX_HEADER_ROWS = 20


def numbered_by_table(rows: Iterable[_Row]) -> Iterator[tuple[int, _Row]]:
    """Each filled row with the number of its table, from 1. A header that recurs opens no new table."""
    table, last_line = 1, 0
    above: deque[list[str]] = deque(maxlen=_RECORDS_ABOVE)
    headers: set[tuple[str, ...]] = set()
    since_gap: list[_Row] = []
    for (line, row), (_, below) in pairwise(chain(rows, [(0, [])])):
        is_after_gap = bool(since_gap) or line > last_line + 1
        last_line, cells = line, tuple(filter(None, row))
        since_gap.append((line, row))
        if len(cells) == 1 and is_after_gap and len(since_gap) <= _MAX_TITLES:
            continue  # it may be the title of the next table
        if is_after_gap and cells not in headers and _is_new_header(row, above, below):
            table, headers = table + 1, set()
            above.clear()
        above.append(row)
        if len(headers) < _MAX_HEADER_ROWS and not any(map(number_columns, above)):
            headers.add(cells)
        yield from ((table, each) for each in since_gap)
        since_gap = []
    yield from ((table, each) for each in since_gap)


def number_columns(row: list[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if _NUMBER.fullmatch(cell)}


def _is_new_header(row: list[str], above: deque[list[str]], below: list[str]) -> bool:
    """Whether it has words where the records above have numbers, and a word over each cell of a record."""
    if len(above) < _RECORDS_ABOVE or number_columns(row) or not number_columns(below):
        return False
    headed = {place for place, cell in enumerate(row) if cell and not _NO_HEADING.fullmatch(cell)}
    covers = headed.issuperset(place for place, cell in enumerate(below) if cell)
    numbers = headed.intersection(*map(number_columns, above))
    return covers and bool(numbers) and not _is_record(row, above[-1], below, numbers)


def _is_record(row: list[str], above: list[str], below: list[str], numbers: set[int]) -> bool:
    """Between like records, it shares a cell with one, or has a remark in place of a number: "Cy,sick"."""
    if number_columns(above) != number_columns(below):
        return False
    is_remark = row[0][:1].isupper() and all(row[place].islower() for place in numbers)
    return is_remark or any(cell and cell in others for cell, *others in zip(row, above, below, strict=False))
