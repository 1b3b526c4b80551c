"""A job's temporary folder. Its lock tells whether the job's processes still run on this machine."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_PREFIX = "kbqa-job-"
_YOUNG_SECONDS = 60


def folder_of(id: str) -> Path:
    return Path(tempfile.gettempdir(), _PREFIX + id)


class JobFolder:
    """The system frees the lock when the last process that holds it ends, however it ends."""

    def __init__(self, id: str) -> None:
        import fcntl  # a server that only reads runs on systems that lack it

        self.path = folder_of(id)
        self.path.mkdir(mode=0o700)
        self.lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self.lock, fcntl.LOCK_EX)

    def close(self) -> None:
        remove(self.path)
        os.close(self.lock)


def is_held(folder: Path) -> bool | None:
    """None if the folder is not here, as for a job of another machine."""
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def remove_leftovers() -> None:
    """Those of uploads that a crash cut off. A young folder may be about to get its lock."""
    for folder in Path(tempfile.gettempdir()).glob(_PREFIX + "[0-9a-f]" * 16):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _YOUNG_SECONDS and is_held(folder) is False:
                remove(folder)
