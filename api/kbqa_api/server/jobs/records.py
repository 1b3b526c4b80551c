"""The state of jobs. It is kept in the store, so that any worker or replica can report and cancel one."""

from datetime import UTC, datetime, timedelta
from typing import Literal, cast, get_args

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.errors import StoreError, StoreUnavailable
from kbqa.messages import Parts, either, parts_of
from kbqa_api.server.jobs import folders
from kbqa_api.server.problems import overloaded
from kbqa_ingest.report import FirstRows, LoadedTable, RejectedLine

JOBS_KEPT = 50
PREVIEWS_KEPT = 5
PREVIEWS_AT_ONCE = 2
LINES_KEPT = 100
SILENCE = timedelta(seconds=20)
"""A job of another machine counts as cut off when it has not reported for this long."""
UNCHANGED = "The graph is as it was. Upload it again."
ALL_OR_NONE = "The graph holds all of this upload, or none of it."
_PREFIX = "jobs-v1/"
_PREVIEW_PREFIX = "previews-v1/"
_CANCEL = "/cancel"

Status = Literal["running", "succeeded", "failed", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
Stop = Literal["failed", "cancelled"]
Mode = Literal["add", "replace", "refresh", "append"]


def now() -> datetime:
    return datetime.now(UTC)


class Progress(BaseModel):
    stage: Literal["checking", "waiting", "reading", "indexing", "done"] = "checking"
    bytes_read: int = 0
    bytes_total: int
    triples: int = Field(default=0, description="Read so far, repeats included.")


class TableResult(BaseModel):
    table: str
    rows: int
    new: int
    updated: int
    deleted: int


class Result(BaseModel):
    triples: int = Field(description="Distinct triples in the upload.")
    added: int
    removed: int = Field(default=0, description="Triples of the rows that were updated or deleted.")
    total: int = Field(description="Triples in the graph afterwards.")
    filtered: int
    seconds: float
    notices: list[str]
    tables: list[TableResult] = []


class FilePreview(BaseModel):
    file: str
    format: str
    sheets: list[str] = Field(description="All those of a workbook, or the tables of a database.")
    skipped_sheets: list[str] = Field(description="Those that are left out unless they are asked for.")


class JobPreview(BaseModel):
    files: list[FilePreview]
    tables: list[LoadedTable]
    first_rows: list[FirstRows]
    notices: list[str]
    triples: int = Field(default=0, description="Repeats included.")
    sample: list[str] = Field(default=[], description="The first of them, as N-Triples.")


class Wording(BaseModel):
    """The job's messages for a front that has fields and no flags: each is a list of texts and options."""

    error: Parts | None = None
    refusals: list[Parts] = Field(default=[], description="Why the load of a dry run would be refused.")
    notices: list[Parts] = []
    causes: list[Parts] = Field(default=[], description="One for each of the rejected lines.")


class Job(BaseModel):
    id: str
    filename: str = Field(description="Those of several files are joined by commas.")
    mode: Mode
    dry_run: bool = False
    status: Status = "running"
    progress: Progress
    rejected: int = Field(default=0, description="Lines that were left out.")
    rejected_lines: list[RejectedLine] = Field(default=[], description=f"The first {LINES_KEPT} of them.")
    result: Result | None = None
    error: str | None = Field(default=None, description="Why the job failed.")
    preview: JobPreview | None = Field(default=None, description="Of a dry run, also one that failed.")
    wording: Wording = Field(default_factory=Wording)
    created: datetime = Field(default_factory=now)
    updated: datetime = Field(default_factory=now)


class StoredJob(Job):
    edition: str | None = None
    """The graph's edition when the job became the writer, or "" for no graph."""

    def fail(self, message: str) -> None:
        self.status, self.error, self.wording.error = "failed", str(message), parts_of(message)


class JobRecords:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def save(self, job: StoredJob) -> None:
        job.updated = now()
        self._kb.store.save_record(_prefix(job.dry_run) + job.id, job.model_dump_json())

    def all(self, dry_run: bool = False) -> list[StoredJob]:
        """The newest first."""
        jobs = [self._checked(job) for job in self._read(_prefix(dry_run))]
        return sorted(jobs, key=lambda job: job.created, reverse=True)

    def find(self, id: str) -> StoredJob | None:
        jobs = (job for dry_run in (False, True) for job in self._read(_prefix(dry_run) + id) if job.id == id)
        return next(map(self._checked, jobs), None)

    def get(self, id: str) -> StoredJob:
        if job := self.find(id):
            return job
        mend = either(f" /v1/jobs lists the last {JOBS_KEPT}.", "")
        raise HTTPException(404, "There is no such job." + mend)

    def running(self, dry_run: bool = False) -> list[StoredJob]:
        return [job for job in self.all(dry_run) if job.status == "running"]

    def refuse_if_busy(self, dry_run: bool = False) -> None:
        """A dry run writes nothing, so it neither waits for a load nor holds one up."""
        running = self.running(dry_run)
        if dry_run and len(running) >= PREVIEWS_AT_ONCE:
            raise overloaded()
        if running and not dry_run:
            cause = either(f"Job {running[0].id} is loading.", "Another load is running.")
            raise HTTPException(409, cause + " Wait for it to finish, or cancel it.")

    def ask_to_stop(self, id: str, status: Stop) -> None:
        """A record of its own, which no report of progress can overwrite."""
        self._kb.store.save_record(_PREFIX + id + _CANCEL, status)

    def must_stop(self, id: str) -> Stop | None:
        """The status that the job has been asked to end with."""
        name = _PREFIX + id + _CANCEL
        return cast(Stop | None, self._kb.store.records(name).get(name))

    def forget_old(self) -> None:
        for job in (*self.all()[JOBS_KEPT:], *self.all(dry_run=True)[PREVIEWS_KEPT:]):
            if job.status != "running":
                for name in (_PREFIX + job.id + _CANCEL, _prefix(job.dry_run) + job.id):
                    self._kb.store.save_record(name, None)

    def edition(self) -> str:
        try:
            with self._kb.store.snapshot() as graph:
                return graph.edition
        except StoreUnavailable:
            raise
        except StoreError:
            return ""

    def graph_has_changed(self, job: StoredJob) -> bool:
        return job.edition is not None and self.edition() not in (job.edition, "")

    def settle(self, job: StoredJob) -> StoredJob:
        """The last state of a job whose process is gone. It is read again, since it may just have ended."""
        job = next(iter(self._read(_prefix(job.dry_run) + job.id)), job)
        if job.status == "running":
            outcome = ALL_OR_NONE if self.graph_has_changed(job) else UNCHANGED
            job.fail(f"The job was cut off by a restart or a crash. {outcome}")
            self.ask_to_stop(job.id, "failed")  # in case it was only out of reach
            self.save(job)
        return job

    def _checked(self, job: StoredJob) -> StoredJob:
        if job.status != "running":
            return job
        folder = folders.folder_of(job.id)
        is_held = folders.is_held(folder)
        if is_held or (is_held is None and now() - job.updated < SILENCE):
            return job
        job = self.settle(job)
        folders.remove(folder)
        return job

    def _read(self, prefix: str) -> list[StoredJob]:
        records = self._kb.store.records(prefix).items()
        return [StoredJob.model_validate_json(text) for name, text in records if not name.endswith(_CANCEL)]


def _prefix(dry_run: bool) -> str:
    return _PREVIEW_PREFIX if dry_run else _PREFIX
