"""Excel workbooks. Each visible sheet is read by itself."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

from kbqa.errors import KbqaError
from kbqa.messages import flag
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cell_formats import cell_text
from kbqa_ingest.tabular.cells import Sheet
from kbqa_ingest.tabular.formulas import notice_uncalculated
from kbqa_ingest.tabular.merged import merged_ranges, unmerged
from kbqa_ingest.tabular.sheet_tables import SheetTables
from kbqa_ingest.tabular.stacked import numbered_by_table


def read_xlsx(reading: Reading) -> Iterator[Sheet]:
    import openpyxl  # slow to import, and most loads have no use for it

    with _checked(reading), warnings.catch_warnings(action="ignore"):  # they are about styles and macros
        workbook = openpyxl.load_workbook(reading.source.seekable(), read_only=True, data_only=True)
    with closing(workbook):
        for sheet in _chosen_sheets(workbook, reading):
            yield from _tables(sheet, reading)


def _tables(sheet: Any, reading: Reading) -> Iterator[Sheet]:
    tables = SheetTables(sheet.title, reading)
    for number, numbered in groupby(numbered_by_table(_filled_rows(sheet, reading)), itemgetter(0)):
        yield from tables.read(map(itemgetter(1), numbered), number)


@contextmanager
def _checked(reading: Reading) -> Iterator[None]:
    try:
        yield
    except KbqaError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise reading.error(
            f"not a whole xlsx workbook ({error}). Save it again or, if it is an archive, unpack it."
        ) from error


def _chosen_sheets(workbook: Any, reading: Reading) -> list[Any]:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    reading.report.sheets = list(sheets)
    if missing := [title for title in reading.options.sheets if title not in sheets]:
        raise reading.error(f'there is no sheet "{missing[0]}". Its sheets are: {", ".join(sheets)}.')
    if reading.options.sheets:
        return [sheets[title] for title in reading.options.sheets]
    if hidden := [title for title, sheet in sheets.items() if sheet.sheet_state != "visible"]:
        reading.report.skipped_sheets += hidden
        reading.notice(
            f"hidden sheets are skipped: {', '.join(hidden)}. Use " + flag("sheet") + " to read one."
        )
    return [sheet for title, sheet in sheets.items() if title not in hidden]


def _filled_rows(sheet: Any, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too small a range, which would hide cells
    with _checked(reading):
        notice_uncalculated(sheet, reading)
        rows = enumerate((list(map(cell_text, row)) for row in sheet.iter_rows()), 1)
        yield from unmerged(((number, row) for number, row in rows if any(row)), merged_ranges(sheet))
