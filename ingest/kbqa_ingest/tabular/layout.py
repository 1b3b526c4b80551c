"""Tells triples from a table, finds the header, and sorts rows into columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa.messages import either, flag
from kbqa_ingest.batches import SCHEMA, chunks, element
from kbqa_ingest.reading import OR_FORMAT, Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, Rows, Sheet, holds_records, trimmed, used_width
from kbqa_ingest.tabular.header_rows import Sample, find_header, first_full_row
from kbqa_ingest.tabular.nulls import without_nulls
from kbqa_ingest.tabular.triple_rows import are_triples

SAMPLE_ROWS = 2000
_TRIPLE = SCHEMA.names[:3]


class Layout(NamedTuple):
    holds_triples: bool
    header: list[str]
    """One entry a column. Without a header line they are made up."""
    header_rows: Sample = ()


def filled_rows(rows: Iterable[tuple[int, list[str]]]) -> Sample:
    return [(line, cells) for line, row in rows if any(cells := [cell.strip() for cell in row])]


def _rows_and_width(sample: Sample, reading: Reading) -> tuple[Sample, int]:
    if not (rows := filled_rows(sample)):
        raise reading.error("there are no rows in it. Check the file" + OR_FORMAT)
    return rows, Counter(len(row) for _, row in rows[len(rows) // 3 :]).most_common(1)[0][0]


def triple_layout(sample: Sample, reading: Reading) -> Layout | None:
    rows, width = _rows_and_width(sample, reading)
    place = first_full_row(rows, width)
    line, first = rows[place]
    header = first + [""] * (width - len(first))
    if not _may_be_triples(header, reading):
        return None
    if headers.triple_columns(header):
        return Layout(True, header, [(line, header)])
    is_headless = reading.options.format == "triples" or are_triples(rows, place, width, reading)
    return Layout(True, _TRIPLE) if is_headless else None


def table_layout(sample: Sample, reading: Reading) -> Layout:
    rows, width = _rows_and_width(sample, reading)
    header = find_header(rows, width)
    first, last = header.rows[0][0], header.rows[-1][0]
    if first < last:
        example = max(header.names, key=lambda name: name not in header.rows[-1][1] + header.rows[0][1])
        reading.notice(
            f'lines {first} to {last} are joined as the header, as in "{" ".join(example.split())}".'
        )
    if first > rows[0][0]:
        reading.notice(f"line {first} is taken as the header, and the lines above it are skipped.")
    if header.may_be_record:
        reading.notice(
            f"line {first} is the header, but looks like a record. If it is, put a header above it."
        )
    named = max(len(row) for line, row in rows if first <= line <= last)
    if any(len(row) == width and used_width(row) > named for _, row in rows):
        reading.notice(
            "the rows have more cells than the header. Check "
            + either("with --dry-run", "in the preview")
            + " that they line up."
        )
    return Layout(False, header.names, header.rows)


def _may_be_triples(header: list[str], reading: Reading) -> bool:
    names_a_column = headers.find(header, [headers.plain(name) for name in reading.options.name])
    return reading.options.format != "table" and not names_a_column


def sheet_of(blocks: Iterable[Rows | Cells], layout: Layout, reading: Reading) -> Sheet:
    """A block of cells has the header's width, and is not yet trimmed."""
    cells = (_records(block, layout, reading) for block in blocks if len(block.lines))
    if layout.holds_triples:
        return Sheet(_as_triples(cells, reading), True)
    return Sheet(without_nulls(cells, reading), False)


def sheet_of_lists(rows: Iterator[tuple[int, list[str]]], reading: Reading, pad: bool = False) -> Sheet:
    """`pad` is for formats that leave out the empty cells at the end of a row."""
    sample = list(islice(rows, SAMPLE_ROWS))
    rows = chain(sample, rows)
    if pad:
        width = max(used_width(row) for _, row in sample)
        sample = list(_padded(sample, width))
        rows = _padded(rows, width)
    layout = triple_layout(sample, reading) or table_layout(sample, reading)
    return sheet_of(map(Rows.of, chunks(rows)), layout, reading)


def _padded(rows: Iterable[tuple[int, list[str]]], width: int) -> Iterator[tuple[int, list[str]]]:
    return ((line, row + [""] * (width - len(row))) for line, row in rows)


def sheet_of_records(blocks: Iterator[Cells], reading: Reading) -> Iterator[Sheet]:
    """For formats that name their columns themselves."""
    if first := next(blocks, None):
        wanted, names = reading.options.format, first.columns.schema.names
        if wanted == "triples" or (_may_be_triples(names, reading) and headers.triple_columns(names)):
            yield Sheet(_as_triples(chain([first], blocks), reading), True)
        else:
            yield Sheet(without_nulls(chain([first], blocks), reading), False)


def _as_triples(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    chosen: list[str] = []
    for columns, lines in blocks:
        names = [name for name in columns.schema.names if not holds_records(columns[name])]
        chosen = chosen or _triple_headers(names, reading)
        picked = [columns[name] if name in names else pa.nulls(len(lines), pa.string()) for name in chosen]
        yield Cells(pa.record_batch(picked, _TRIPLE), lines)


def _triple_headers(names: list[str], reading: Reading) -> list[str]:
    places = headers.triple_columns(names)
    if places is None and len(names) != 3:
        raise reading.error(
            "name the columns subject, relation and object, or leave out " + flag("format", "triples") + "."
        )
    chosen = [names[place] for place in places or range(3)]
    if ignored := [name for name in names if name not in chosen and not name.startswith("column ")]:
        reading.notice(
            f"read as triples, without {', '.join(ignored)}. Use "
            + flag("format", "table")
            + " to keep them."
        )
    return chosen


def _records(block: Rows | Cells, layout: Layout, reading: Reading) -> Cells:
    if layout.header_rows:
        block = block.where(block.lines > layout.header_rows[-1][0])
    if isinstance(block, Rows):
        block = _in_columns(block, layout, reading)
    columns = list(map(trimmed, block.columns.columns))
    keep = _holds_data(columns, layout, reading)
    reading.lines += int(keep.sum())
    return Cells(pa.record_batch(columns, headers.distinct(layout.header)), block.lines).where(keep)


def _in_columns(rows: Rows, layout: Layout, reading: Reading) -> Cells:
    width = len(layout.header)
    fits = pc.list_value_length(rows.cells).to_numpy() == width
    if not fits.all():
        mended = Rows.of(list(_fitted(rows.where(~fits), layout, reading)))
        rows = rows.where(fits)
        rows = Rows(pa.concat_arrays([rows.cells, mended.cells]), np.concatenate([rows.lines, mended.lines]))
    return Cells(
        pa.record_batch({str(place): element(rows.cells, place) for place in range(width)}), rows.lines
    )


def _fitted(rows: Rows, layout: Layout, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """Rows that differ from the header only by empty cells at the end. The others are rejected."""
    width = len(layout.header)
    for line, row in rows.numbered():
        cells = [cell.strip() for cell in row]
        if not any(cells) or (layout.holds_triples and cells[0].startswith("#")):
            continue
        if len(cells) >= used_width(layout.header) and used_width(cells) <= width:
            yield line, (cells + [""] * width)[:width]
        else:
            reading.lines += 1
            reading.reject_row(line, f"{width} cells are expected, not {len(cells)}", row)


def _holds_data(columns: list[pa.Array], layout: Layout, reading: Reading) -> NDArray[np.bool_]:
    """False for empty rows, and for the header where files that were joined end to end repeat it."""
    is_filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        is_filled |= np.array(column.is_valid())
    for _, header in layout.header_rows:
        is_header = is_filled.copy()
        for column, name in zip(columns, header, strict=True):
            if is_header.any():
                is_header &= np.array(pc.equal(column.fill_null(""), name))
        if is_header.any():
            reading.notice("lines that repeat the header are skipped.")
        is_filled &= ~is_header
    return is_filled
