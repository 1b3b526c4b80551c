"""Text with a separator between cells: CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.lines import Lines, read_lines
from kbqa_ingest.options import MAX_LINE_BYTES
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, Rows, Sheet
from kbqa_ingest.tabular.header_rows import Sample
from kbqa_ingest.tabular.layout import SAMPLE_ROWS, filled_rows, sheet_of, table_layout, triple_layout
from kbqa_ingest.tabular.regular import split_regular
from kbqa_ingest.tabular.sheet_tables import SheetTables
from kbqa_ingest.tabular.side_by_side import column_ranges
from kbqa_ingest.tabular.stacked_lines import lines_by_table

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*")
_SAMPLE_BYTES = 2**18
_OFTEN_UNQUOTED = "\t|"
"""With these separators a cell may start with a quote that is part of it, as in `"Weird Al" Yankovic`."""
_BAD_QUOTE = "a quote is never closed, or text follows it; double the quotes inside a quoted cell"

_Numbered = list[tuple[int, str]]


def read_delimited(reading: Reading) -> Iterator[Sheet]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    head = _first_lines(reading)
    separator = reading.options.separator or _find_separator(head)
    reading.report.format = "tsv" if separator == "\t" else "csv"
    sample = _Splitter(separator, None, multiline=separator not in _OFTEN_UNQUOTED).parse(head, is_last=True)
    if layout := triple_layout(sample, reading):
        # In a list of triples with such a separator, a stray quote must not join lines.
        splitter = _Splitter(separator, reading, multiline=separator not in _OFTEN_UNQUOTED)
        sheets = iter(
            [sheet_of(splitter.split_to_width(read_lines(reading), len(layout.header)), layout, reading)]
        )
    else:
        sheets = _tables(head, sample, separator, reading)
    yield from (sheet._replace(separator=separator) for sheet in sheets)


def _tables(head: _Numbered, sample: Sample, separator: str, reading: Reading) -> Iterator[Sheet]:
    numbers, texts = zip(*head, strict=True)
    _, first = next(lines_by_table([Lines(pa.array(texts), np.array(numbers))], separator))
    sample = [(line, row) for line, row in sample if line <= first.numbers[-1]]
    tables = SheetTables(None, reading)
    numbered = lines_by_table(read_lines(reading, refuse_bad_bytes=True), separator)
    for number, group in groupby(numbered, itemgetter(0)):
        blocks = (lines for _, lines in group if len(lines.text))
        splitter = _Splitter(separator, reading, multiline=True)
        if number == 1 and len(column_ranges(filled_rows(sample))) == 1:
            layout = table_layout(sample, reading)
            yield sheet_of(splitter.split_to_width(blocks, len(layout.header)), layout, reading)
        else:
            rows = (row for each in splitter.split(blocks) for row in filled_rows(each.numbered()))
            yield from tables.read(rows, number)


def split_rows(reading: Reading, separator: str) -> Iterator[Rows]:
    """The rows as they lie, for a format whose header says how to read them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return _Splitter(separator, reading, multiline=True).split(read_lines(reading, refuse_bad_bytes=True))


def _first_lines(reading: Reading) -> _Numbered:
    head = reading.source.utf8().read(_SAMPLE_BYTES)
    lines = head.splitlines()
    if len(head) == _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    return [
        (number, line.decode(errors="replace") + "\n") for number, line in enumerate(lines[:SAMPLE_ROWS], 1)
    ]


def _find_separator(head: _Numbered) -> str:
    """The one that cuts the most lines into the same number of cells, and at best all of them."""
    rows = {
        separator: [row for _, row in _Splitter(separator, None, True).parse(head, is_last=True) if row]
        for separator in _SEPARATORS
    }
    widths = {separator: Counter(map(len, rows[separator])) for separator in _SEPARATORS}
    even = {each: max((n for width, n in widths[each].items() if width > 1), default=0) for each in widths}

    def merit(separator: str) -> tuple[bool, int]:
        cuts_all = len(rows[separator]) == even[separator] >= max(even.values())
        return cuts_all, even[separator] * (2 if separator == "\t" else 1)  # tabs seldom occur by chance

    best = max(_SEPARATORS, key=merit)
    if not even[best]:
        return ","
    return _NO_SEPARATOR if _is_one_column(rows[best], best) else best


def _is_one_column(rows: list[list[str]], separator: str) -> bool:
    """Such a file is saved without quotes around the commas in its cells."""
    if len(rows[0]) > 1 or separator == "\t":
        return False
    later = rows[len(rows) // 3 :]
    are_numbers = separator == "," and all(_NUMBER.fullmatch(",".join(row)) for row in rows[1:])
    is_alone = 2 * sum(len(row) == 1 for row in later) > len(later)
    # A short table between a title and notes has its rows together.
    wide = [place for place, row in enumerate(rows) if len(row) > 1]
    is_table = len(wide) == wide[-1] - wide[0] + 1 > 2
    return are_numbers or (is_alone and not is_table)


class _Splitter:
    """Arrow splits the blocks that are regular or have no quoted cell, and the csv module the others."""

    def __init__(self, separator: str, reading: Reading | None, multiline: bool) -> None:
        self._separator = separator
        self._reading = reading
        self._multiline = multiline
        self._unfinished: _Numbered = []
        self._block = Lines(pa.array([], pa.string()), np.array([], np.int64))
        if reading:
            reading.row_as_written = self._row_as_written

    def _row_as_written(self, number: int) -> str:
        text, start = self._block.text, int(self._block.numbers.searchsorted(number))
        reader = self._reader(
            text[place].as_py() for place in range(start, len(text) if self._multiline else 0)
        )
        with suppress(csv.Error):
            next(reader, None)
            return "".join(text[start : start + max(reader.line_num, 1)].to_pylist())
        return str(text[start])

    def _reader(self, lines: Iterator[str]) -> "Reader":
        return csv.reader(lines, delimiter=self._separator, strict=True, skipinitialspace=True)

    def split(self, blocks: Iterator[Lines]) -> Iterator[Rows]:
        for lines in blocks:
            self._block = self._after_unfinished(lines)
            yield from self._split(lines)
        yield Rows.of(self.parse(self._unfinished, is_last=True))

    def split_to_width(self, blocks: Iterator[Lines], width: int) -> Iterator[Rows | Cells]:
        for lines in blocks:
            self._block = self._after_unfinished(lines)
            if regular := split_regular(self._block, self._separator, width, self._multiline):
                cells, lines = regular
                self._unfinished = []
                yield cells
            yield from self._split(lines)
        yield Rows.of(self.parse(self._unfinished, is_last=True))

    def _after_unfinished(self, lines: Lines) -> Lines:
        if not self._unfinished:
            return lines
        numbers, texts = zip(*self._unfinished, strict=True)
        return Lines(pa.concat_arrays([pa.array(texts), lines.text]), np.append(numbers, lines.numbers))

    def _split(self, lines: Lines) -> Iterator[Rows]:
        is_quoted = pc.match_substring_regex(lines.text, rf'(?:^|\x{{{ord(self._separator):x}}}) *"')
        if self._multiline and (self._unfinished or is_quoted.true_count):
            yield Rows.of(self.parse(self._unfinished + list(lines.numbered()), is_last=False))
            return
        plain = lines.where(pc.invert(is_quoted))
        yield Rows(pc.split_pattern(plain.text, self._separator), plain.numbers)
        if is_quoted.true_count:
            yield Rows.of(self.parse(list(lines.where(is_quoted).numbered()), is_last=False))

    def parse(self, lines: _Numbered, is_last: bool) -> list[tuple[int, list[str]]]:
        """A row that is still open at the end waits for the next block. A bad row costs its first line."""
        self._unfinished = []
        texts = [text for _, text in lines]
        rows: list[tuple[int, list[str]]] = []
        done = 0
        while done < len(lines):
            start = done
            stop = len(lines) if self._multiline else start + 1
            reader = self._reader(map(texts.__getitem__, range(start, stop)))
            try:
                for row in reader:
                    rows.append((lines[done][0], row))
                    done = start + reader.line_num
            except csv.Error as error:
                if self._multiline and "end of data" in str(error):
                    if not is_last:
                        self._unfinished = lines[done:]
                        break
                    if self._reading:
                        self._reading.ends_in_quote = True
                rows += self._badly_quoted(*lines[done])
                done += 1
        return rows

    def _badly_quoted(self, number: int, text: str) -> list[tuple[int, list[str]]]:
        if self._separator in _OFTEN_UNQUOTED and text.replace('\\"', "").count('"') % 2 == 0:
            return [(number, text.split(self._separator))]
        if self._reading:
            self._reading.lines += 1
            self._reading.reject(number, _BAD_QUOTE, text)
        return []
