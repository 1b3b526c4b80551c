"""Which columns hold values of which others. A sample of each is tried against the whole of another."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbqa_ingest.relational.evidence import Column
from kbqa_ingest.relational.scratch import Scratch, key_text
from kbqa_ingest.relational.table import Table

_SAMPLE_ROWS = 2000
_NUMBER = "abs(TRY_CAST(value AS DOUBLE))"


class Overlap(NamedTuple):
    distinct: int
    """Values in the sample."""
    found: int
    density: float | None = None
    """Of the whole numbers up to the sample's highest, the share that the other has. None for texts."""

    @property
    def share(self) -> float:
        return self.found / self.distinct

    @property
    def is_nearly_whole(self) -> bool:
        """One dangling key is forgiven in a short column too."""
        return self.share >= 0.9 or self.distinct - 1 == self.found >= 4


class Samples:
    def __init__(self, columns: Sequence[Column], scratch: Scratch) -> None:
        self._columns, self._scratch = columns, scratch
        numbers = {column: number for number, column in enumerate(columns)}
        tables = dict.fromkeys(column.table for column in columns)
        blocks = (block for table in tables for block in _first_cells(table, numbers))
        cells = scratch.table_of("number INTEGER, cell VARCHAR", blocks)
        self._values = scratch.table(f"SELECT DISTINCT number, {key_text('cell')} AS value FROM {cells}")
        for column in (column for column in columns if not column.table.parts):
            stored = f"SELECT DISTINCT value FROM ({all_values(column.table, [column.header])})"
            scratch.run(
                f"INSERT INTO {self._values} SELECT {numbers[column]}, value "
                f"FROM ({stored} ORDER BY hash(value) LIMIT {_SAMPLE_ROWS})"
            )
        sizes = (
            f"SELECT number, count(*), count({_NUMBER}), max({_NUMBER}) FROM {self._values} GROUP BY number"
        )
        self._sizes = {number: rest for number, *rest in scratch.rows(sizes)}

    def overlaps(self, values: str) -> dict[Column, Overlap]:
        """For the columns that share a value with this query."""
        shared = f"SELECT number, count(*) FROM {self._values} WHERE value IN ({values}) GROUP BY number"
        found = sorted(self._scratch.rows(shared))
        if not found:
            return {}
        (numbers,) = self._scratch.columns(
            f"SELECT {_NUMBER} AS n FROM ({values}) WHERE n NOT NULL ORDER BY n"
        )
        overlaps = {}
        for number, count in found:
            distinct, numeric, highest = self._sizes[number]
            density = None
            if 2 * numeric > distinct:
                density = min(
                    1.0, int(np.searchsorted(numbers.to_numpy(), highest, "right")) / max(highest, 1)
                )
            overlaps[self._columns[number]] = Overlap(distinct, count, density)
        return overlaps


def _first_cells(table: Table, numbers: dict[Column, int]) -> Iterator[list[pa.ChunkedArray]]:
    """Spread over the first block of each part."""
    for sheet in (part.sheet for part in table.parts if part.sheet.rows):
        block = next(sheet.blocks())
        block = block.take(pa.array(range(0, len(block), len(block) // _SAMPLE_ROWS + 1)))
        wanted = [column for header in table.headers if (column := Column(table, header)) in numbers]
        cells = {numbers[each]: sheet.values(block, each.header).texts.unique() for each in wanted}
        marks = [pa.repeat(number, len(texts)) for number, texts in cells.items()]
        yield [pa.chunked_array(marks), pa.chunked_array(cells.values())]


def all_values(table: Table, columns: Sequence[str]) -> str:
    """A query of the `key_text` of its loaded rows and, if any will stay, of the stored ones."""
    queries = [f"SELECT value FROM {table.pieces(columns)}"] if table.parts else []
    if table.stored and not table.is_rewritten:
        queries.append(f"SELECT value FROM ({table.stored.cells(columns)})")
    return f"FROM ({' UNION ALL '.join(queries)}) WHERE value NOT NULL"


def whole_overlap(source: Table, columns: Sequence[str], target: Table, references: Sequence[str]) -> Overlap:
    return overlap_with(source, columns, all_values(target, references))


def overlap_with(source: Table, columns: Sequence[str], values: str) -> Overlap:
    ((distinct, found),) = source.scratch.rows(f"""
        SELECT count(*), count(*) FILTER (value IN ({values}))
        FROM (SELECT DISTINCT value {all_values(source, columns)})
    """)
    return Overlap(max(distinct, 1), found)


def is_unique(table: Table, columns: Sequence[str]) -> bool:
    """Across all its parts."""
    values = f"SELECT value FROM {table.values(columns)} WHERE value NOT NULL" if table.parts else ""
    if list(columns) == table.schema.key:
        return all(part.keys == "shared" for part in table.schema.parts)
    return not table.scratch.count(
        f"{values or all_values(table, columns)} GROUP BY value HAVING count(*) > 1"
    )


def refers_to_itself(source: Column, target: Column) -> bool:
    """Whether most rows have the same in two of their columns, so that one is a copy and no link."""
    ((share,),) = source.table.scratch.rows(f"SELECT avg((link = key)::INT) FROM ({_pairs(source, target)})")
    return bool(share and share > 0.5)


def _pairs(source: Column, target: Column) -> str:
    """A query of each row's cells in two columns of its table."""
    own, other = (f"(SELECT value FROM {each.table.values([each.header])})" for each in (source, target))
    return f"SELECT own.value AS link, other.value AS key FROM {own} AS own POSITIONAL JOIN {other} AS other"


def has_cycle(source: Column, target: Column) -> bool:
    """Whether a link between two columns of a table leads from some row back to it."""
    table = source.table
    rows = table.scratch.table(f"SELECT row_number() OVER () AS place, * FROM ({_pairs(source, target)})")
    places, parents = table.scratch.columns(
        f"SELECT child.place, parent.place FROM {rows} child JOIN {rows} parent ON child.link = parent.key"
    )
    above = np.zeros(table.rows + 1, np.int64)  # place 0 is above every root
    above[places.to_numpy()] = parents.to_numpy()
    for _ in range(table.rows.bit_length()):
        above = above[above]
    return bool(above.any())
