"""Tables that are already in memory: pandas, Polars, Arrow, and whatever else offers an Arrow stream."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from kbqa.errors import InputError
from kbqa_ingest.batches import BATCH_ROWS
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.arrow import text_columns
from kbqa_ingest.tabular.cells import Cells, Declared, Sheet
from kbqa_ingest.tabular.objects import ObjectColumns


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__")


def named_frames(frames: Mapping[Any, Any]) -> dict[str, Any]:
    if not frames:
        raise InputError("The dict of tables is empty. Give it a table.")
    for name, frame in frames.items():
        if not (isinstance(name, str) and name.strip() and is_frame(frame)):
            raise InputError(
                f"A dict must map names to pandas, Polars or Arrow tables, and {name!r} maps to a "
                f"{type(frame).__name__}. To load columns, make a table of them first."
            )
    return dict(frames)


def read_frame(name: str | None, frame: Any, reading: Reading) -> Iterator[Sheet]:
    reading.report.format = "frame"
    table = _PandasFrame(frame) if _is_data_frame(frame, "pandas") else _streamed(frame, reading)
    if not table.columns:
        raise reading.error("it has no columns.")
    if name is None:
        name, reading.is_unnamed = _name_by_columns(table.columns), True
        reading.notice(
            f'it is loaded as "{name}", like any unnamed table with these columns. '
            'To name it, pass {"NAME": table}.'
        )
    blocks = _numbered(table.blocks(ObjectColumns(name, reading), reading), reading)
    yield Sheet(blocks, False, title=name, declared=Declared(tuple(table.columns), table.key))


def _is_data_frame(frame: object, library: str) -> bool:
    """The library is not imported for the question: whoever has one of its frames has done that."""
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def _name_by_columns(columns: Sequence[str]) -> str:
    """Not by content, or a frame with one changed cell would double every row."""
    return "table " + hashlib.sha256(json.dumps(sorted(columns)).encode()).hexdigest()[:8]


def _numbered(blocks: Iterator[dict[str, pa.Array]], reading: Reading) -> Iterator[Cells]:
    try:
        for columns in blocks:
            if count := len(batch := pa.record_batch(columns)):
                yield Cells(batch, np.arange(count) + reading.lines + 1)
                reading.lines += count
    except (pa.ArrowException, OSError) as error:
        raise reading.error(f"its rows cannot be read ({error}).") from error


def _from_arrow(batch: pa.RecordBatch, reading: Reading) -> dict[str, pa.Array]:
    texts = text_columns(batch, reading)
    return dict(zip(texts.schema.names, texts.columns, strict=True))


def _streamed(frame: Any, reading: Reading) -> "_ArrowStream":
    objects = {}
    if _is_data_frame(frame, "polars"):  # it would export the addresses of Python objects
        objects = {each.name: each for each in frame if each.dtype.is_object()}
    try:
        return _ArrowStream(pa.RecordBatchReader.from_stream(frame), objects)
    except pa.ArrowException as error:
        raise reading.error(f"it is not a table ({error}). Make a table of it first.") from error


class _ArrowStream:
    key: tuple[str, ...] = ()

    def __init__(self, stream: pa.RecordBatchReader, objects: Mapping[str, Any]) -> None:
        self._stream = stream
        self.columns = headers.distinct(stream.schema.names)
        named = zip(self.columns, stream.schema.names, strict=True)
        self._objects = {header: objects[name] for header, name in named if name in objects}

    def blocks(self, objects: ObjectColumns, reading: Reading) -> Iterator[dict[str, pa.Array]]:
        done = 0
        for whole in self._stream:
            for start in range(0, len(whole), BATCH_ROWS):
                batch = whole.slice(start, BATCH_ROWS).rename_columns(self.columns)
                columns = _from_arrow(batch.drop_columns(list(self._objects)), reading)
                for header, cells in self._objects.items():
                    columns |= objects.convert(header, cells[done : done + len(batch)].to_list())
                done += len(batch)
                yield columns


class _PandasFrame:
    """Read column by column, since its own stream fails on mixed objects and repeated headers."""

    def __init__(self, frame: Any) -> None:
        index = frame.index
        is_named = any(name is not None for name in index.names)
        # Unnamed integers only count rows, also after sorting or filtering.
        levels = range(index.nlevels if is_named or index.dtype.kind not in "iu" else 0)
        levels_kept = [level for level in levels if not _repeats_column(frame, level)]
        names = [index.names[level] or "index" for level in levels_kept] + list(frame.columns)
        self.columns = headers.distinct([_header(name) for name in names])
        self._arrays = [index.get_level_values(level).array for level in levels_kept]
        self._arrays += [column.array for _, column in frame.items()]
        self._rows = len(frame)
        is_key = is_named and index.is_unique and not index.to_frame().isna().any(axis=None)
        self.key = tuple(self.columns[: len(levels)]) if is_key and len(levels_kept) == len(levels) else ()

    def blocks(self, objects: ObjectColumns, reading: Reading) -> Iterator[dict[str, pa.Array]]:
        for start in range(0, self._rows, BATCH_ROWS):
            columns: dict[str, pa.Array] = {}
            for header, array in zip(self.columns, self._arrays, strict=True):
                cells = array[start : start + BATCH_ROWS]
                if (typed := _as_arrow(cells)) is None:
                    columns |= objects.convert(header, _as_objects(cells))
                else:
                    columns |= _from_arrow(pa.record_batch({header: typed}), reading)
            yield columns


def _repeats_column(frame: Any, level: int) -> bool:
    """As after `set_index(..., drop=False)`."""
    values = frame.index.get_level_values(level)
    return any(name == values.name and column.array.equals(values.array) for name, column in frame.items())


def _header(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _as_objects(cells: Any) -> list[object]:
    return [None if is_missing else cell for cell, is_missing in zip(cells, cells.isna(), strict=True)]


def _as_arrow(cells: Any) -> pa.Array | None:
    """None for Python objects, of which Arrow would bend some to the type of the others."""
    if cells.dtype.name == "object":
        return None
    try:
        array = pa.array(sys.modules["pandas"].Series(cells, copy=False), from_pandas=True)
    except (pa.ArrowException, TypeError):
        return None
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
