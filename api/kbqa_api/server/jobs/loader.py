"""The process of one job. Apart from the server, a load takes neither its GIL nor its memory."""

import logging
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import kbqa_ingest
from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreBusy, StoreError
from kbqa.messages import message_of
from kbqa_api.collector import collect_seldom
from kbqa_api.server.jobs import folders
from kbqa_api.server.jobs.orders import ACCEPTED, TOO_LARGE, Order, files_of
from kbqa_api.server.jobs.outcomes import Outcome
from kbqa_api.server.jobs.records import ALL_OR_NONE, UNCHANGED, JobRecords, Stop
from kbqa_api.server.logs import fields, start_logging
from kbqa_api.server.settings import Settings
from kbqa_ingest.options import WithOptions
from kbqa_ingest.report import LoadReport, Refused
from kbqa_ingest.sources import is_part_of_database
from kbqa_ingest.unpacking import unpacks_beyond

_REPORT_SECONDS = 0.5
_NICENESS = 5

_Report = TypeVar("_Report")

logger = logging.getLogger("kbqa_api.server.jobs.loader")  # `__name__` is "__main__" here


class Loader:
    """The main thread loads. A second reports and looks for a cancel, and a third watches the server."""

    def __init__(self, kb: KnowledgeBase, order: Order) -> None:
        self._kb, self._order, self._job = kb, order, order.job
        self._records = JobRecords(kb)
        self._outcome = Outcome(order.job)
        self._files = {files_of(order.job.id) / name: options for name, options in order.files.items()}
        self._stopped_as: Stop | None = None
        self._may_interrupt = False
        self._is_committing = False
        self._has_ended = threading.Event()

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        threading.Thread(target=self._watch_server, daemon=True).start()
        reporter = threading.Thread(target=self._keep_reporting, daemon=True)
        reporter.start()
        try:
            self._interruptible_load()
            self._succeed()
        except BaseException as error:
            self._fail(error)
        self._has_ended.set()
        reporter.join()
        self._records.save(self._job)

    def _interruptible_load(self) -> None:
        try:
            self._may_interrupt = True
            self._check_size()
            self._heed_stop()
            os.nice(_NICENESS)  # questions come first when the cores are all in use
            if self._job.dry_run:
                self._outcome.note_preview(self._call(kbqa_ingest.preview, kb=self._kb))
            else:
                self._job.progress.stage = "waiting"
                self._outcome.note_result(self._load_when_free())
        finally:
            self._may_interrupt = False

    def _check_size(self) -> None:
        order = self._order
        is_too_large = unpacks_beyond(self._files, order.max_unpacked_bytes, order.max_unpack_ratio)
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), TOO_LARGE if is_too_large else ACCEPTED)
        if is_too_large:
            raise InputError(order.too_large())

    def _load_when_free(self) -> LoadReport:
        while self._stopped_as is None:
            try:
                return self._call(partial(kbqa_ingest.load, self._kb), before_commit=self._commit)
            except StoreBusy:
                if self._job.edition is not None:  # it had the lock, and lost it
                    raise
        raise KeyboardInterrupt

    def _call(self, read: Callable[..., _Report], **arguments: object) -> _Report:
        return read(
            *(WithOptions(file, own) for file, own in self._files.items() if not is_part_of_database(file)),
            **{mode: self._job.mode == mode for mode in ("replace", "refresh", "append")},
            force=self._order.force,
            progress=self._note_progress,
            on_reject=self._outcome.note_rejected,
            **self._order.options,
            **arguments,
        )

    def _commit(self) -> None:
        """A stop that was asked for before this moment holds, and a later one is too late."""
        self._may_interrupt = False
        self._heed_stop()
        self._is_committing = True

    def _heed_stop(self) -> None:
        self._stopped_as = self._stopped_as or self._records.must_stop(self._job.id)
        if self._stopped_as:
            self._may_interrupt = False
            raise KeyboardInterrupt

    def _note_progress(self, bytes_read: int, bytes_total: int, triples: int) -> None:
        if self._stopped_as:  # a parser may have swallowed the signal's exception
            raise KeyboardInterrupt
        progress = self._job.progress
        progress.bytes_read, progress.triples = min(bytes_read, progress.bytes_total), triples
        progress.stage = "reading" if bytes_read < bytes_total else "indexing"
        if self._job.edition is None and not self._job.dry_run:
            self._job.edition = self._records.edition()
            self._records.save(self._job)

    def _succeed(self) -> None:
        job = self._job
        job.progress.stage, job.progress.bytes_read = "done", job.progress.bytes_total
        job.status = "succeeded"

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, Refused):
            self._outcome.note_preview(error.report)
        if self._is_committing:
            self._outcome.note_error(self._explain(error) + f" {ALL_OR_NONE}")
        elif self._stopped_as == "cancelled":
            self._job.status = "cancelled"
        elif self._stopped_as:
            self._outcome.note_error(f"The server stopped, or lost touch with the job. {UNCHANGED}")
        else:
            self._outcome.note_error(self._explain(error))

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, InputError):
            return message_of(error)
        if isinstance(error, StoreError):
            logger.error("%s", error, extra=fields(job=self._job.id))
            return "The knowledge base could not be written. The server's log has the cause."
        logger.error("The job failed.", exc_info=error, extra=fields(job=self._job.id))
        return "kbqa failed on this upload. The server's log has the cause."

    def _keep_reporting(self) -> None:
        while not self._has_ended.wait(_REPORT_SECONDS):
            with suppress(StoreError):  # the load itself meets a lasting fault, and explains it
                if self._stopped_as is None and (status := self._records.must_stop(self._job.id)):
                    self._stop(status)
                self._records.save(self._job)

    def _watch_server(self) -> None:
        """The pipe closes when the server stops, and also when it is killed."""
        os.read(sys.stdin.fileno(), 1)
        self._stop("failed")

    def _stop(self, status: Stop) -> None:
        self._stopped_as = self._stopped_as or status
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _on_signal(self, *_: object) -> None:
        """Only once, so that the store's own cleaning up is not interrupted in turn."""
        self._stopped_as = self._stopped_as or "failed"
        if self._may_interrupt:
            self._may_interrupt = False
            raise KeyboardInterrupt


def main() -> None:
    collect_seldom()
    start_logging(Settings())
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    folder = folders.folder_of(order.job.id)
    try:
        with KnowledgeBase(order.location) as kb:
            loader = Loader(kb, order)
            tempfile.tempdir = str(folder)  # whatever the readers leave goes with the folder
            loader.run()
    except StoreError as error:
        logger.error("%s", error, extra=fields(job=order.job.id))
    else:
        folders.remove(folder)


if __name__ == "__main__":
    main()
