"""JSON in and out, each in one pass through pydantic.

FastAPI's own body reading answers an over-long body in plain text, and refuses a `curl -d` that sets no
content type.
"""

from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

MAX_BODY_BYTES = 1_000_000

Body = TypeVar("Body", bound=BaseModel)


async def read_json(request: Request, schema: type[Body]) -> Body:
    try:
        return schema.model_validate_json(await _read(request), strict=True)
    except ValidationError as error:
        faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            raise HTTPException(400, f"{faults[0]['msg']}.") from error
        raise RequestValidationError(
            [{**fault, "loc": ("body", *fault["loc"])} for fault in faults]
        ) from error


def takes_json(schema: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI entry of a route that calls `read_json`."""
    content = {"application/json": {"schema": schema.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


def json_response(result: BaseModel) -> Response:
    return Response(result.model_dump_json(), media_type="application/json")


async def _read(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is longer than {MAX_BODY_BYTES:,} bytes.")
    except ClientDisconnect as error:
        raise HTTPException(400, "The body was cut off.") from error
    return body
