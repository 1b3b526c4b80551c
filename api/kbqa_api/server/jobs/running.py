"""Takes uploads, starts their processes and sees them to their end."""

import logging
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreError
from kbqa_api.server.jobs import folders
from kbqa_api.server.jobs.orders import TOO_LARGE, LoadOptions, Order, StagedLoad, Upload, files_of
from kbqa_api.server.jobs.records import JobRecords, Progress, StoredJob
from kbqa_api.server.jobs.staging import Staging, keeping_upload, save
from kbqa_api.server.logs import fields
from kbqa_api.server.settings import Settings
from kbqa_ingest.options import ReadOptions

_PATIENCE_SECONDS = 5
_POLL_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Jobs:
    def __init__(self, kb: KnowledgeBase, settings: Settings) -> None:
        self.records = JobRecords(kb)
        self.staging = Staging(kb.location, settings)
        self._location = kb.location
        self._settings = settings
        self._is_receiving = False
        self._launching = threading.Lock()
        self._processes: list[_Process] = []

    async def start(self, upload: Upload, body: AsyncIterator[bytes]) -> StoredJob:
        """Whatever can refuse the job does so before the body is read."""
        ReadOptions(**upload.read_options())
        if self._is_receiving:
            raise HTTPException(409, "Another upload is coming in. Try again when its job has finished.")
        self._is_receiving, id = True, secrets.token_hex(8)
        try:
            await run_in_threadpool(self._make_way, dry_run=False)
            with _new_folder(id) as folder:
                await save(body, files_of(id) / upload.filename)
                process = await run_in_threadpool(self._launch, id, folder, upload, {upload.filename: {}})
        finally:
            self._is_receiving = False
        return await run_in_threadpool(process.first_state)

    def start_staged(self, id: str, load: StagedLoad) -> StoredJob:
        """The client names the job, so it can repeat the request, or cancel it, before any reply."""
        for file in load.files:
            ReadOptions(**load.read_options() | file.read_options())
        with self._launching:
            if job := self.records.find(id):
                return job
            self._make_way(load.dry_run)
            with _new_folder(id) as folder:
                files = {self._link(file.id, id): file.read_options() for file in load.files}
                self._launch(id, folder, load, files, load.dry_run)
        return self.records.get(id)

    def cancel(self, id: str, may_be_unknown: bool = False) -> StoredJob:
        """Waits a little for the outcome, since the job may be in its last step."""
        if may_be_unknown:
            self._forestall(id)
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
        self.staging.close()

    def _forestall(self, id: str) -> None:
        """In this order: a job that another worker is just starting is either found, or sees the stop."""
        self.records.ask_to_stop(id, "cancelled")
        if self.records.find(id) is None:
            progress = Progress(bytes_total=0)
            self.records.save(
                StoredJob(id=id, filename="", mode="add", status="cancelled", progress=progress)
            )
            self.records.forget_old()

    def _make_way(self, dry_run: bool) -> None:
        self.records.refuse_if_busy(dry_run)
        folders.remove_leftovers()

    def _link(self, staged: str, id: str) -> str:
        """The job keeps the file, even if the staged one is removed. Gives its name."""
        file = self.staging.path(staged)
        try:
            (files_of(id) / file.name).hardlink_to(file)
        except FileExistsError:
            raise InputError(f"Two of the files are called {file.name}. Rename one.") from None
        return file.name

    def _launch(
        self,
        id: str,
        folder: folders.JobFolder,
        options: LoadOptions,
        files: dict[str, dict[str, Any]],
        dry_run: bool = False,
    ) -> "_Process":
        progress = Progress(bytes_total=sum((files_of(id) / name).stat().st_size for name in files))
        order = Order(
            location=self._location,
            job=StoredJob(
                id=id, filename=", ".join(files), mode=options.mode, dry_run=dry_run, progress=progress
            ),
            files=files,
            options=options.read_options(),
            force=options.force,
            max_unpacked_bytes=self._settings.max_unpacked_bytes,
            max_unpack_ratio=self._settings.max_unpack_ratio,
        )
        process = _Process(order, folder, self.records)
        self._processes = [*filter(_Process.is_running, self._processes), process]
        return process


@contextmanager
def _new_folder(id: str) -> Iterator[folders.JobFolder]:
    """Unless something is raised, the job's process has taken it over."""
    with keeping_upload():
        folder = folders.JobFolder(id)
        try:
            files_of(id).mkdir()
            yield folder
        except BaseException:
            folder.close()
            raise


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
