"""Files that wait in the temporary folder, to be previewed and loaded together without being sent again."""

import os
import secrets
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2s
from logging import getLogger
from pathlib import Path

from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from kbqa.errors import InputError
from kbqa.messages import either
from kbqa_api.server.jobs import folders
from kbqa_api.server.settings import Settings

_WRITE_BYTES = 2**20
_EMPTY = either(
    "The body is empty. Send the file's bytes, as with curl --data-binary @FILE.",
    "The file is empty. Check the download or export that made it.",
)

logger = getLogger(__name__)


class StagedFile(BaseModel):
    id: str
    filename: str
    bytes: int


class Staging:
    """Each file has a folder of its own, which all workers of a machine see and count."""

    def __init__(self, location: str, settings: Settings) -> None:
        self._prefix = f"kbqa-staged-{blake2s(os.fsencode(location), digest_size=6).hexdigest()}-"
        self._settings = settings
        self._own: set[Path] = set()

    async def add(self, filename: str, body: AsyncIterator[bytes]) -> StagedFile:
        id = secrets.token_hex(8)
        folder = self._folder(id)
        self._own.add(folder)
        try:
            with keeping_upload():
                folder.mkdir(mode=0o700)
                await run_in_threadpool(self._check_room)
                size = await save(body, folder / filename, self._check_room)
        except BaseException:
            self.remove(id)
            raise
        return StagedFile(id=id, filename=filename, bytes=size)

    def path(self, id: str) -> Path:
        """Each use keeps it longer."""
        self.sweep()
        with suppress(OSError, ValueError):
            os.utime(self._folder(id))
            (file,) = self._folder(id).iterdir()
            return file
        raise HTTPException(
            410,
            either(
                f"The server does not have the file {id}, or no longer. Send it again.",
                "The server no longer has your files. Choose them again.",
            ),
        )

    def remove(self, id: str) -> None:
        folders.remove(self._folder(id))
        self._own.discard(self._folder(id))

    def sweep(self) -> list[int]:
        """Removes the files that are too old. Gives the sizes of the others."""
        sizes = []
        for folder in Path(tempfile.gettempdir()).glob(self._prefix + "*"):
            with suppress(OSError):  # another worker has just removed it
                files = [file.stat() for file in folder.iterdir()]
                used = max(each.st_mtime for each in (folder.stat(), *files))
                if time.time() - used > self._settings.max_staged_seconds:
                    self.remove(folder.name.removeprefix(self._prefix))
                else:
                    sizes.append(sum(each.st_size for each in files))
        return sizes

    def close(self) -> None:
        for folder in list(self._own):
            folders.remove(folder)

    def _check_room(self) -> None:
        sizes, most, room = self.sweep(), self._settings.max_staged_files, self._settings.max_staged_bytes
        if len(sizes) > most or sum(sizes) > room:
            mend = either(", or raise KBQA_MAX_STAGED_FILES or KBQA_MAX_STAGED_BYTES.", ".")
            limits = f"Only {most:,} files of {room:,} bytes in all may wait to be loaded."
            raise HTTPException(413, f"{limits} Load or remove some first" + mend)

    def _folder(self, id: str) -> Path:
        return Path(tempfile.gettempdir(), self._prefix + id)


async def save(body: AsyncIterator[bytes], path: Path, check: Callable[[], None] = lambda: None) -> int:
    """`check` is called as the file grows. Gives its size."""
    waiting = bytearray()
    with path.open("wb") as file:

        def write() -> None:
            file.write(waiting)
            file.flush()
            waiting.clear()
            check()

        async for chunk in body:
            waiting += chunk
            if len(waiting) >= _WRITE_BYTES:
                await run_in_threadpool(write)
        await run_in_threadpool(write)
        if not file.tell():
            raise InputError(_EMPTY)
        return file.tell()


@contextmanager
def keeping_upload() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        logger.error("An upload could not be kept or started: %s", error)
        raise HTTPException(503, "The server could not keep the upload. Its log has the cause.") from error
