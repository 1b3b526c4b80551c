"""A table's first rows, for a preview."""

from collections.abc import Iterator
from itertools import chain, islice

from kbqa_ingest.relational.table import Block, Table
from kbqa_ingest.report import FirstRows

_ROWS = 5
_CELL_LENGTH = 100
_RESPELLED = ("number", "date", "time", "duration", "boolean")


def first_rows(table: Table) -> FirstRows:
    rows = islice(chain.from_iterable(_rows(block, table) for block in table.blocks()), _ROWS)
    files = [part.sheet.reading.source.name for part in table.parts]
    return FirstRows(table=table.schema.table, files=files, headers=list(table.headers), rows=list(rows))


def _rows(block: Block, table: Table) -> Iterator[list[str]]:
    """A load that has failed may not have told the kinds. Its cells are then given as they are written."""
    respelled = {column.header for column in table.schema.columns if column.kind in _RESPELLED}
    block = block._replace(cells=block.cells[:_ROWS])
    columns = (
        block.part.sheet.texts(block.cells, header) if header in respelled else block.text(header)
        for header in table.headers
    )
    for row in zip(*(column.to_pylist() for column in columns), strict=True):
        yield [(text or "")[:_CELL_LENGTH] for text in row]
