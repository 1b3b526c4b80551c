"""A table's first rows, for a preview."""

from kbqa_ingest.relational.table import Table
from kbqa_ingest.report import FirstRows

_ROWS = 5
_CELL_LENGTH = 100
_RESPELLED = ("number", "date", "time", "duration", "boolean")


def first_rows(table: Table) -> FirstRows:
    """A load that has failed may not have told the kinds. Its cells are then given as they are written."""
    respelled = {column.header for column in table.schema.columns if column.kind in _RESPELLED}
    columns = []
    if block := next(table.blocks(), None):
        block = block._replace(cells=block.cells[:_ROWS])
        for header in table.headers:
            texts = block.part.sheet.texts(block.cells, header) if header in respelled else block.text(header)
            columns.append([(text or "")[:_CELL_LENGTH] for text in texts.to_pylist()])
    rows = list(map(list, zip(*columns, strict=True)))
    files = [part.sheet.reading.source.name for part in table.parts]
    return FirstRows(table=table.schema.table, files=files, headers=list(table.headers), rows=rows)
