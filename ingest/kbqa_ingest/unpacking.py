"""Tells whether files unpack to more than a limit, before anything is spent on reading them."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from kbqa_ingest.sources import open_source

_BLOCK = 2**20
ANY_RATIO_BYTES = 100_000_000
"""This much may be packed however well."""


def unpacks_beyond(paths: Iterable[Path], limit: int, ratio: int) -> bool:
    """Looks through gzip and its kind, a workbook's zip, and Parquet's pages. The limit is for all files.

    The ratio is held against the part read so far, so a file that is all repeats is refused at its start.
    """
    for path in paths:
        if (size := _unpacked_size(path, limit, ratio)) is None:
            return True
        limit -= size
    return False


def _unpacked_size(path: Path, limit: int, ratio: int) -> int | None:
    """None if it is too large."""

    def room(packed: int) -> int:
        return min(limit, max(packed * ratio, ANY_RATIO_BYTES))

    with open_source(path, None) as source:
        stream, size = source.binary(), 0
        head = stream.peek(4)[:4]
        while source.is_compressed and (block := stream.read(_BLOCK)):
            size += len(block)
            if size > room(source.position):
                return None
        if head in _STATED_SIZES:
            size = _stated_size(head, source.seekable())
        size = max(size, source.size)
        return size if size <= room(source.size) else None


def _stated_size(head: bytes, file: IO[bytes]) -> int:
    # The format's own reader explains a damaged file.
    with suppress(zipfile.BadZipFile, pa.ArrowException, OSError, ValueError, NotImplementedError):
        return _STATED_SIZES[head](file)
    return 0


def _zip_size(file: IO[bytes]) -> int:
    """zipfile never gives more of a member than its stated size."""
    with zipfile.ZipFile(file) as archive:
        return sum(member.file_size for member in archive.infolist())


def _parquet_size(file: IO[bytes]) -> int:
    """A repeated cell is packed into nearly nothing, so each counts as a byte at least."""
    layout = pq.read_metadata(file)
    pages = sum(layout.row_group(at).total_byte_size for at in range(layout.num_row_groups))
    return int(max(pages, layout.num_rows * layout.num_columns))


_STATED_SIZES = {b"PK\x03\x04": _zip_size, b"PAR1": _parquet_size}
