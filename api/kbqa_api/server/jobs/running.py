"""Takes uploads, starts their processes and sees them to their end."""

import logging
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreError
from kbqa_api.server.jobs import folders
from kbqa_api.server.jobs.orders import TOO_LARGE, Order, Upload, file_of
from kbqa_api.server.jobs.records import JobRecords, Progress, StoredJob
from kbqa_api.server.logs import fields
from kbqa_api.server.settings import Settings
from kbqa_ingest.options import ReadOptions

_WRITE_BYTES = 2**20
_PATIENCE_SECONDS = 5
_POLL_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Jobs:
    def __init__(self, kb: KnowledgeBase, settings: Settings) -> None:
        self.records = JobRecords(kb)
        self._location = kb.location
        self._settings = settings
        self._is_receiving = False
        self._processes: list[_Process] = []

    async def start(self, upload: Upload, body: AsyncIterator[bytes]) -> StoredJob:
        """Whatever can refuse the job does so before the body is read."""
        ReadOptions(**upload.read_options())
        if self._is_receiving:
            raise HTTPException(409, "Another upload is coming in. Try again when its job has finished.")
        self._is_receiving = True
        try:
            await run_in_threadpool(self.records.refuse_if_busy)
            await run_in_threadpool(folders.remove_leftovers)
            process = await self._receive_and_launch(upload, body)
        except OSError as error:
            logger.error("An upload could not be kept or started: %s", error)
            raise HTTPException(
                503, "The server could not keep the upload. Its log has the cause."
            ) from error
        finally:
            self._is_receiving = False
        return await run_in_threadpool(process.first_state)

    def cancel(self, id: str) -> StoredJob:
        """Waits a little for the outcome, since the job may be in its last step."""
        job, deadline = self.records.get(id), time.monotonic() + _PATIENCE_SECONDS
        if job.status == "running":
            self.records.ask_to_stop(id, "cancelled")
        while job.status == "running" and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            job = self.records.get(id)
        if job.status in ("succeeded", "failed"):
            raise HTTPException(409, f"The job has already {job.status}, so it cannot be cancelled.")
        return job

    def close(self) -> None:
        for process in self._processes:
            process.stop()

    async def _receive_and_launch(self, upload: Upload, body: AsyncIterator[bytes]) -> "_Process":
        id = secrets.token_hex(8)
        folder = folders.JobFolder(id)
        try:
            size = await _save(body, file_of(id, upload.filename))
            job = StoredJob(
                id=id, filename=upload.filename, mode=upload.mode, progress=Progress(bytes_total=size)
            )
            order = Order(
                location=self._location,
                job=job,
                upload=upload,
                max_unpacked_bytes=self._settings.max_unpacked_bytes,
                max_unpack_ratio=self._settings.max_unpack_ratio,
            )
            process = await run_in_threadpool(_Process, order, folder, self.records)
        except BaseException:
            folder.close()
            raise
        self._processes = [*filter(_Process.is_running, self._processes), process]
        return process


async def _save(body: AsyncIterator[bytes], path: Path) -> int:
    path.parent.mkdir()
    waiting = bytearray()
    with path.open("wb") as file:
        async for chunk in body:
            waiting += chunk
            if len(waiting) >= _WRITE_BYTES:
                await run_in_threadpool(file.write, waiting)
                waiting.clear()
        file.write(waiting)
        if not file.tell():
            raise InputError("The body is empty. Send the file's bytes, as with curl --data-binary @FILE.")
        return file.tell()


class _Process:
    def __init__(self, order: Order, folder: folders.JobFolder, records: JobRecords) -> None:
        self._order, self._folder, self._records = order, folder, records
        self._verdict = b""
        self._has_verdict = threading.Event()
        records.save(order.job)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "kbqa_api.server.jobs.loader"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[folder.lock],
            process_group=0,  # Ctrl-C is for the server, which then stops the job in good order
        )
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def first_state(self) -> StoredJob:
        """If the size check outlasts this wait, its refusal fails the job instead of the request."""
        self._has_verdict.wait(_PATIENCE_SECONDS)
        if self._verdict == TOO_LARGE:
            self._watcher.join()
            raise HTTPException(413, self._order.too_large())
        return self._records.get(self._order.job.id)

    def is_running(self) -> bool:
        return self._watcher.is_alive()

    def stop(self) -> None:
        self._child.terminate()
        self._watcher.join(_PATIENCE_SECONDS)
        self._child.kill()
        self._watcher.join(_PATIENCE_SECONDS)

    def _watch(self) -> None:
        job, child = self._order.job, self._child
        logger.info("job", extra=fields(job=job.id, status=job.status, mode=job.mode))
        with suppress(BrokenPipeError), child:
            assert child.stdin and child.stdout
            child.stdin.write(self._order.model_dump_json().encode() + b"\n")
            child.stdin.flush()
            self._verdict = child.stdout.readline()
            self._has_verdict.set()
            child.wait()
        self._has_verdict.set()
        try:
            job = self._records.settle(job)
            logger.info("job", extra=fields(job=job.id, status=job.status, exit_status=child.returncode))
            self._records.forget_old()
        except StoreError as error:
            logger.error("%s", error, extra=fields(job=job.id))
        finally:
            self._folder.close()
