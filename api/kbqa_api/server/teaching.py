"""The routes that correct questions, define words, and list, remove and import what was taught."""

import json
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.limits import MAX_CONTEXT_LENGTH, MAX_QUESTION_LENGTH, MAX_TAUGHT_ANSWERS
from kbqa.messages import message_of
from kbqa.store.base import PATIENCE_SECONDS
from kbqa.teaching.files import GlossaryFile
from kbqa.teaching.listing import ListedDefinition, Listing
from kbqa.teaching.proposals import Proposal, SeveralReadings
from kbqa.teaching.teacher import Taught, UnknownEntry
from kbqa_api.lookup import Named, SeveralThings, find_id
from kbqa_api.server import problems
from kbqa_api.server.asking import Question
from kbqa_api.server.bodies import json_response, read_json, takes_json
from kbqa_api.server.jobs.records import JobRecords

_SECONDS = 60
"""For a search for the answers' query, which runs some hundreds of others."""


class TeachRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    question: Question
    context: str | None = Field(
        None, max_length=MAX_CONTEXT_LENGTH, examples=[None], description="As it was asked with."
    )
    reading: str | None = Field(None, examples=[None], description="The id of the reading that is right.")
    answers: list[str] | list[list[str | None]] | None = Field(
        None,
        max_length=MAX_TAUGHT_ANSWERS,
        examples=[["Leytonstone"]],
        description="All the right answers, or rows.",
    )
    same_as: Question | None = Field(None, examples=[None], description="A wording that is answered rightly.")
    tree: dict[str, Any] | None = Field(None, examples=[None], description="The query that is right.")
    decline: bool = Field(False, description="Whether it should be declined.")


class DefineRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(examples=["revenue"])
    expression: str = Field(
        max_length=MAX_QUESTION_LENGTH, examples=["unit price * quantity"], description="Or a question."
    )
    reading: str | None = Field(
        None, examples=[None], description="The id of one of that question's readings."
    )


class AliasRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(examples=["Britain"])
    target: str = Field(
        min_length=1, max_length=MAX_QUESTION_LENGTH, examples=["UK"], description="An id, a name or a value."
    )
    kind: Literal["any", "value", "reverse"] = Field(
        "any", description="A value whatever else has that name, or a relation read backwards."
    )


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter(prefix="/v1")
    # In turn, and in a thread of their own, so that writes that wait take no thread from the reads.
    turn = CapacityLimiter(1)

    async def write(work: Callable[[], BaseModel | None]) -> Response:
        return await to_thread.run_sync(_write, kb, work, time.monotonic(), limiter=turn)

    @router.post("/teach", response_model=Taught, openapi_extra=takes_json(TeachRequest))
    async def teach(request: Request) -> Response:
        """Correct a question by one of `reading`, `answers`, `same_as`, `tree` and `decline`."""
        return await write(
            partial(kb.teach, **vars(await read_json(request, TeachRequest)), timeout=_SECONDS)
        )

    @router.post("/define", response_model=ListedDefinition, openapi_extra=takes_json(DefineRequest))
    async def define(request: Request) -> Response:
        """Name a measure or a set."""
        return await write(
            partial(kb.define, **vars(await read_json(request, DefineRequest)), timeout=_SECONDS)
        )

    @router.get("/glossary", response_model=Listing)
    def glossary() -> Response:
        """All that was taught. The POST route takes it back as it is."""
        return json_response(kb.glossary())

    @router.post("/glossary", response_model=Listing, openapi_extra=takes_json(GlossaryFile))
    async def import_glossary(request: Request, replace: bool = False) -> Response:
        """Add all of these entries or none. `replace` also removes the others."""
        return await write(partial(kb.import_glossary, await request.body(), replace=replace))

    @router.post("/glossary/aliases", status_code=204, openapi_extra=takes_json(AliasRequest))
    async def alias(request: Request) -> Response:
        """Give an entity, a type, a relation or a value another name."""
        return await write(partial(_add_alias, kb, await read_json(request, AliasRequest)))

    @router.delete("/glossary/{id}", status_code=204)
    async def forget(id: str) -> Response:
        """Remove one entry."""
        return await write(partial(kb.forget, id))

    return router


def _add_alias(kb: KnowledgeBase, asked: AliasRequest) -> None:
    is_reversed = asked.kind == "reverse"
    if asked.kind != "value" and (id := find_id(kb, asked.target, is_reversed)):
        kb.add_alias("^" * is_reversed + id, asked.name)
    else:
        kb.add_value_alias(asked.target, asked.name)


def _write(kb: KnowledgeBase, work: Callable[[], BaseModel | None], arrived: float) -> Response:
    if time.monotonic() - arrived > PATIENCE_SECONDS:  # else each in line would wait that long for the lock
        raise problems.overloaded()
    JobRecords(kb).refuse_if_busy()
    try:
        return Response(status_code=204) if (result := work()) is None else json_response(result)
    except UnknownEntry as error:
        raise HTTPException(404, str(error)) from None
    except SeveralReadings as error:
        return _choice(error, error.proposals)
    except SeveralThings as error:
        return _choice(error, error.choices)


def _choice(error: Exception, candidates: Iterable[Proposal | Named]) -> Response:
    body = json.loads(bytes(problems.problem(422, message_of(error)).body))
    body["candidates"] = [each._asdict() for each in candidates]
    return Response(json.dumps(body), 422, media_type=problems.MEDIA_TYPE)
