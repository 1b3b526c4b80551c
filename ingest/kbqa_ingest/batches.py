"""The Arrow batches that readers make and `Store.write` takes, and helpers for their columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.vocabulary import RDF, RDFS

LANG_STRING = RDF + "langString"
RDFS_LABEL = RDFS + "label"

SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("subject", "relation", "object", "datatype", "language")]
)
NULL = pa.scalar(None, pa.string())
BATCH_ROWS = 32_768

Statement = tuple[str, str, str, str | None, str | None]
"""One row of a batch."""

_Item = TypeVar("_Item")


def chunks(items: Iterable[_Item], size: int = BATCH_ROWS) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def batch_of(
    subjects: pa.Array,
    relations: pa.Array | str,
    objects: pa.Array,
    datatypes: pa.Array | str | None = None,
    languages: pa.Array | None = None,
) -> pa.RecordBatch:
    """A single string, or None, stands for a column that holds it throughout."""
    columns = [
        column if isinstance(column, pa.Array) else pa.repeat(pa.scalar(column, pa.string()), len(subjects))
        for column in (subjects, relations, objects, datatypes, languages)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)


def batch_from(statements: Sequence[Statement]) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(statements, pa.struct(SCHEMA)))


def with_columns(batch: pa.RecordBatch, **columns: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(
        [columns.get(name, batch[name]) for name in SCHEMA.names], schema=SCHEMA
    )


def matches(column: pa.Array, pattern: str) -> pa.BooleanArray:
    """Whether the whole of each string matches. A null does not."""
    found = pc.match_substring_regex(column, rf"\A(?:{pattern})\z")
    return found.fill_null(False) if found.null_count else found


def element(lists: pa.ListArray, place: int) -> pa.Array:
    # To infer the type of a plain index, Arrow looks for optional packages on every call.
    return pc.list_element(lists, pa.scalar(place, pa.int32()))


def map_distinct(
    column: pa.Array, function: Callable[[str], object], to: pa.DataType | None = None
) -> pa.Array:
    """Apply a Python function to a column, once for each distinct string."""
    encoded = column.dictionary_encode()
    results = [function(text) for text in encoded.dictionary.to_pylist()]
    return pa.array(results, to or pa.string()).take(encoded.indices)


def counts_of(column: pa.Array) -> dict[str, int]:
    counted = column.value_counts()
    return dict(zip(counted.field(0).to_pylist(), counted.field(1).to_pylist(), strict=True))


def change_where(column: pa.Array, mask: pa.BooleanArray, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply `change` to the chosen strings only, since they are usually few."""
    if not mask.true_count:
        return column
    if mask.true_count == len(mask):
        return change(column)
    return pc.replace_with_mask(column, mask, change(column.filter(mask)))


def joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, between)


def split(batch: pa.RecordBatch, mask: pa.BooleanArray) -> tuple[pa.RecordBatch, pa.RecordBatch]:
    """The chosen rows and the others, without a copy if all rows are alike."""
    if not mask.true_count:
        return batch[:0], batch
    if mask.true_count == len(mask):
        return batch, batch[:0]
    return batch.filter(mask), batch.filter(pc.invert(mask))
