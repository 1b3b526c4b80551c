"""The routes that answer questions."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from kbqa.errors import InputError
from kbqa.limits import (
    DEFAULT_LIMIT,
    DEFAULT_MIN_CONFIDENCE,
    MAX_CONTEXT_LENGTH,
    MAX_LIMIT,
    MAX_OFFSET,
    MAX_QUESTION_LENGTH,
    MAX_TRIPLES,
)
from kbqa.reply import Reply
from kbqa_api.server import tabulating
from kbqa_api.server.bodies import json_response, read_json, takes_json
from kbqa_api.server.desk import Desk

Question = Annotated[
    str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH, examples=["Where was Beckham born?"])
]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="Skip this many answers.")]
_EXAMPLE_TREE = {"op": "Instances", "classes": ["http://example.org/Film"]}


class Bounds(BaseModel):
    # A misspelt option would otherwise be ignored without a word.
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT, description="The most answers to give.")
    timeout: float | None = Field(
        None, gt=0, examples=[None], description="Seconds for the request, up to the server's own limit."
    )
    triples_limit: int | None = Field(
        None, ge=0, le=MAX_TRIPLES, examples=[None], description="The most triples to give for each answer."
    )
    triples_offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Skip this many triples of each answer.")


class Options(Bounds):
    min_confidence: float = Field(DEFAULT_MIN_CONFIDENCE, ge=0, le=1, description="Decline below this.")
    context: str | None = Field(
        None, max_length=MAX_CONTEXT_LENGTH, examples=[None], description="An earlier reply's `context`."
    )


class QueryRequest(Bounds):
    tree: dict[str, Any] = Field(description="As /v1/query/schema describes it.", examples=[_EXAMPLE_TREE])
    now: date | None = Field(None, examples=[None], description="The day from which periods count.")
    offset: Offset = 0


class AskRequest(Options):
    question: Question
    offset: Offset = 0
    reading: str | None = Field(None, examples=[None], description="The id of an alternative to answer.")


class BatchRequest(Options):
    questions: list[Question]


class BatchReply(BaseModel):
    replies: list[Reply] = Field(description="One for each question, in order.")


def routes(desk: Desk, max_batch: int) -> APIRouter:
    router = APIRouter(prefix="/v1")
    router.include_router(tabulating.routes(desk))

    @router.post("/ask", response_model=Reply, openapi_extra=takes_json(AskRequest))
    async def ask(request: Request) -> Response:
        """Answer a question. Declining is an ordinary result: status 200, no answers, and a `reason`."""
        return await desk.ask(json_response, **vars(await read_json(request, AskRequest)))

    @router.get("/ask", response_model=Reply)
    async def ask_by_url(asked: Annotated[AskRequest, Query()]) -> Response:
        """The same as the POST route, for links."""
        return await desk.ask(json_response, **vars(asked))

    @router.post("/ask/batch", response_model=BatchReply, openapi_extra=takes_json(BatchRequest))
    async def ask_batch(request: Request) -> Response:
        """Answer several questions, within one time limit."""
        batch = await read_json(request, BatchRequest)
        if len(batch.questions) > max_batch:
            raise InputError(f"The batch has {len(batch.questions):,} questions. Send {max_batch} at most.")
        return await desk.ask_many(lambda replies: json_response(BatchReply(replies=replies)), **vars(batch))

    @router.post("/query", response_model=Reply, openapi_extra=takes_json(QueryRequest))
    async def query(request: Request) -> Response:
        """Run a query tree, such as the `tree` of an earlier reply."""
        return await desk.query(json_response, **vars(await read_json(request, QueryRequest)))

    return router
