"""What every container of rows is read into."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa_ingest.batches import NULL
from kbqa_ingest.spool import Spool
from kbqa_ingest.tabular.shapes import bytes_of

_LISTS = pa.list_(pa.string())
_ZERO = pa.scalar(0, pa.int32())


class Rows(NamedTuple):
    """Rows as they lie in a file: of any length, and perhaps a title or a header."""

    cells: pa.ListArray
    lines: NDArray[np.int64]

    @classmethod
    def of(cls, numbered_rows: Sequence[tuple[int, list[str]]]) -> "Rows":
        lines = np.array([line for line, _ in numbered_rows], np.int64)
        return cls(pa.array([row for _, row in numbered_rows], _LISTS), lines)

    def where(self, mask: NDArray[np.bool_]) -> "Rows":
        return self if mask.all() else Rows(self.cells.filter(mask), self.lines[mask])

    def numbered(self) -> Iterator[tuple[int, list[str]]]:
        return zip(self.lines.tolist(), self.cells.to_pylist(), strict=True)


class Cells(NamedTuple):
    """Rows sorted into named columns of trimmed text, or of lists of it. An empty cell is null.

    A reader may also give lists of records with such fields, which `nested.py` takes out.
    """

    columns: pa.RecordBatch
    lines: NDArray[np.int64]

    def where(self, mask: NDArray[np.bool_]) -> "Cells":
        return self if mask.all() else Cells(self.columns.filter(mask), self.lines[mask])


class CellSpool:
    """Keeps blocks on disk for another pass."""

    def __init__(self) -> None:
        self._columns, self._lines = Spool(), Spool()

    def add(self, block: Cells) -> None:
        self._columns.add(block.columns)
        self._lines.add(pa.record_batch([block.lines], ["line"]))

    def __iter__(self) -> Iterator[Cells]:
        for columns, lines in zip(self._columns, self._lines, strict=True):
            yield Cells(columns, lines["line"].to_numpy())

    def close(self) -> None:
        self._columns.close()
        self._lines.close()


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    table: str
    references: tuple[str, ...]
    """Empty for the other table's key."""


class Declared(NamedTuple):
    """What a database says of one of its tables."""

    columns: tuple[str, ...]
    """All of them, also where there are no rows."""
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()


class Sheet(NamedTuple):
    """One table, or one list of triples in columns that are named subject, relation and object."""

    blocks: Iterable[Cells]
    holds_triples: bool
    title: str | None = None
    separator: str | None = None
    declared: Declared | None = None
    """Set where every row is a record, with numbers and dates as a program writes them."""


def used_width(row: list[str]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)


def trimmed(texts: pa.Array) -> pa.Array:
    # As signed bytes, every kind of white space is at most a space.
    if bytes_of(texts).view(np.int8).min(initial=127) <= ord(" "):
        texts = pc.utf8_trim_whitespace(texts)
    is_empty = pc.equal(pc.binary_length(texts), _ZERO)
    return pc.if_else(is_empty, NULL, texts) if is_empty.true_count else texts


def as_text(column: pa.Array) -> pa.Array:
    """One text a row, also where a cell holds a list."""
    return pc.binary_join(column, ", ") if pa.types.is_list(column.type) else column


def filled(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Every value of a column, and the row that each is in."""
    if pa.types.is_list(column.type):
        return column.flatten(), pc.list_parent_indices(column)
    return column.drop_null(), pc.indices_nonzero(column.is_valid())


def holds_records(column: pa.Array) -> bool:
    return bool(pa.types.is_list(column.type) and pa.types.is_struct(column.type.value_type))


def record_lists(
    records: Mapping[int, list[Any]], length: int, columns_of: Callable[[list[Any]], dict[str, pa.Array]]
) -> pa.Array:
    """A column of so many rows, from the records of those that have some, in rising order."""
    columns = columns_of(list(chain.from_iterable(records.values())))
    if not columns:
        return pa.nulls(length, pa.string())
    offsets = np.cumsum([0, *(len(records.get(row, ())) for row in range(length))], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, pa.record_batch(columns).to_struct_array())
