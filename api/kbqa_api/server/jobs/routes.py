"""The routes of jobs."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, FastAPI, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from kbqa.messages import either
from kbqa_api.server.bodies import read_json, takes, takes_json
from kbqa_api.server.gate import JOBS_PATH
from kbqa_api.server.jobs.orders import ID_PATTERN, FileName, StagedLoad, Upload
from kbqa_api.server.jobs.records import Job
from kbqa_api.server.jobs.running import Jobs
from kbqa_api.server.jobs.staging import StagedFile, Staging

JobId = Annotated[str, Path(max_length=64)]
HexId = Annotated[str, Path(pattern=ID_PATTERN, description="16 hexadecimal digits.")]
_FILE = takes("application/octet-stream", {"type": "string", "format": "binary"})
_SWEEP_SECONDS = 60


class JobList(BaseModel):
    jobs: list[Job] = Field(description="The newest first.")


def routes(jobs: Jobs) -> APIRouter:
    router = APIRouter(prefix=JOBS_PATH)
    router.include_router(_staging_routes(jobs.staging))

    @router.post("", status_code=202, openapi_extra=_FILE)
    async def start_job(upload: Annotated[Upload, Query()], request: Request, response: Response) -> Job:
        """Load the body, which is a file in any format that `kbqa load` reads, in the background."""
        job = await jobs.start(upload, _file_in(request))
        response.headers["Location"] = f"{request.url.path}/{job.id}"
        return job

    @router.put("/{id}", status_code=202, openapi_extra=takes_json(StagedLoad))
    async def start_staged_job(id: HexId, request: Request) -> Job:
        """Load staged files together, or preview that. If the job exists already, it is only given again."""
        return await run_in_threadpool(jobs.start_staged, id, await read_json(request, StagedLoad))

    @router.get("")
    def list_jobs() -> JobList:
        """The running job and the latest finished ones."""
        return JobList(jobs=list(jobs.records.all()))

    @router.get("/{id}")
    def read_job(id: JobId) -> Job:
        """A job's status, progress and rejected lines."""
        return jobs.records.get(id)

    @router.delete("/{id}")
    def cancel_job(
        id: JobId,
        early: Annotated[
            bool, Query(description="If there is no such job yet, see that none starts.")
        ] = False,
    ) -> Job:
        """Stop a job, and leave the graph as it was."""
        return jobs.cancel(id, early and re.fullmatch(ID_PATTERN, id) is not None)

    return router


def _staging_routes(staging: Staging) -> APIRouter:
    async def keep_sweeping() -> None:
        while True:
            await asyncio.to_thread(staging.sweep)
            await asyncio.sleep(_SWEEP_SECONDS)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(keep_sweeping())
        yield
        sweeping.cancel()

    router = APIRouter(prefix="/files", lifespan=lifespan)

    @router.post("", status_code=201, openapi_extra=_FILE)
    async def stage_file(filename: Annotated[FileName, Query()], request: Request) -> StagedFile:
        """Keep the body for a while, for jobs that name it."""
        return await staging.add(filename, _file_in(request))

    @router.delete("/{id}", status_code=204)
    def remove_staged_file(id: HexId) -> None:
        """A job that has started keeps its files."""
        staging.remove(id)

    return router


def _file_in(request: Request) -> AsyncIterator[bytes]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        mend = either(", as with curl --data-binary @FILE.", ".")
        raise HTTPException(415, "Send the file itself as the body" + mend)
    return request.stream()
