"""The routes that help a front to show a result: what tells namesakes apart, and which numbers are keys."""

from collections import Counter

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from kbqa import KnowledgeBase
from kbqa.namesakes import abouts, described
from kbqa.tables import table_descriptions
from kbqa_api.server.bodies import json_response, read_json, takes_json

MAX_NAMESAKES = 200


class NamesakesRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[str] = Field(max_length=MAX_NAMESAKES, examples=[["http://example.org/Leytonstone"]])


class Namesakes(BaseModel):
    about: dict[str, str] = Field(
        description="By id. Unknown ids, and things with nothing to tell, are absent."
    )


class Identifiers(BaseModel):
    labels: list[str] = Field(description="The headers of the tables' keys and foreign keys.")


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter()

    @router.post("/namesakes", response_model=Namesakes, openapi_extra=takes_json(NamesakesRequest))
    async def namesakes(request: Request) -> Response:
        """A few words about each entity, with the facts in which those of one name differ."""
        asked = await read_json(request, NamesakesRequest)
        return json_response(await run_in_threadpool(_namesakes, kb, asked.ids))

    @router.get("/identifiers")
    def identifiers() -> Identifiers:
        """The columns whose numbers are no quantities."""
        with kb.store.snapshot() as graph:
            columns = [column for _, table in table_descriptions(graph) for column in table.columns]
        return Identifiers(labels=sorted({c.header for c in columns if c.kind in ("identifier", "link")}))

    return router


def _namesakes(kb: KnowledgeBase, ids: list[str]) -> Namesakes:
    with kb.store.snapshot() as graph:
        nodes = graph.nodes(graph.node_keys(ids).values())
        details = graph.details(nodes)
        # In a list, a type or description that namesakes share would only take room.
        captions = {key: (nodes[key].label.casefold(), described(own)) for key, own in details.items()}
        counts = Counter(captions.values())
        telling = {key: own for key, own in details.items() if counts[captions[key]] == 1}
        about = abouts(graph, nodes.values(), details=telling)
    return Namesakes(about={nodes[key].term.text: text for key, text in about.items() if text})
