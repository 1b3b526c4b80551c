"""Every error as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from kbqa.browsing import UnknownEntity
from kbqa.errors import InputError, ModelError, StoreError

MEDIA_TYPE = "application/problem+json"
_FAULTS_SHOWN = 5

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


async def _refused(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if detail == HTTPStatus(error.status_code).phrase:
        detail = (
            f"There is no route {request.method} {request.scope['path']}. /openapi.json lists the routes."
        )
    return _problem(error.status_code, detail, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:_FAULTS_SHOWN]
    ]
    return _problem(422, " ".join(faults))


async def _unusable(_: Request, error: InputError) -> Response:
    return _problem(404 if isinstance(error, UnknownEntity) else 422, str(error))


async def _unavailable(_: Request, error: StoreError | ModelError) -> Response:
    # The message names paths on the server, so it goes to the log only.
    logger.error("%s", error)
    return _problem(503, "The knowledge base is not available. The server's log has the cause.")


async def _unexpected(_: Request, __: Exception) -> Response:
    return _problem(500, "kbqa failed on this request. The server's log has the cause.")


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    InputError: _unusable,
    StoreError: _unavailable,
    ModelError: _unavailable,
    Exception: _unexpected,
}

_CONTENT = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be used as sent.", "content": _CONTENT},
    503: {"description": "The knowledge base is not available.", "content": _CONTENT},
}
