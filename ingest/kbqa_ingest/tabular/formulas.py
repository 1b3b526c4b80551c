"""Finds a sheet's formulas that were never calculated, as in a workbook that a script wrote.

openpyxl shows either a cell's formula or its saved result, so these are read from the sheet's XML.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from kbqa.messages import either
from kbqa_ingest.reading import Reading

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_FORMULA_TAG = re.compile(rb"f(?<=[</:]f)[\s>]")
_WANTS_CALCULATING = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_BLOCK_BYTES = 2**20


def notice_uncalculated(sheet: Any, reading: Reading) -> None:
    missing, zeros = [], []
    for cell in _formula_cells(sheet):
        result, place = cell.findtext(f"{_MAIN}v"), cell.get("r", "a cell")
        if result == "0":
            zeros.append(place)
        elif not (result or (result == "" and cell.get("t") == "str") or cell.get("t") == "inlineStr"):
            missing.append(place)

    def notice(places: list[str], fault: str) -> None:
        more = f" and {len(places) - 5:,} more" if places[5:] else ""
        reading.notice(
            f'formulas in the sheet "{sheet.title}" {fault}: {", ".join(places[:5])}{more}. '
            "Recalculate and save the workbook in a spreadsheet program, then "
            + either("load it with --replace.", "choose it again.")
        )

    if missing:
        notice(missing, "have no saved result, so their cells are read as empty")
    # XlsxWriter saves 0 for every formula, and asks whoever opens the workbook to calculate it.
    if zeros and _wants_calculating(sheet.parent):
        notice(zeros, "may never have been calculated, and are read as the 0 that was saved")


def _formula_cells(sheet: Any) -> Iterator[Element]:
    with sheet._get_source() as xml:
        # Searching is far quicker than parsing. A block's end can cut only one of a formula's two tags.
        if not any(map(_FORMULA_TAG.search, iter(partial(xml.read, _BLOCK_BYTES), b""))):
            return
        xml.seek(0)
        for _, element in iterparse(xml):
            if element.tag == f"{_MAIN}row":
                yield from (cell for cell in element if cell.find(f"{_MAIN}f") is not None)
                element.clear()


def _wants_calculating(workbook: Any) -> bool:
    """openpyxl's own `calculation` says yes where the file says nothing."""
    parts = [name for name in workbook._archive.namelist() if name.endswith("workbook.xml")]
    return any(_WANTS_CALCULATING.search(workbook._archive.read(name)) for name in parts)
