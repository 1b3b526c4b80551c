"""Where questions wait their turn."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from fastapi import Response

from kbqa import KnowledgeBase
from kbqa.errors import QuestionError
from kbqa.reply import Reply
from kbqa.store import is_url
from kbqa_api.server.logs import fields
from kbqa_api.server.monitoring import Metrics
from kbqa_api.server.problems import overloaded
from kbqa_api.server.settings import Settings

_INSTANT = 1e-6
_PATIENCE_SECONDS, _MAX_STILL_SECONDS = 0.02, 0.1

logger = logging.getLogger(__name__)


class Asker:
    """Asks within the time and the answers that one request has left."""

    def __init__(self, kb: KnowledgeBase, settings: Settings, metrics: Metrics, seconds: float) -> None:
        self._kb, self._settings, self._metrics = kb, settings, metrics
        self._deadline = time.monotonic() + seconds
        self._answers_left = settings.max_answers

    def ask(self, question: str, limit: int, **options: Any) -> Reply:
        self._log([question])
        return self._counted(self._kb.ask(question, **self._bounds(limit), **options))

    def ask_many(self, questions: list[str], limit: int, **options: Any) -> list[Reply]:
        """As many at a time as could not overrun the answers left."""
        self._log(questions)
        replies: list[Reply] = []
        while part := questions[len(replies) : len(replies) + max(self._answers_left // limit, 1)]:
            replies += map(self._counted, self._kb.ask_many(part, **self._bounds(limit), **options))
        return replies

    def _bounds(self, limit: int) -> dict[str, Any]:
        timeout = max(self._deadline - time.monotonic(), _INSTANT)
        return {"limit": min(limit, self._answers_left + 1), "timeout": timeout}

    def _log(self, questions: list[str]) -> None:
        for question in questions if self._settings.log_questions else ():
            logger.info("question", extra=fields(question=question))

    def _counted(self, reply: Reply) -> Reply:
        (self._metrics.declined if reply.reason else self._metrics.answered).inc()
        self._answers_left -= len(reply.answers)
        if self._answers_left < 0:
            raise QuestionError(
                f"The reply would hold more than {self._settings.max_answers:,} answers. "
                "Lower `limit` and page with `offset`, or raise KBQA_MAX_ANSWERS."
            )
        return reply


class Desk:
    """Runs questions in threads, so that a slow one holds up no other request."""

    def __init__(self, kb: KnowledgeBase, settings: Settings, metrics: Metrics) -> None:
        self._kb, self._settings, self._metrics = kb, settings, metrics
        self._threads = ThreadPoolExecutor(settings.threads, "asking")
        self._is_local = not is_url(kb.location)
        self._still_since: float | None = None

    async def attend(self, work: Callable[[Asker], Response], timeout: float | None = None) -> Response:
        """`work` also serialises its reply in the thread."""
        seconds = min(timeout or self._settings.query_timeout, self._settings.query_timeout)
        task = self._threads.submit(self._work, work, seconds, time.monotonic())
        # Threads that run together lose a third of their time handing over the GIL, so the event loop stands
        # still for a quick question. A cluster's questions mostly wait, and do better side by side.
        if self._is_local and self._may_stand_still():
            with suppress(TimeoutError):
                return task.result(_PATIENCE_SECONDS)
        return await asyncio.wrap_future(task)

    def _may_stand_still(self) -> bool:
        """Only so long in one round of the loop, so that a flood is still counted and turned away."""
        if self._still_since is None:
            self._still_since = time.monotonic()
            asyncio.get_running_loop().call_soon(setattr, self, "_still_since", None)
        return time.monotonic() - self._still_since < _MAX_STILL_SECONDS

    def _work(self, work: Callable[[Asker], Response], seconds: float, arrived: float) -> Response:
        if time.monotonic() - arrived > self._settings.max_wait:
            raise overloaded()
        return work(Asker(self._kb, self._settings, self._metrics, seconds))
