"""Every request passes here first, so a route gets its guards and limits without asking for them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kbqa_api.server.access import Access, Need, need_of
from kbqa_api.server.bodies import limited_body, whole_body
from kbqa_api.server.problems import CUT_OFF, not_ready, overloaded, problem
from kbqa_api.server.settings import Settings

JOBS_PATH = "/v1/jobs"
_UPLOAD_PATHS = (JOBS_PATH, f"{JOBS_PATH}/files")
_LIVENESS_PATH, _READINESS_PATH = "/health/live", "/health/ready"
_MAX_WRITES = 16
_MAX_OPEN = 128


class Gate:
    """Reads, writes and open paths are counted apart, so that a flood of one kind starves no other."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._access = Access(settings)
        self._places = {Need.READ: settings.max_requests, Need.WRITE: _MAX_WRITES, Need.NOTHING: _MAX_OPEN}
        self._holders = {need: set[object]() for need in Need}
        # Long enough for a question to meet its own limits first, which give the better reply.
        self._longest_read = settings.max_wait + 2 * settings.query_timeout + 1

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = get_route_path(scope)
        need = need_of(path)
        try:
            receive = await self._received(scope, receive, need, path)
            self._check_room(need, path)
        except HTTPException as refusal:
            return await problem(refusal.status_code, refusal.detail, refusal.headers)(scope, receive, send)
        except ClientDisconnect:
            return await problem(400, CUT_OFF)(scope, receive, send)
        with self._place(need, send) as leave_and_send:
            if need is Need.WRITE:  # a write that is under way must report what became of it
                return await self._app(scope, receive, leave_and_send)
            return await self._reply_in_time(scope, receive, leave_and_send, send)

    async def _received(self, scope: Scope, receive: Receive, need: Need, path: str) -> Receive:
        """A request gets a place only once it is whole, so that a client cannot hold one by stalling."""
        headers = dict(scope["headers"])
        self._access.check_host(headers.get(b"host", b""), (scope.get("server") or ("",))[0])
        self._access.check_token(need, headers.get(b"authorization", b""))
        is_upload = path in _UPLOAD_PATHS and scope["method"] == "POST"
        receive = limited_body(receive, headers, self._settings, is_upload)
        return receive if is_upload else await whole_body(receive)

    def _check_room(self, need: Need, path: str) -> None:
        # Checks of readiness pile up while a cluster hangs. That must not get the server restarted.
        if self._is_full(need) and path != _LIVENESS_PATH:
            raise overloaded()
        if path == _READINESS_PATH and self._is_full(Need.READ):
            raise not_ready()

    def _is_full(self, need: Need) -> bool:
        return len(self._holders[need]) >= self._places[need]

    @contextmanager
    def _place(self, need: Need, send: Send) -> Iterator[Send]:
        """Held until the work's reply begins, since sending it waits for the client to read."""
        holders, holder = self._holders[need], object()

        async def leave_and_send(message: Message) -> None:
            holders.discard(holder)
            await send(message)

        holders.add(holder)
        try:
            yield leave_and_send
        finally:
            holders.discard(holder)

    async def _reply_in_time(self, scope: Scope, receive: Receive, send: Send, send_late: Send) -> None:
        """Not all work can be stopped. The client gets its reply, and the request keeps its place."""
        late_reply: asyncio.Task[None] | None = None

        def give_up() -> None:
            nonlocal late_reply
            detail = f"No reply was ready after {self._longest_read:g} seconds. Try again, or ask for less."
            late_reply = asyncio.create_task(problem(503, detail)(scope, receive, send_late))

        async def send_unless_late(message: Message) -> None:
            if late_reply is None:
                timer.cancel()
                await send(message)

        timer = asyncio.get_running_loop().call_later(self._longest_read, give_up)
        try:
            await self._app(scope, receive, send_unless_late)
        finally:
            timer.cancel()
            if late_reply:
                await late_reply
