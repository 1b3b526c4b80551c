"""Tells apart the tables that a sheet holds beside each other, with an empty column between."""

from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from kbqa.values import ValueType, read_value
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.header_rows import Sample

_FEWEST_ROWS = 3
_NO_LABELS = (ValueType.NUMBER, ValueType.DATE)


def column_ranges(sample: Sample) -> list[slice]:
    """One for each table. An empty column may also be a spacer, or hold colours, within a table."""
    used = {place for _, row in sample for place, cell in enumerate(row) if cell}
    runs = [
        list(run) for is_used, run in groupby(range(max(used, default=0) + 1), used.__contains__) if is_used
    ]
    starts = [0]
    for run in runs[1:]:
        left, right = (
            list(within(sample, each)) for each in (slice(starts[-1], run[0]), slice(run[0], run[-1] + 1))
        )
        if _are_apart(_body(left), _body(right)):
            starts.append(run[0])
    return list(map(slice, starts, [*starts[1:], None]))


def within(rows: Iterable[tuple[int, list[str]]], columns: slice) -> Iterator[tuple[int, list[str]]]:
    return ((line, row[columns]) for line, row in rows if any(row[columns]))


def _body(rows: Sample) -> Sample:
    """Without titles."""
    return rows[sum(1 for _ in takewhile(lambda row: sum(map(bool, row[1])) < 2, rows)) :]


def _are_apart(left: Sample, right: Sample) -> bool:
    """The right one has labels of its own, and other rows than the left, or else the same header."""
    if min(len(left), len(right)) < _FEWEST_ROWS or not _has_labels(right):
        return False
    lefts, rights = ([line for line, _ in side] for side in (left, right))
    if lefts == rights:
        return list(filter(None, left[0][1])) == list(filter(None, right[0][1]))
    # Gaps among its rows would show that they are further cells of the left one's.
    has_gaps = rights != list(range(rights[0], rights[-1] + 1))
    # So may be texts that the last rows lack.
    return not has_gaps and (rights[0] != lefts[0] or rights[-1] > lefts[-1] or _has_numbers(right))


def _has_labels(rows: Sample) -> bool:
    first = next(place for place, cell in enumerate(rows[0][1]) if cell)
    header, *cells = (row[first] if first < len(row) else "" for _, row in rows)
    is_distinct = all(cells) and len(set(cells)) == len(cells)
    is_text = not any("@" in cell or read_value(cell).type in _NO_LABELS for cell in cells)
    return is_distinct and (headers.is_key(header) or is_text)


def _has_numbers(rows: Sample) -> bool:
    return all(any(map(_is_number, row)) for _, row in rows[1:_FEWEST_ROWS])


def _is_number(cell: str) -> bool:
    return read_value(cell).type is ValueType.NUMBER
