"""The route that suggests questions."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query

from kbqa import KnowledgeBase
from kbqa.suggesting import Suggestions, suggest
from kbqa.suggesting.results import DEFAULT_COUNT

_MAX_COUNT = 50


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @lru_cache(maxsize=_MAX_COUNT)
    def cached(_version: str, count: int) -> Suggestions:
        return suggest(kb, count)

    @router.get("/suggestions")
    def suggest_questions(count: Annotated[int, Query(ge=1, le=_MAX_COUNT)] = DEFAULT_COUNT) -> Suggestions:
        """Questions that this graph answers, each with the fact that it was written from."""
        with kb.store.snapshot() as graph:
            version = graph.version
        return cached(version, count)

    return router
