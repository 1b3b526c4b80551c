"""Arrow columns of any type as cells of text."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import NULL, joined, map_distinct
from kbqa_ingest.options import MAX_JSON_KEYS
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import trimmed

_PANDAS_INDEX = "__index_level_"
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_DIGITS_BELOW_SECOND = {"us": 6, "ns": 9}

_Columns = Iterator[tuple[str, pa.Array]]


def text_columns(batch: pa.RecordBatch, reading: Reading) -> pa.RecordBatch:
    """A struct or a map gives columns such as "address city", and a list gives a cell several values."""
    found = [
        each
        for header, column in zip(headers.distinct(batch.schema.names), batch.columns, strict=True)
        if not header.startswith(_PANDAS_INDEX)
        for each in _flattened(header, column, reading)
    ]
    if not found:
        return batch.select([])
    return pa.record_batch([column for _, column in found], headers.distinct([name for name, _ in found]))


def _flattened(header: str, column: pa.Array, reading: Reading) -> _Columns:
    type = column.type
    if pa.types.is_dictionary(type):
        for name, texts in _flattened(header, column.dictionary, reading):
            yield name, texts.take(column.indices)
    elif pa.types.is_struct(type):
        for field, values in zip(type, column.flatten(), strict=True):
            yield from _flattened(f"{header} {field.name}", values, reading)
    elif pa.types.is_map(type):
        yield from _map_columns(header, column, reading)
    elif isinstance(type, _LIST_TYPES):
        values, rows = _items(column)
        for name, texts in (_records if pa.types.is_struct(values.type) else _flattened)(
            header, values, reading
        ):
            yield name, _grouped(texts, rows, len(column))
    elif (texts := _texts(column)) is not None:
        yield header, trimmed(texts)
    else:
        reading.notice(f'the column "{header}" holds binary data, which is skipped.')


def _records(header: str, structs: pa.Array, reading: Reading) -> _Columns:
    fields = text_columns(pa.record_batch(structs.flatten(), [field.name for field in structs.type]), reading)
    if fields.num_columns:
        yield header, pa.StructArray.from_arrays(fields.columns, fields.schema.names, mask=structs.is_null())


def _items(lists: pa.Array) -> tuple[pa.Array, pa.Array]:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lists.flatten(), pa.array(np.repeat(np.arange(len(lists)), lengths))


def _map_columns(header: str, column: pa.Array, reading: Reading) -> _Columns:
    """Each key is a column, unless there are so many that they must be data."""
    pairs, rows = _items(column.cast(pa.list_(pa.struct([column.type.key_field, column.type.item_field]))))
    keys, values = pairs.flatten()
    names = _texts(keys) or _printed(keys)
    if len(distinct := names.unique()) > MAX_JSON_KEYS:
        texts = joined(names, _texts(values) or _printed(values), between=": ")
        yield header, _grouped(texts, rows, len(column))
        return
    for key in distinct:
        chosen = pc.equal(names, key)
        for name, texts in _flattened(f"{header} {key}", values.filter(chosen), reading):
            yield name, _grouped(texts, rows.filter(chosen), len(column))


def _grouped(texts: pa.Array, rows: pa.Array, length: int) -> pa.Array:
    """A list for each row, of the texts or records that lie in it."""
    if pa.types.is_list(texts.type):
        texts, places = _items(texts)
        rows = rows.take(places)
    counts = np.bincount(rows.filter(texts.is_valid()).to_numpy(), minlength=length)
    offsets = pa.array(np.append(0, counts.cumsum()), pa.int32())
    return pa.ListArray.from_arrays(offsets, texts.drop_null(), mask=pa.array(counts == 0))


def _texts(column: pa.Array) -> pa.Array | None:
    """None for bytes that are no text."""
    type = column.type
    if isinstance(type, pa.BaseExtensionType):
        return _printed(column) if type.extension_name.startswith("arrow.") else _extension_texts(column)
    try:
        texts = column.cast(pa.string())
    except pa.ArrowNotImplementedError:
        return _printed(column)
    except pa.ArrowInvalid:
        return None
    if pa.types.is_floating(type):
        return pc.if_else(pc.is_nan(column), NULL, texts)
    if pa.types.is_duration(type):
        return _durations(texts, type.unit)
    if pa.types.is_timestamp(type) or pa.types.is_time(type):
        return _moments(texts, has_zone=bool(getattr(type, "tz", None)))
    return texts


def _extension_texts(column: pa.Array) -> pa.Array | None:
    """pandas stores a period as a count, and an interval as a struct, which only it can print."""
    if column.type.extension_name.startswith("pandas."):
        values = column.type.to_pandas_dtype().__from_arrow__(column)
        return pc.if_else(column.is_null(), NULL, pa.array(list(map(str, values)), pa.string()))
    return _texts(column.storage)


def _moments(texts: pa.Array, has_zone: bool) -> pa.Array:
    """Arrow prints 10:00:00.500000+0100 for 10:00:00.5+01:00."""
    if has_zone:
        texts = pc.replace_substring_regex(texts, "([-+][0-9]{2})([0-9]{2})$", r"\1:\2")
    return pc.replace_substring_regex(texts, r"(?:\.0+|(\.[0-9]*[1-9])0+)(Z|[-+].*)?$", r"\1\2")


def _durations(counts: pa.Array, unit: str) -> pa.Array:
    """A bare count would hide its unit, and nobody reads nanoseconds."""
    if digits := _DIGITS_BELOW_SECOND.get(unit):
        return map_distinct(counts, lambda count: f"{Decimal(count).scaleb(-digits).normalize():f} s")
    return joined(counts, unit, between=" ")


def _printed(column: pa.Array) -> pa.Array:
    return pa.array([None if each is None else str(each) for each in column.to_pylist()], pa.string())
