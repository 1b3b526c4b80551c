"""Keeps count of rejected lines, and keeps the lines."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from kbqa.errors import InputError
from kbqa.messages import flag
from kbqa_ingest.report import ReadReport, RejectedLine

_SHOWN_LINES = 5
_SHOWN_CHARACTERS = 200
_HEADER = b"file\tline\tcause\ttext\n"

OnReject = Callable[[RejectedLine], None]
"""Is told each rejected line at once, so also those of a load that then fails."""


class Rejects:
    """Lines wait in a nameless file until `save`, so that a failed load leaves nothing behind."""

    def __init__(
        self, report: ReadReport, destination: str | Path | None, on_reject: OnReject | None = None
    ) -> None:
        self._report = report
        self._on_reject = on_reject
        self._destination = None if destination is None else Path(destination)
        self._waiting: IO[bytes] | None = None
        if self._destination:
            _check_destination(self._destination)

    def add(self, file: str, line: int, cause: str, text: bytes) -> None:
        self._report.rejected += 1
        is_early = len(self._report.first_rejected) < _SHOWN_LINES
        if is_early or self._on_reject:
            shown = text[: 4 * _SHOWN_CHARACTERS].decode(errors="replace")[:_SHOWN_CHARACTERS]
            rejected = RejectedLine(file=file, line=line, cause=cause, text=shown)
            if is_early:
                self._report.first_rejected.append(rejected)
            if self._on_reject:
                self._on_reject(rejected)
        self._waiting = self._waiting or tempfile.TemporaryFile()  # noqa: SIM115 - see close
        self._waiting.write(f"{file}\t{line}\t{cause}\t".encode(errors="replace") + text + b"\n")

    def save(self) -> None:
        if self._waiting is None:
            if self._destination and self._destination.is_file():
                self._destination.write_bytes(_HEADER)  # or an earlier load's lines would pass for this one's
            return
        self._waiting.seek(0)
        with self._open_destination() as saved:
            saved.write(_HEADER)
            shutil.copyfileobj(self._waiting, saved)
        self._report.rejects_file = saved.name

    def close(self) -> None:
        if self._waiting is not None:
            self._waiting.close()

    def _open_destination(self) -> IO[bytes]:
        if self._destination:
            return self._destination.open("wb")
        return tempfile.NamedTemporaryFile(prefix="kbqa-rejects-", suffix=".tsv", delete=False)


def _check_destination(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(flag("rejects") + f" {path} must name a file in a folder that exists.")
    if path.is_file():
        with path.open("rb") as existing:
            if existing.read(len(_HEADER)) not in (_HEADER, b""):
                raise InputError(
                    flag("rejects") + f" would overwrite {path}, which is no rejects file. Name another."
                )
