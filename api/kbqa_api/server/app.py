"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from kbqa import KnowledgeBase
from kbqa.warming import kept_warm
from kbqa_api.server import (
    asking,
    browsing,
    editing,
    exploring,
    gerbil,
    health,
    monitoring,
    page,
    problems,
    status,
    suggesting,
    teaching,
)
from kbqa_api.server.access import Need, need_of
from kbqa_api.server.desk import Desk
from kbqa_api.server.gate import Gate
from kbqa_api.server.indexing.indexer import Indexer
from kbqa_api.server.jobs import routes as job_routes
from kbqa_api.server.jobs.running import Jobs
from kbqa_api.server.settings import Settings

_SECURITY: dict[Need, list[dict[str, list[str]]]] = {
    Need.NOTHING: [],
    Need.READ: [{}, {"token": []}],
    Need.WRITE: [{"token": []}],
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The gate checks tokens, not the routes, so FastAPI does not know of them."""
        spec = super().openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in spec["paths"].items():
            for operation in operations.values():
                operation["security"] = _SECURITY[need_of(path)]
        return spec


def create_app(kb: KnowledgeBase, settings: Settings | None = None) -> FastAPI:
    """An ASGI application that answers from `kb`, by default with the environment's settings.

    The caller closes `kb`.
    """
    settings = settings or Settings.from_environment()
    metrics = monitoring.Metrics()
    desk, jobs = Desk(kb, settings, metrics), Jobs(kb, settings)
    indexer = Indexer(kb, settings.auto_index)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with kept_warm(kb, settings.warm_relations), indexer.running():
            yield
        await run_in_threadpool(jobs.close)

    app = _App(
        title="kbqa",
        summary="Ask a knowledge graph in English, and get answers with their supporting triples.",
        version=version("kbqa"),
        exception_handlers=problems.HANDLERS,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        # Both pages would load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Its traces hold URLs, and so questions.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for router in (
        asking.routes(desk, settings.max_batch),
        gerbil.routes(desk),
        browsing.routes(kb),
        exploring.routes(kb, indexer),
        suggesting.routes(kb),
        job_routes.routes(jobs),
        status.routes(jobs.records, indexer, settings),
        editing.routes(kb, settings.max_triples),
        teaching.routes(kb),
        health.routes(kb, desk.pool),
        monitoring.routes(kb, metrics),
        page.routes(),
    ):
        app.include_router(router)
    app.add_middleware(Gate, settings=settings)
    app.add_middleware(monitoring.Observer, metrics=metrics)
    return app
