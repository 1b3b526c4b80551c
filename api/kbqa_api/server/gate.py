"""Every request passes here first, so a route gets its guards and limits without asking for them."""

import asyncio
from collections import Counter

from starlette.exceptions import HTTPException
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kbqa_api.server.access import Access, Need, need_of
from kbqa_api.server.bodies import limited_body
from kbqa_api.server.problems import overloaded, problem
from kbqa_api.server.settings import Settings

UPLOAD_PATH = "/v1/jobs"
_LIVENESS_PATH = "/health/live"
_MAX_WRITES = 16
_MAX_OPEN = 128


class Gate:
    """Reads, writes and open paths are counted apart, so that a flood of one kind starves no other."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._access = Access(settings)
        self._places = {Need.READ: settings.max_requests, Need.WRITE: _MAX_WRITES, Need.NOTHING: _MAX_OPEN}
        self._taken: Counter[Need] = Counter()
        # Long enough for a question to meet its own limits first, which give the better reply.
        self._longest_read = settings.max_wait + 2 * settings.query_timeout + 1

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = get_route_path(scope)
        need = need_of(path)
        try:
            receive = self._admit(scope, receive, need, path)
        except HTTPException as refusal:
            return await problem(refusal.status_code, refusal.detail, refusal.headers)(scope, receive, send)
        self._taken[need] += 1
        try:
            if need is Need.WRITE:  # a write that is under way must report what became of it
                return await self._app(scope, receive, send)
            return await self._reply_in_time(scope, receive, send)
        finally:
            self._taken[need] -= 1

    def _admit(self, scope: Scope, receive: Receive, need: Need, path: str) -> Receive:
        headers = dict(scope["headers"])
        self._access.check_host(headers.get(b"host", b""), (scope.get("server") or ("",))[0])
        self._access.check_token(need, headers.get(b"authorization", b""))
        # Checks of readiness pile up while a cluster hangs. That must not get the server restarted.
        if self._taken[need] >= self._places[need] and path != _LIVENESS_PATH:
            raise overloaded()
        return limited_body(receive, headers, self._settings, is_upload=path == UPLOAD_PATH)

    async def _reply_in_time(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A thread cannot be stopped. The client gets its reply, and the request keeps its place."""
        late_reply: asyncio.Task[None] | None = None

        def give_up() -> None:
            nonlocal late_reply
            detail = f"No reply was ready after {self._longest_read:g} seconds. Try again, or ask for less."
            late_reply = asyncio.create_task(problem(503, detail)(scope, receive, send))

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
