"""Reads each of the tables that lie below and beside each other in one sheet or file."""

from collections.abc import Iterator
from itertools import chain, islice, tee

from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Sheet
from kbqa_ingest.tabular.header_rows import Sample
from kbqa_ingest.tabular.layout import SAMPLE_ROWS, sheet_of_lists
from kbqa_ingest.tabular.side_by_side import column_ranges, within


class SheetTables:
    """`title` is a workbook's for the sheet. The first table has it, or none."""

    def __init__(self, title: str | None, reading: Reading) -> None:
        self._title, self._reading = title, reading
        self._titles: list[str] = []
        self._first_header: set[str] = set()

    def read(self, rows: Iterator[tuple[int, list[str]]], number: int) -> Iterator[Sheet]:
        """The filled rows of the nth table from the top, and of those beside it."""
        sample = list(islice(rows, SAMPLE_ROWS))
        ranges = column_ranges(sample) if sample else []
        for columns, copy in zip(ranges, tee(chain(sample, rows), len(ranges)), strict=True):
            title = self._title_for(list(within(sample, columns)), number, is_beside=columns.start > 0)
            yield sheet_of_lists(within(copy, columns), self._reading, pad=True)._replace(title=title)

    def _title_for(self, sample: Sample, number: int, is_beside: bool) -> str | None:
        rows = [list(filter(None, row)) for _, row in sample]
        header = next((row for row in rows if row[1:]), rows[0])
        if number == 1 and not is_beside:
            self._first_header = set(header)
            return self._title
        is_telling = not headers.find(header[:1], (*headers.NAMES, *headers.KEYS))
        word = header[0] if is_telling and set(header) != self._first_header else None
        # Stored tables are known by their titles, and those below another in a workbook have a number.
        word = str(number) if self._title and not is_beside else word or str(max(number, 2))
        sheets = self._reading.report.sheets
        # Called just "Office", its rows are named by that column. Later sheets may have one too.
        is_free = not self._title or (self._title == sheets[0] and not word.isdecimal())
        title = headers.distinct([*sheets, *self._titles, word if is_free else f"{self._title} {word}"])[-1]
        self._titles.append(title)
        place = "beside an empty column" if is_beside else "below a gap"
        sheet = f'"{self._title}"' if self._title else "it"
        self._reading.notice(f'{sheet} has a new header {place}, so "{title}" is a table of its own.')
        return title
