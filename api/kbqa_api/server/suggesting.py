"""The routes that suggest and complete questions."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query

from kbqa import KnowledgeBase
from kbqa.completing import Completions, complete
from kbqa.completing.results import DEFAULT_COMPLETIONS, MAX_COMPLETIONS
from kbqa.limits import MAX_QUESTION_LENGTH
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

    @router.get("/completions")
    def complete_question(
        q: Annotated[str, Query(max_length=MAX_QUESTION_LENGTH, examples=["Where was Beck"])],
        limit: Annotated[int, Query(ge=1, le=MAX_COMPLETIONS)] = DEFAULT_COMPLETIONS,
    ) -> Completions:
        """Names, and whole questions that this graph answers, that go on from what was typed."""
        return complete(kb, q, limit)

    return router
