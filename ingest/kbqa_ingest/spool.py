"""Keeps batches on disk until they can be interpreted, so that a second pass needs no memory."""

import tempfile
from collections.abc import Iterator
from typing import IO

import pyarrow as pa

_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Spool:
    """The batches may differ in schema. The file has no name, so not even a crash leaves it behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._sizes: list[int] = []

    def add(self, batch: pa.RecordBatch) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - see close
        buffer = pa.BufferOutputStream()
        with pa.ipc.new_stream(buffer, batch.schema, options=_COMPRESSED) as writer:
            writer.write_batch(batch)
        self._sizes.append(self._file.write(buffer.getvalue()))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._file is not None:
            self._file.seek(0)
            for size in self._sizes:
                yield from pa.ipc.open_stream(self._file.read(size))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
