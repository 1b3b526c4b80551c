"""The routes that answer questions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from kbqa import KnowledgeBase
from kbqa.limits import DEFAULT_LIMIT, DEFAULT_MIN_CONFIDENCE, MAX_LIMIT, MAX_OFFSET, MAX_QUESTION_LENGTH
from kbqa.reply import Reply
from kbqa_api.server.bodies import json_response, read_json, takes_json

MAX_BATCH = 100

Question = Annotated[
    str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH, examples=["Where was Beckham born?"])
]


class Options(BaseModel):
    # A misspelt option would otherwise be ignored without a word.
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    min_confidence: float = Field(DEFAULT_MIN_CONFIDENCE, ge=0, le=1, description="Decline below this.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT, description="The most answers to give.")


class AskRequest(Options):
    question: Question
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Skip this many answers.")
    reading: str | None = Field(None, examples=[None], description="The id of an alternative to answer.")


class BatchRequest(Options):
    questions: list[Question] = Field(max_length=MAX_BATCH)


class BatchReply(BaseModel):
    replies: list[Reply] = Field(description="One for each question, in order.")


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter(prefix="/v1")

    # These two run in a thread, with their serialising, so that a long answer holds up no other request.
    def answer(asked: AskRequest) -> Response:
        return json_response(kb.ask(**dict(asked)))

    def answer_all(batch: BatchRequest) -> Response:
        replies = [
            kb.ask(text, min_confidence=batch.min_confidence, limit=batch.limit) for text in batch.questions
        ]
        return json_response(BatchReply(replies=replies))

    @router.post("/ask", response_model=Reply, openapi_extra=takes_json(AskRequest))
    async def ask(request: Request) -> Response:
        """Answer a question. Declining is an ordinary result: status 200, no answers, and a `reason`."""
        return await run_in_threadpool(answer, await read_json(request, AskRequest))

    @router.get("/ask", response_model=Reply)
    async def ask_by_url(asked: Annotated[AskRequest, Query()]) -> Response:
        """The same as the POST route, for links."""
        return await run_in_threadpool(answer, asked)

    @router.post("/ask/batch", response_model=BatchReply, openapi_extra=takes_json(BatchRequest))
    async def ask_batch(request: Request) -> Response:
        """Answer several questions."""
        return await run_in_threadpool(answer_all, await read_json(request, BatchRequest))

    return router
