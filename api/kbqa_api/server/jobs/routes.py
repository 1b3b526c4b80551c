"""The routes of jobs."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from kbqa_api.server.bodies import takes
from kbqa_api.server.gate import UPLOAD_PATH
from kbqa_api.server.jobs.orders import Upload
from kbqa_api.server.jobs.records import Job
from kbqa_api.server.jobs.running import Jobs

JobId = Annotated[str, Path(max_length=64)]
_FILE = takes("application/octet-stream", {"type": "string", "format": "binary"})


class JobList(BaseModel):
    jobs: list[Job] = Field(description="The newest first.")


def routes(jobs: Jobs) -> APIRouter:
    router = APIRouter(prefix=UPLOAD_PATH)

    @router.post("", status_code=202, openapi_extra=_FILE)
    async def start_job(upload: Annotated[Upload, Query()], request: Request, response: Response) -> Job:
        """Load the body, which is a file in any format that `kbqa load` reads, in the background."""
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise HTTPException(415, "Send the file itself as the body, as with curl --data-binary @FILE.")
        job = await jobs.start(upload, request.stream())
        response.headers["Location"] = f"{request.url.path}/{job.id}"
        return job

    @router.get("")
    def list_jobs() -> JobList:
        """The running job and the latest finished ones."""
        return JobList(jobs=list(jobs.records.all()))

    @router.get("/{id}")
    def read_job(id: JobId) -> Job:
        """A job's status, progress and rejected lines."""
        return jobs.records.get(id)

    @router.delete("/{id}")
    def cancel_job(id: JobId) -> Job:
        """Stop a job, and leave the graph as it was."""
        return jobs.cancel(id)

    return router
