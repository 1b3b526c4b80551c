"""The HTTP application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import RedirectResponse

from kbqa import KnowledgeBase
from kbqa_api.server import asking, browsing, health, problems


def create_app(kb: KnowledgeBase) -> FastAPI:
    """An ASGI application that answers from `kb`. The caller closes `kb`."""
    app = FastAPI(
        title="kbqa",
        summary="Ask a knowledge graph in English, and get answers with their supporting triples.",
        version=version("kbqa"),
        exception_handlers=problems.HANDLERS,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
    )
    app.include_router(asking.routes(kb))
    app.include_router(browsing.routes(kb))
    app.include_router(health.routes(kb))
    app.add_route("/", lambda _: RedirectResponse("docs"), include_in_schema=False)
    return app
