"""Finds where a further table starts in delimited text. Only the lines around a gap are parsed for it."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import matches
from kbqa_ingest.lines import Lines
from kbqa_ingest.tabular.header_rows import Sample
from kbqa_ingest.tabular.stacked import number_columns, numbered_by_table

_AROUND = 10
_MAX_GAPS = 200
"""In one block. More of them part groups or records."""
_NO_LINES = Lines(pa.array([], pa.string()), np.array([], np.int64))


def lines_by_table(blocks: Iterable[Lines], separator: str) -> Iterator[tuple[int, Lines]]:
    """Each block, or piece of one, with the number of its table, from 1."""
    table, before, opening = 1, _NO_LINES, _NO_LINES
    for block, after in pairwise(chain(blocks, [_NO_LINES])):
        start = 0
        opening = _joined(opening, _cut(block, 0, _AROUND - len(opening.text)))
        for gap in _gaps(block, separator):
            above = _joined(before, _cut(block, max(start, gap - _AROUND), gap))
            below = _cut(_joined(_cut(block, gap, gap + _AROUND), _cut(after, 0, _AROUND)), 0, _AROUND)
            if _opens_table(*(_rows(each, separator) for each in (opening, above, below))):
                yield table, _cut(block, start, gap)
                table, start, before, opening = table + 1, gap, _NO_LINES, below
        rest = _cut(block, start, len(block.text))
        before = _joined(before, _cut(rest, max(0, len(rest.text) - _AROUND), len(rest.text)))
        before = _cut(before, max(0, len(before.text) - _AROUND), len(before.text))
        yield table, rest


def _cut(lines: Lines, start: int, stop: int) -> Lines:
    return Lines(lines.text[start:stop], lines.numbers[start:stop])


def _joined(first: Lines, second: Lines) -> Lines:
    return Lines(pa.concat_arrays([first.text, second.text]), np.append(first.numbers, second.numbers))


def _gaps(block: Lines, separator: str) -> list[int]:
    """The places of the lines without a cell, unless they lie within quotes."""
    places = pc.indices_nonzero(pc.or_(*(pc.starts_with(block.text, each) for each in ("\n", separator))))
    is_empty = matches(block.text.take(places), rf"[\s\x{{{ord(separator):x}}}]*")
    gaps = places.filter(is_empty).to_numpy()
    if not 0 < len(gaps) <= _MAX_GAPS:
        return []
    quotes = pc.count_substring(block.text, '"').to_numpy().cumsum()
    return [int(gap) for gap in gaps if quotes[gap] % 2 == 0]


def _rows(lines: Lines, separator: str) -> Sample:
    rows = (
        (number, [cell.strip() for cell in next(csv.reader([text], delimiter=separator), [])])
        for number, text in lines.numbered()
    )
    return [(number, row) for number, row in rows if any(row)]


def _opens_table(opening: Sample, above: Sample, below: Sample) -> bool:
    """Not in a file with a gap after every line, nor below opening lines such as "Balance,100"."""
    if not (above[1:] and below and above[-1][0] == above[-2][0] + 1):
        return False
    rows = sorted({line: row for line, row in (*opening, *above) if line < below[0][0]}.items())
    has_header = any(sum(map(bool, row)) > 1 and not number_columns(row) for _, row in rows)
    if not has_header and all(sum(map(bool, row)) <= 2 for _, row in rows):
        return False
    tables = [table for table, _ in numbered_by_table([*rows, *below])]
    return tables[len(rows)] > tables[len(rows) - 1]
