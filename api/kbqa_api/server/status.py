"""The route that tells any reader what the server is working on."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from kbqa_api.server.indexing.indexer import Indexer
from kbqa_api.server.jobs.records import JobRecords, Mode, Progress, Status
from kbqa_api.server.settings import Settings


class JobSummary(BaseModel):
    """Without the names and the content of its files, which need the write token."""

    id: str
    mode: Mode
    status: Status
    progress: Progress


class ServerStatus(BaseModel):
    writable: bool = Field(description="Whether the server has a write token.")
    job: JobSummary | None = Field(description="The one that is running, else the latest.")
    building: bool = Field(description="Whether the index or the embedding is being built.")


def routes(jobs: JobRecords, indexer: Indexer, settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/status")
    def status() -> ServerStatus:
        """What is being loaded or built. It needs no graph."""
        job = min(jobs.all(), key=lambda job: job.status != "running", default=None)
        return ServerStatus(
            writable=settings.write_token is not None,
            job=JobSummary.model_validate(job, from_attributes=True) if job else None,
            building=indexer.is_building(),
        )

    return router
