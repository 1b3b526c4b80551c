"""Bodies within their limits, and JSON in and out, each in one pass through pydantic.

FastAPI's own body reading answers an over-long body in plain text, and refuses a `curl -d` that sets no
content type.
"""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from kbqa.messages import either
from kbqa_api.server.settings import Settings

Body = TypeVar("Body", bound=BaseModel)

_UPLOAD_ENCODINGS = (b"gzip", b"zstd")


def limited_body(
    receive: Receive, headers: Mapping[bytes, bytes], settings: Settings, is_upload: bool
) -> Receive:
    """A small body must come whole within the time limit. An upload must not pause for longer."""
    _check_encoding(headers.get(b"content-encoding", b"identity").lower(), is_upload)
    limit = settings.max_upload_bytes if is_upload else settings.max_body_bytes
    if int(headers.get(b"content-length", 0)) > limit:
        raise _too_long(limit, is_upload)
    size, is_whole, since = 0, False, time.monotonic()

    async def receive_within_limits() -> Message:
        nonlocal size, is_whole
        if is_whole:
            return await receive()
        try:
            async with asyncio.timeout(
                settings.body_timeout - (0 if is_upload else time.monotonic() - since)
            ):
                message = await receive()
        except TimeoutError:
            detail = f"The body did not come within {settings.body_timeout:g} seconds. Send it again."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > limit:
            raise _too_long(limit, is_upload)
        return message

    return receive_within_limits


async def whole_body(receive: Receive) -> Receive:
    """Waits for all of it, and gives it again."""
    body = await Request({"type": "http"}, receive).body()
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


def _check_encoding(encoding: bytes, is_upload: bool) -> None:
    if encoding != b"identity" and not (is_upload and encoding in _UPLOAD_ENCODINGS):
        raise HTTPException(415, "This route does not unpack that Content-Encoding. Send the body as it is.")


def _too_long(limit: int, is_upload: bool) -> HTTPException:
    if not is_upload:
        return HTTPException(413, f"The request is longer than {limit:,} bytes. Send less at a time.")
    mend = either(", or raise KBQA_MAX_UPLOAD_BYTES.", ", or ask whoever runs this server for more room.")
    return HTTPException(413, f"The file is longer than {limit:,} bytes. Compress it" + mend)


async def read_json(request: Request, schema: type[Body]) -> Body:
    try:
        return schema.model_validate_json(await request.body(), strict=True)
    except ValidationError as error:
        faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            raise HTTPException(400, f"{faults[0]['msg']}.") from error
        raise RequestValidationError(
            [{**fault, "loc": ("body", *fault["loc"])} for fault in faults]
        ) from error


def takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The OpenAPI entry of a route that reads its own body."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def takes_json(model: type[BaseModel]) -> dict[str, Any]:
    return takes("application/json", schema_of(model))


def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return dict(_inlined(schema, schema.pop("$defs", {})))


def _inlined(part: Any, definitions: dict[str, Any]) -> Any:
    """In the OpenAPI document a reference would be looked for at the top, not in this schema."""
    if isinstance(part, list):
        return [_inlined(each, definitions) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _inlined(definitions[part["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(each, definitions) for key, each in part.items()}


def json_response(result: BaseModel) -> Response:
    return Response(result.model_dump_json(), media_type="application/json")
