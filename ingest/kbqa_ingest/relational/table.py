"""A table while it is loaded: its sheets, what the graph holds of it, and what has been decided about it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa.ids import ROW_PREFIX, TABLE_PREFIX
from kbqa.messages import about
from kbqa.tables import ColumnKind, TableSchema
from kbqa_ingest.batches import joined
from kbqa_ingest.relational.published import StoredRows
from kbqa_ingest.relational.scratch import Scratch, key_text
from kbqa_ingest.tabular.cells import Declared, as_text, trimmed
from kbqa_ingest.tabular.survey import ColumnSurvey
from kbqa_ingest.tabular.table import StagedSheet, column_of


class Part(NamedTuple):
    sheet: StagedSheet
    number: int
    """Its place among the schema's parts."""
    first_row: int


class Block(NamedTuple):
    cells: pa.RecordBatch
    part: Part
    first_row: int
    """The rows of one load are numbered from 0, across the table's parts."""

    @property
    def rows(self) -> pa.Array:
        return pa.array(np.arange(self.first_row, self.first_row + len(self.cells)))

    @property
    def parts(self) -> pa.Array:
        return pa.repeat(self.part.number, len(self.cells))

    def text(self, header: str) -> pa.Array:
        return as_text(column_of(self.cells, header))

    def names(self, columns: Sequence[str]) -> pa.Array:
        """Null for a row without a name."""
        parts = [self.text(header).fill_null("") for header in columns]
        name = parts[0] if len(parts) == 1 else pc.replace_substring(joined(*parts, between=" "), "  ", " ")
        return trimmed(name)

    def content(self, columns: Iterable[str]) -> pa.Array:
        """The same for any order of the columns, and whether an empty one is there or not."""
        cells = [joined(f"{header}\x1f", self.text(header), "\x1e") for header in sorted(columns)]
        return joined(*(cell.fill_null("") for cell in cells))


class Table:
    """One with no parts is only stored. Links may still lead to it, and from it."""

    def __init__(self, schema: TableSchema, stored: StoredRows | None, scratch: Scratch) -> None:
        self.schema, self.stored, self.scratch = schema, stored, scratch
        self.parts: list[Part] = []
        self.headers: dict[str, None] = {}
        """Those of its parts or, without any, the stored ones."""
        self.is_rewritten = False
        """Whether the load gives all that the table will hold, so that what was inferred may change."""
        self.ids = ""
        """The scratch table of row, part, identity and id, in the order of the rows."""
        self.staying: str | None = None
        """A query of the ids of the stored rows that the load neither gives nor deletes, if there are any."""
        self._values: dict[tuple[str, ...], str] = {}
        self._pieces: dict[str, str] = {}
        self._repeats: dict[tuple[str, ...], set[int]] = {}

    def add_part(self, sheet: StagedSheet, number: int) -> None:
        self.parts.append(Part(sheet, number, self.rows))
        self.headers |= dict.fromkeys(sheet.surveys)

    def __str__(self) -> str:
        return f'the table "{self.schema.table}"'

    def notice(self, message: str) -> None:
        self.parts[0].sheet.reading.notice(about(message, table=self.schema.table))

    def problem(self, message: str) -> str:
        return self.parts[0].sheet.reading.placed(about(message, table=self.schema.table))

    @property
    def rows(self) -> int:
        return sum(part.sheet.rows for part in self.parts)

    @property
    def slug(self) -> str:
        return self.schema.type.removeprefix(TABLE_PREFIX)

    @property
    def row_prefix(self) -> str:
        """Of the ids that spell a key."""
        return ROW_PREFIX + self.slug + ("@" if self.schema.junction else ":")

    @property
    def declared(self) -> Declared:
        return (self.parts[0].sheet.declared if self.parts else None) or Declared(())

    def survey(self, header: str) -> ColumnSurvey:
        """That of the part with the most cells."""
        return self._fullest(header).surveys[header]

    @property
    def has_dates(self) -> bool:
        return any(self.survey(header).kind == "date" for header in self.headers)

    def kind(self, header: str) -> ColumnKind:
        """Of its cells, whatever the column is used for."""
        return self._fullest(header).kind(header)

    def _fullest(self, header: str) -> StagedSheet:
        sheets = [part.sheet for part in self.parts if header in part.sheet.surveys]
        return max(sheets, key=lambda sheet: sheet.surveys[header].cells)

    def blocks(self) -> Iterator[Block]:
        for part in self.parts:
            first_row = part.first_row
            for cells in part.sheet.blocks():
                yield Block(cells, part, first_row)
                first_row += len(cells)

    def values(self, columns: Sequence[str]) -> str:
        """A scratch table of each loaded row's number, part and `key_text` in these columns."""
        if tuple(columns) not in self._values:
            names = [f"c{place}" for place in range(len(columns))]
            self._values[tuple(columns)] = self.scratch.table_of(
                f"row BIGINT, part INTEGER, {', '.join(f'{name} VARCHAR' for name in names)}",
                (self._numbered(block, columns) for block in self.blocks()),
                f"row, part, {key_text(*names)} AS value",
            )
        return self._values[tuple(columns)]

    def pieces(self, columns: Sequence[str]) -> str:
        """Like `values`, but a column of lists has a line for each value in them."""
        if columns[1:] or (header := columns[0]) not in self.schema.lists:
            return self.values(columns)
        if header not in self._pieces:
            found = ((block, block.part.sheet.values(block.cells, header)) for block in self.blocks())
            self._pieces[header] = self.scratch.table_of(
                "row BIGINT, piece VARCHAR",
                ([block.rows.take(own.rows), own.texts] for block, own in found),
                f"row, {key_text('piece')} AS value",
            )
        return self._pieces[header]

    @staticmethod
    def _numbered(block: Block, columns: Sequence[str]) -> list[pa.Array]:
        texts = [block.part.sheet.texts(block.cells, header) for header in columns]
        return [block.rows, block.parts, *texts]

    @cached_property
    def contents(self) -> str:
        """A scratch table of each loaded row's number and part, and the hash of its cells."""
        blocks = ([each.rows, each.parts, each.content(each.cells.schema.names)] for each in self.blocks())
        return self.scratch.table_of(
            "row BIGINT, part INTEGER, content VARCHAR", blocks, "row, part, md5(content) AS hash"
        )

    @cached_property
    def names(self) -> str:
        return self.names_in(self.schema.name)

    def names_in(self, columns: Sequence[str]) -> str:
        """Like `values`, for the name that these columns give."""
        blocks = ([block.rows, block.names(columns)] for block in self.blocks() if columns)
        return self.scratch.table_of("row BIGINT, name VARCHAR", blocks, f"row, {key_text('name')} AS value")

    def parts_with_repeats(self, columns: Sequence[str]) -> set[int]:
        """Those in which two rows agree in these columns. Rows with an empty cell do not count."""
        if tuple(columns) not in self._repeats:
            rows = f"SELECT DISTINCT part FROM {self.values(columns)} WHERE value NOT NULL"
            found = self.scratch.rows(f"{rows} GROUP BY part, value HAVING count(*) > 1")
            self._repeats[tuple(columns)] = {part for (part,) in found}
        return self._repeats[tuple(columns)]

    def is_unique(self, columns: Sequence[str]) -> bool:
        """Within each part."""
        return not self.parts_with_repeats(columns)

    def cells(self, columns: Sequence[str]) -> str:
        """A query of id and `key_text`, for the rows that the table will have and that fill these columns."""
        if self.stored and not (self.parts and self.headers.keys() >= set(columns)):
            return f"FROM ({self.stored.cells(columns)}) WHERE value NOT NULL"
        select = "SELECT DISTINCT" if self.parts[1:] else "SELECT"  # parts may overlap
        values = self.pieces(columns)
        join = (
            f"JOIN {values} USING (row)" if values in self._pieces.values() else f"POSITIONAL JOIN {values}"
        )
        queries = [f"{select} id, value FROM {self.ids} {join}"]
        if self.stored and self.staying:
            queries.append(f"FROM ({self.stored.cells(columns)}) WHERE id IN ({self.staying})")
        return f"FROM ({' UNION ALL '.join(queries)}) WHERE value NOT NULL"
