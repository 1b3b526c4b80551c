"""Where questions wait their turn."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import Response

from kbqa import KnowledgeBase
from kbqa.errors import QuestionError
from kbqa.reply import Reply
from kbqa_api.server.logs import fields
from kbqa_api.server.monitoring import Metrics
from kbqa_api.server.problems import overloaded
from kbqa_api.server.settings import Settings

Ask = Callable[..., Reply]
"""`KnowledgeBase.ask`, held to the time and the answers that the request has left."""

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
        if time.monotonic() - arrived > self._settings.max_wait:
            raise overloaded()
        return work(self._asker(time.monotonic() + seconds))

    def _asker(self, deadline: float) -> Ask:
        answers_left = self._settings.max_answers

        def ask(question: str, limit: int, **options: Any) -> Reply:
            nonlocal answers_left
            timeout = max(deadline - time.monotonic(), _INSTANT)
            reply = self._ask(question, limit=min(limit, answers_left + 1), timeout=timeout, **options)
            answers_left -= len(reply.answers)
            if answers_left < 0:
                raise QuestionError(
                    f"The reply would hold more than {self._settings.max_answers:,} answers. "
                    "Lower `limit` and page with `offset`, or raise KBQA_MAX_ANSWERS."
                )
            return reply

        return ask

    def _ask(self, question: str, **options: Any) -> Reply:
        if self._settings.log_questions:
            logger.info("question", extra=fields(question=question))
        reply = self._kb.ask(question, **options)
        (self._metrics.declined if reply.reason else self._metrics.answered).inc()
        return reply
