"""Where questions wait their turn."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fastapi import Response

from kbqa import KnowledgeBase
from kbqa.reply import Reply
from kbqa_api.server.logs import fields
from kbqa_api.server.monitoring import Metrics
from kbqa_api.server.problems import overloaded
from kbqa_api.server.settings import Settings

Ask = Callable[..., Reply]
"""`KnowledgeBase.ask`, held to the time that the request has left."""

_INSTANT = 1e-6

logger = logging.getLogger(__name__)


class Desk:
    """A few threads take turns faster than many, which would mostly fight over the GIL."""

    def __init__(self, kb: KnowledgeBase, settings: Settings, metrics: Metrics) -> None:
        self._kb = kb
        self._settings = settings
        self._metrics = metrics
        self._threads = ThreadPoolExecutor(settings.threads, "asking")

    async def attend(self, work: Callable[[Ask], Response], timeout: float | None = None) -> Response:
        """`work` also serialises its reply in the thread, so a long answer holds up no other request."""
        seconds = min(timeout or self._settings.query_timeout, self._settings.query_timeout)
        return await asyncio.wrap_future(self._threads.submit(self._work, work, seconds, time.monotonic()))

    def _work(self, work: Callable[[Ask], Response], seconds: float, arrived: float) -> Response:
        now = time.monotonic()
        if now - arrived > self._settings.max_wait:
            raise overloaded()
        return work(partial(self._ask, now + seconds))

    def _ask(self, deadline: float, question: str, **options: Any) -> Reply:
        if self._settings.log_questions:
            logger.info("question", extra=fields(question=question))
        timeout = max(deadline - time.monotonic(), _INSTANT)
        reply = self._kb.ask(question, timeout=timeout, **options)
        (self._metrics.declined if reply.reason else self._metrics.answered).inc()
        return reply
