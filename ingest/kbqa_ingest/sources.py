"""Finds the files to read, and opens each as a stream of uncompressed UTF-8."""

import hashlib
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from kbqa.errors import InputError
from kbqa.messages import flag
from kbqa.store.sqlite.folder import MANIFEST
from kbqa_ingest.formats import SQLITE_MAGIC, SYNTAX_OF

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_COMPRESSIONS |= {b"BZh%d1AY" % level: "bz2" for level in range(1, 9)}
_COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zstd"}
_BYTE_ORDER_MARK = "\ufeff".encode()
_COPY_MARK = re.compile(r"(?: ?\(\d{1,2}\)| - copy| copy(?: \d+)?)+$", re.I)
_HASH_BLOCK = 2**20
_MAY_HOLD_PASSWORD = re.compile(r":.*@|(?:password|pwd)\s*=|^[\w+]{2,}:/[^/]*:", re.IGNORECASE | re.DOTALL)
_PART_OF_DATABASE = re.compile(r"(.+)-(?:wal|shm|journal)")


def data_suffix(name: str) -> str:
    """The suffix that tells the syntax: "nt" for dump.nt.gz."""
    return _without_compression(Path(name.lower())).suffix.removeprefix(".")


def without_copy_mark(stem: str) -> str:
    """The name "staff (1)" is usually that of a newer "staff"."""
    return _COPY_MARK.sub("", stem) or stem


def _without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSION_SUFFIXES else path


def files_in(path: Path, notice: Callable[[str], None]) -> list[Path]:
    """The file itself, or the data files anywhere under a folder."""
    if not os.path.isdir(path):  # noqa: PTH112 - pathlib's error for a long name would quote a password
        if str(path) != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110
            raise InputError(_missing(path))
        return [path]
    found = [file for file in sorted(path.rglob("*")) if not file.is_dir() and not _is_hidden(file, path)]
    stores = {file.parent for file in found if file.name == MANIFEST}
    data = [file for file in found if stores.isdisjoint(file.parents) and _is_data(file)]
    if not data:
        raise InputError(f"The folder {path} holds no file with a known suffix. Name its files one by one.")
    if skipped := [str(file.relative_to(path)) for file in sorted({*found} - {*data})]:
        more = f" and {len(skipped) - 5} more" if len(skipped) > 5 else ""
        notice(f"Skipped in {path}: {', '.join(skipped[:5])}{more}. Name such a file to load it.")
    return data


def _missing(path: Path) -> str:
    if str(path).startswith(("http:", "https:", "ftp:")):
        return "kbqa fetches no files, only from SPARQL endpoints. Download the file, then load it."
    if _MAY_HOLD_PASSWORD.search(str(path)):
        return (
            "A source is neither a file nor a database URL, and is not shown since it may hold a password. "
            "Write a URL as postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
        )
    return f"There is no file or folder {path}. Check the path."


def is_part_of_database(file: Path) -> bool:
    """SQLite reads its log along with the database beside it."""
    log = _PART_OF_DATABASE.fullmatch(file.name)
    return log is not None and file.with_name(log[1]).exists()


def _is_hidden(file: Path, folder: Path) -> bool:
    return is_part_of_database(file) or any(
        part.startswith((".", "~$")) for part in file.relative_to(folder).parts
    )


def _is_data(file: Path) -> bool:
    is_prose = file.name.lower().startswith(("readme", "license", "licence", "changelog"))
    suffix = data_suffix(file.name)
    if suffix not in (*SYNTAX_OF, "txt") or file.suffix.lower() == ".db":  # which many programs use
        return _is_database(file)
    return not is_prose


def _is_database(file: Path) -> bool:
    if not file.is_file() or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return stream.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


@contextmanager
def open_source(path: Path, encoding: str | None) -> Iterator["Source"]:
    name = STANDARD_INPUT_NAME if str(path) == STANDARD_INPUT else str(path).encode(errors="replace").decode()
    try:
        file = _seekable_file(path)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    with file:
        is_file = str(path) != STANDARD_INPUT and path.is_file()
        yield Source(name, file, encoding, path.resolve() if is_file else None)


def _seekable_file(path: Path) -> IO[bytes]:
    """A pipe is copied to a nameless file, since its content is hashed and Parquet is read from the end."""
    if str(path) == STANDARD_INPUT:
        return _copy_of(sys.stdin.buffer)
    if path.is_file():
        return path.open("rb")
    with path.open("rb") as pipe:
        return _copy_of(pipe)


def _copy_of(pipe: IO[bytes]) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - open_source closes it
    shutil.copyfileobj(pipe, copy)
    return copy


class Source:
    """One open file. Each of its streams starts at the beginning, and only the newest may be read."""

    def __init__(self, name: str, file: IO[bytes], encoding: str | None, path: Path | None = None) -> None:
        self.name = name
        self.size = file.seek(0, io.SEEK_END)
        self._file = file
        self._encoding = encoding
        self.path = None if self.is_compressed else path
        """Where the uncompressed bytes lie, if in a file of their own."""

    @classmethod
    def without_bytes(cls, name: str) -> "Source":
        """For what is no file: a database server, or an object in memory."""
        return cls(name, io.BytesIO(), None)

    @property
    def stem(self) -> str:
        """The file's name without its folder and suffixes."""
        return _without_compression(Path(self.name)).stem

    @property
    def folder(self) -> str:
        """The name of the one that it lies in."""
        return Path(self.name).absolute().parent.name

    @property
    def position(self) -> int:
        """How far the file on disk has been read."""
        return self._file.tell()

    @property
    def is_compressed(self) -> bool:
        return self._compression is not None

    @cached_property
    def digest(self) -> str:
        """A hash of the file as it lies on disk. It may be asked for while a stream is being read."""
        position = self._file.tell()
        self._file.seek(0)
        content = hashlib.sha256()
        while block := self._file.read(_HASH_BLOCK):
            content.update(block)
        self._file.seek(position)
        return content.hexdigest()

    def binary(self) -> io.BufferedReader:
        """The uncompressed bytes."""
        return io.BufferedReader(_Checked(self._uncompressed(), self.name))

    def seekable(self) -> IO[bytes]:
        """The uncompressed bytes, for formats that are not read in order."""
        if self._compression:
            copy = _copy_of(self.binary())
            self._file.close()
            self._file, self._compression = copy, None
        self._file.seek(0)
        return self._file

    def utf8(self) -> io.BufferedReader:
        """The text, without a byte order mark. Only text in another encoding is checked on the way."""
        stream = self.binary()
        # A UTF-8 mark outranks the option, which may be meant for other files of the load.
        if self._encoding and not stream.peek(3).startswith(_BYTE_ORDER_MARK):
            transcoded = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), self._encoding, "utf-8")
            stream = io.BufferedReader(_Checked(transcoded, self.name))
        if stream.peek(3).startswith(_BYTE_ORDER_MARK):
            stream.read(3)
        return stream

    @cached_property
    def _compression(self) -> str | None:
        self._file.seek(0)
        head = self._file.read(8)
        return next((codec for magic, codec in _COMPRESSIONS.items() if head.startswith(magic)), None)

    def _uncompressed(self) -> Any:
        compression = self._compression
        self._file.seek(0)
        if compression is None:
            return self._file
        if compression == "xz":
            return lzma.LZMAFile(self._file)
        return pa.CompressedInputStream(_Checked(self._file, self.name), compression)


class _Checked(io.RawIOBase):
    """Reads a stream, names the file in any failure, and leaves the stream open when it is closed itself."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream = stream
        self._name = name
        self._bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except UnicodeError as error:
            raise InputError(
                f"{self._name} is not in the given " + flag("encoding") + f": {error}."
            ) from error
        except (OSError, EOFError, lzma.LZMAError) as error:
            raise InputError(
                f"{self._name} is cut off or damaged after {self._bytes_read:,} bytes of content ({error}). "
                "Download or copy it again."
            ) from error
        self._bytes_read += count
        return count
