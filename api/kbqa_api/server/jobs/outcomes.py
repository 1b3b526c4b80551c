"""Fills a job's record from what the loader reports. No path on the server may get into it."""

from dataclasses import replace

from kbqa.messages import Message, Option, Parts, about, parts_of
from kbqa_api.server.jobs.orders import files_of
from kbqa_api.server.jobs.records import LINES_KEPT, FilePreview, JobPreview, Result, StoredJob
from kbqa_ingest.report import WOULD_BE_REFUSED, LoadReport, Preview, ReadReport, RejectedLine


class Outcome:
    def __init__(self, job: StoredJob) -> None:
        self._job, self._folder = job, f"{files_of(job.id)}/"

    def note_rejected(self, line: RejectedLine) -> None:
        job = self._job
        job.rejected += 1
        if len(job.rejected_lines) < LINES_KEPT:
            job.wording.causes.append(self._parts(about(line.cause, file=line.file)))
            job.rejected_lines.append(line.model_copy(update={"file": self._text(line.file)}))

    def note_result(self, report: LoadReport) -> None:
        self._job.result = Result.model_validate(report.model_dump() | {"notices": self._notices(report)})

    def note_preview(self, report: ReadReport) -> None:
        """That of a refused load is only as much as was read."""
        files = [
            FilePreview.model_validate(dict(each) | {"file": self._text(each.file)}) for each in report.files
        ]
        first_rows = [
            each.model_copy(update={"files": list(map(self._text, each.files))}) for each in report.first_rows
        ]
        preview = JobPreview(
            files=files, tables=report.tables, first_rows=first_rows, notices=self._notices(report)
        )
        if isinstance(report, Preview):
            preview.triples, preview.sample = report.statements, [line[:500] for line in report.sample]
        self._job.preview = preview

    def note_error(self, message: str) -> None:
        self._job.fail(Message(self._text(message), self._parts(message)))

    def _notices(self, report: ReadReport) -> list[str]:
        wording = self._job.wording
        for notice in report.notices:
            kept = wording.refusals if notice.startswith(WOULD_BE_REFUSED) else wording.notices
            kept.append(self._parts(notice))
        return list(map(self._text, report.notices))

    def _parts(self, message: str) -> Parts:
        return tuple(
            self._text(part) if isinstance(part, str) else self._option(part) for part in parts_of(message)
        )

    def _option(self, option: Option) -> Option:
        return replace(option, file=option.file and self._text(option.file))

    def _text(self, message: str) -> str:
        return message.replace(self._folder, "").encode(errors="replace").decode()
