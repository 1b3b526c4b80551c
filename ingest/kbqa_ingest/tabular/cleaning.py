"""Takes out of a table what was written for its readers, and is no record."""

from collections.abc import Iterable

from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, Sheet
from kbqa_ingest.tabular.filled_down import filled_down
from kbqa_ingest.tabular.plain_cells import with_plain_cells
from kbqa_ingest.tabular.totals import without_totals
from kbqa_ingest.tabular.units import without_units


def data_rows(sheet: Sheet, reading: Reading) -> Iterable[Cells]:
    if sheet.declared:
        return sheet.blocks
    blocks = without_units(map(with_plain_cells, sheet.blocks), reading)
    blocks = without_totals(blocks, sheet.title or reading.source.stem, reading)
    return filled_down(blocks, reading) if reading.report.format in ("csv", "tsv", "xlsx") else blocks
