"""Every error as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from kbqa.browsing import UnknownEntity
from kbqa.errors import BadContext, InputError, KbqaError, MissingExtraError, StoreBusy, StoreUnavailable
from kbqa.messages import Message, Parts, either, message_of
from kbqa.store.errors import StoreMissing
from kbqa_api.server.bodies import schema_of
from kbqa_api.server.logs import without_credentials

MEDIA_TYPE = "application/problem+json"
CUT_OFF = "The body was cut off."
NO_GRAPH = "urn:kbqa:problem:no-graph"
BUILDING = "urn:kbqa:problem:building"
BAD_CONTEXT = "urn:kbqa:problem:bad-context"
_FAULTS_SHOWN = 5
_RETRY_SOON = {"Retry-After": "1"}

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    parts: Parts | None = Field(
        default=None, description="The detail for a front with fields, where that differs."
    )


class Building(Exception):
    """The index or the embedding is being made."""


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, type: str = "about:blank"
) -> Response:
    body = Problem(type=type, title=HTTPStatus(status).phrase, status=status, detail=_sendable(detail))
    if isinstance(detail, Message):
        body.parts = tuple(_sendable(part) if isinstance(part, str) else part for part in detail.parts)
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def _sendable(text: str) -> str:
    return without_credentials(text.encode(errors="replace").decode())  # it may repeat a lone surrogate


def overloaded() -> HTTPException:
    return HTTPException(429, "The server has more requests than it can take. Try again soon.", _RETRY_SOON)


def not_ready() -> HTTPException:
    return HTTPException(503, "The server has no place for another question. Try again soon.", _RETRY_SOON)


async def _refused(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if detail == HTTPStatus(error.status_code).phrase:
        detail = either(
            f"There is no route {request.method} {request.scope['path']}. /openapi.json lists the routes.",
            "The server does not know this request. Reload the page.",
        )
    return problem(error.status_code, detail, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    faults = error.errors()[:_FAULTS_SHOWN]
    placed = " ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in faults)
    return problem(422, either(placed, f"Part of this link or form cannot be used. {faults[0]['msg']}."))


async def _unusable(_: Request, error: InputError) -> Response:
    return problem(404 if isinstance(error, UnknownEntity) else 422, message_of(error))


async def _bad_context(_: Request, error: BadContext) -> Response:
    return problem(422, message_of(error), type=BAD_CONTEXT)


async def _not_installed(_: Request, error: MissingExtraError) -> Response:
    return problem(404, message_of(error))


async def _cut_off(_: Request, __: ClientDisconnect) -> Response:
    return problem(400, CUT_OFF)


async def _busy(_: Request, __: StoreBusy) -> Response:
    return problem(409, "Another write is running. Try again when it has finished.", _RETRY_SOON)


async def _no_graph(_: Request, error: StoreMissing) -> Response:
    logger.warning("%s", error)  # the operator may have mistyped the location
    return problem(503, "The knowledge base has no graph yet. Load some data first.", _RETRY_SOON, NO_GRAPH)


async def _building(_: Request, error: Building) -> Response:
    return problem(503, message_of(error), _RETRY_SOON, BUILDING)


async def _unavailable(_: Request, error: KbqaError) -> Response:
    # The message names paths and hosts behind the server, so it goes to the log only.
    logger.error("%s", error)
    state = "cannot be reached" if isinstance(error, StoreUnavailable) else "is at fault"
    return problem(503, f"The knowledge base {state}. The server's log has the cause.", _RETRY_SOON)


async def _unexpected(_: Request, __: Exception) -> Response:
    return problem(500, "kbqa failed on this request. The server's log has the cause.")


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    BadContext: _bad_context,
    InputError: _unusable,
    MissingExtraError: _not_installed,
    ClientDisconnect: _cut_off,
    Building: _building,
    StoreBusy: _busy,
    StoreMissing: _no_graph,
    KbqaError: _unavailable,
    Exception: _unexpected,
}

_CONTENT = {MEDIA_TYPE: {"schema": schema_of(Problem)}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be used as sent, or not now.", "content": _CONTENT},
    503: {"description": "The knowledge base is not available.", "content": _CONTENT},
}
