"""The routes that look around the graph."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from kbqa import KnowledgeBase, browsing
from kbqa.limits import MAX_OFFSET
from kbqa.schema import Schema, schema_of
from kbqa.tables import DEFAULT_SCHEMA_ITEMS, MAX_SCHEMA_ITEMS
from kbqa.tree_json.grammar import json_schema


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/entities")
    def search_entities(
        q: Annotated[str, Query(min_length=1, examples=["Beckham"])],
        limit: Annotated[int, Query(ge=1, le=browsing.MAX_ENTITIES)] = browsing.DEFAULT_ENTITIES,
    ) -> browsing.EntitySearch:
        """Find entities by a name that is exact, partial, unfinished or mistyped, or by id."""
        return browsing.search_entities(kb, q, limit)

    @router.get("/entity")
    def entity_facts(
        id: Annotated[str, Query(min_length=1, examples=["http://example.org/Leytonstone"])],
        limit: Annotated[int, Query(ge=1, le=browsing.MAX_FACTS)] = browsing.DEFAULT_FACTS,
        offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
        relation: Annotated[
            str | None, Query(min_length=1, description="Only this relation, by its id or its label.")
        ] = None,
    ) -> browsing.EntityFacts:
        """One page of an entity's facts, in both directions."""
        return browsing.entity_facts(kb, id, limit, offset, relation)

    @router.get("/stats")
    def statistics() -> browsing.Statistics:
        """The size of the graph, and its commonest relations."""
        return browsing.statistics(kb)

    @router.get("/schema")
    def schema(limit: Annotated[int, Query(ge=1, le=MAX_SCHEMA_ITEMS)] = DEFAULT_SCHEMA_ITEMS) -> Schema:
        """The graph's types and relations, and how its tables lie in it."""
        return schema_of(kb, limit)

    @router.get("/query/schema")
    def tree_schema() -> dict[str, Any]:
        """The JSON Schema of a query tree."""
        return json_schema()

    return router
