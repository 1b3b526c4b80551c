"""The routes that explore a graph."""

from typing import Annotated

from fastapi import APIRouter, Query

from kbqa import KnowledgeBase, exploring
from kbqa.exploring.results import (
    DEFAULT_RESULTS,
    MAX_RESULTS,
    Analogy,
    Connections,
    Description,
    Matches,
    Similar,
)
from kbqa.limits import MAX_QUESTION_LENGTH
from kbqa_api.server import captions
from kbqa_api.server.indexing.indexer import Indexer

Entity = Annotated[str, Query(min_length=1, description="A name or an id.")]
Limit = Annotated[int, Query(ge=1, le=MAX_RESULTS, description="The most results to give.")]


def routes(kb: KnowledgeBase, indexer: Indexer) -> APIRouter:
    router = APIRouter(prefix="/v1")
    router.include_router(captions.routes(kb))

    @router.get("/find")
    async def find(
        description: Annotated[str, Query(min_length=1, max_length=MAX_QUESTION_LENGTH)],
        limit: Limit = DEFAULT_RESULTS,
    ) -> Matches:
        """Find entities by what they are."""
        return await indexer.when_built(lambda: exploring.find(kb, description, limit))

    @router.get("/similar")
    async def similar(entity: Entity, limit: Limit = DEFAULT_RESULTS) -> Similar:
        """The entities whose facts are most like this one's."""
        return await indexer.when_built(lambda: exploring.similar(kb, entity, limit))

    @router.get("/analogy")
    async def analogy(a: Entity, b: Entity, c: Entity, limit: Limit = DEFAULT_RESULTS) -> Analogy:
        """`a` is to `b` as what is to `c`?"""
        return await indexer.when_built(lambda: exploring.analogy(kb, a, b, c, limit))

    @router.get("/connections")
    def connections(start: Entity, end: Entity, limit: Limit = DEFAULT_RESULTS) -> Connections:
        """The shortest chains of facts between two entities."""
        return exploring.connections(kb, start, end, limit)

    @router.get("/describe")
    def describe(entity: Entity) -> Description:
        """A short paragraph about an entity, with the triples behind it."""
        return exploring.describe(kb, entity)

    return router
