"""Cuts a file into blocks of numbered lines, without making a Python object for each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbqa_ingest.options import MAX_LINE_BYTES
from kbqa_ingest.reading import NOT_UTF8, Reading

BLOCK_BYTES = 4 * 2**20
_TOO_LONG = f"longer than {MAX_LINE_BYTES // 2**20} MiB"


class Lines(NamedTuple):
    text: pa.StringArray
    """Each ends with a line feed."""
    numbers: NDArray[np.int64]

    def where(self, mask: pa.BooleanArray) -> "Lines":
        if mask.true_count == len(mask):
            return self
        return Lines(self.text.filter(mask), self.numbers[mask.to_numpy(zero_copy_only=False)])

    def numbered(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers.tolist(), self.text.to_pylist(), strict=True)


def read_lines(reading: Reading, refuse_bad_bytes: bool = False) -> Iterator[Lines]:
    """Lines that are too long or are not UTF-8 are rejected. Readers count the others that are not blank."""
    count = 0
    for block in _blocks(reading):
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
        offsets = np.concatenate(([0], ends), dtype=np.int32, casting="same_kind")
        if not block.endswith(b"\n"):
            reading.unterminated_line = count + 1
            block += b"\n"
            offsets = np.array([0, len(block)], np.int32)
        text = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(block))
        lines = Lines(text, np.arange(count + 1, count + 1 + len(text)))
        count += len(text)
        if np.diff(offsets).max() > MAX_LINE_BYTES or not _is_utf8(text):
            lines = _without_unreadable(lines, reading, refuse_bad_bytes)
        yield lines


def _blocks(reading: Reading) -> Iterator[bytes]:
    """Blocks of whole lines that end with line feeds, then the last line alone if it has no line break."""
    stream = reading.source.utf8()
    unfinished = b""
    while block := stream.read(BLOCK_BYTES):
        if block.endswith(b"\r") and stream.peek(1).startswith(b"\n"):
            block += stream.read(1)
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join((unfinished, memoryview(block)[:end]))
            unfinished = block[end:]
        elif len(unfinished) <= MAX_LINE_BYTES:  # beyond that the line is rejected, so the rest can go
            unfinished += block
    if unfinished:
        yield unfinished


def _is_utf8(text: pa.StringArray) -> bool:
    try:
        text.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _without_unreadable(lines: Lines, reading: Reading, refuse_bad_bytes: bool) -> Lines:
    readable = []
    for number, line in zip(lines.numbers.tolist(), lines.text.view(pa.binary()).to_pylist(), strict=True):
        cause = _fault(line)
        if cause == NOT_UTF8 and refuse_bad_bytes:
            raise reading.error(cause + ".", number)
        if cause:
            reading.lines += 1
            reading.reject(number, cause, line)
        readable.append(cause is None)
    return lines.where(pa.array(readable))


def _fault(line: bytes) -> str | None:
    if len(line) > MAX_LINE_BYTES:
        return _TOO_LONG
    try:
        line.decode()
    except UnicodeDecodeError:
        return NOT_UTF8
    return None
