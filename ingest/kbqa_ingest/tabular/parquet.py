"""Parquet files."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import BATCH_ROWS, NULL
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, Sheet, trimmed
from kbqa_ingest.tabular.layout import sheet_of_records
from kbqa_ingest.tabular.records import columns_of

_PANDAS_INDEX = "__index_level_"


def read_parquet(reading: Reading) -> Iterator[Sheet]:
    return sheet_of_records(_blocks(reading), reading)


def _blocks(reading: Reading) -> Iterator[Cells]:
    import pyarrow.parquet as pq  # slow to import, and most loads have no use for it

    try:
        file = pq.ParquetFile(reading.source.seekable(), pre_buffer=False, buffer_size=2**20)
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            columns: dict[str, pa.Array] = {}
            for header, column in zip(headers.distinct(batch.schema.names), batch.columns, strict=True):
                if not header.startswith(_PANDAS_INDEX):
                    columns |= _text_columns(header, column, reading)
            yield Cells(pa.record_batch(columns), np.arange(len(batch)) + reading.lines + 1)
            reading.lines += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise reading.error(f"not a whole Parquet file ({error}). Download or copy it again.") from error


def _text_columns(header: str, column: pa.Array, reading: Reading) -> dict[str, pa.Array]:
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return columns_of([{header: cell} for cell in column.to_pylist()], reading)
    if pa.types.is_floating(column.type):
        return {header: pc.if_else(pc.is_nan(column), NULL, column.cast(pa.string()))}
    try:
        texts = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        reading.notice(f'the column "{header}" holds binary data, which is skipped.')
        return {}
    if pa.types.is_duration(column.type):  # a bare count would hide its unit
        texts = pc.binary_join_element_wise(texts, column.type.unit, " ")
    if pa.types.is_timestamp(column.type):  # pandas saves a date as midnight
        texts = pc.replace_substring_regex(texts, r" 00:00:00(\.0+)?$|\.0+$", "")
    return {header: trimmed(texts)}
