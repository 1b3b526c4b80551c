"""Where questions wait their turn."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from itertools import islice
from typing import Any

from fastapi import Response

from kbqa import KnowledgeBase
from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import QuestionError
from kbqa.limits import DEFAULT_TRIPLES, check_question
from kbqa.messages import either
from kbqa.queues import taken
from kbqa.reply import Reply
from kbqa.store import is_url
from kbqa.store.protocol import Snapshot
from kbqa_api.server.gathering import Gathering, Ticket
from kbqa_api.server.logs import fields
from kbqa_api.server.monitoring import Metrics
from kbqa_api.server.pool import Place, Pool
from kbqa_api.server.problems import overloaded
from kbqa_api.server.settings import Settings

_INSTANT = 1e-6
_MAX_GATHERED = 32
_PATIENCE_SECONDS = 0.05

logger = logging.getLogger(__name__)
_NARROW = "Ask a narrower question."


class _Allowance:
    """The time and the answers that one request has left."""

    def __init__(self, settings: Settings, metrics: Metrics, timeout: float | None) -> None:
        self._settings, self._metrics = settings, metrics
        self.arrived = self.deadline = time.monotonic()
        self.seconds = min(timeout or settings.query_timeout, settings.query_timeout)
        self.answers = settings.max_answers

    def start(self) -> None:
        """Also when work starts anew: the wait for another thread is no fault of the question's."""
        now = time.monotonic()
        if now - self.arrived > self._settings.max_wait:
            raise overloaded()
        self.deadline = now + self.seconds

    def bounds(self, limit: int) -> dict[str, Any]:
        timeout = max(self.deadline - time.monotonic(), _INSTANT)
        return {"limit": min(limit, self.answers + 1), "timeout": timeout}

    def counted(self, reply: Reply) -> Reply:
        (self._metrics.declined if reply.reason else self._metrics.answered).inc()
        self.answers -= len(reply.answers)
        if self.answers < 0:
            raise QuestionError(
                f"The reply would hold more than {self._settings.max_answers:,} answers. "
                + either("Lower `limit` and page with `offset`, or raise KBQA_MAX_ANSWERS.", _NARROW)
            )
        return reply


class Desk:
    """Runs questions in threads, so that a slow one holds up no other request. `respond` runs there too."""

    def __init__(self, kb: KnowledgeBase, settings: Settings, metrics: Metrics) -> None:
        self._kb, self._settings, self._metrics = kb, settings, metrics
        self.pool = Pool(settings)
        self._is_local = not is_url(kb.location)
        self._queue: deque[Ticket] = deque()
        self._serving: asyncio.Task[None] | None = None

    async def ask(
        self,
        respond: Callable[[Reply], Response],
        question: str,
        limit: int,
        timeout: float | None = None,
        **options: Any,
    ) -> Response:
        check_question(question)
        self._check_triples(limit, options)
        self._log([question])
        allowance = _Allowance(self._settings, self._metrics, timeout)

        def work(answerer: Answerer, graph: Snapshot) -> Response:
            allowance.start()
            request = Request.checked(**allowance.bounds(limit), **options)
            return respond(allowance.counted(answerer.reply(question, graph, request)))

        ticket = Ticket(work, allowance.seconds)
        # A cluster's questions mostly wait, and do better side by side.
        if self._is_local:
            self._queue.append(ticket)
            if self._serving is None or self._serving.done():
                self._serving = asyncio.create_task(self._serve_queue())
        else:
            self._serve_alone(ticket)
        return await asyncio.wrap_future(ticket.response)

    async def ask_many(
        self,
        respond: Callable[[list[Reply]], Response],
        questions: list[str],
        limit: int,
        timeout: float | None = None,
        **options: Any,
    ) -> Response:
        self._check_triples(limit * len(questions), options)
        self._log(questions)
        allowance = _Allowance(self._settings, self._metrics, timeout)

        def work() -> Response:
            replies: list[Reply] = []
            # As many at a time as could not overrun the answers left.
            while part := questions[len(replies) : len(replies) + max(allowance.answers // limit, 1)]:
                replies += map(
                    allowance.counted, self._kb.ask_many(part, **allowance.bounds(limit), **options)
                )
            return respond(replies)

        return await self._in_a_thread(allowance, work)

    async def query(
        self, respond: Callable[[Reply], Response], limit: int, timeout: float | None, **options: Any
    ) -> Response:
        self._check_triples(limit, options)
        allowance = _Allowance(self._settings, self._metrics, timeout)
        return await self._in_a_thread(
            allowance,
            lambda: respond(allowance.counted(self._kb.query(**allowance.bounds(limit), **options))),
        )

    async def with_graph(self, work: Callable[[Answerer, Snapshot, float], Response]) -> Response:
        """For work that asks more than once. It is given one snapshot, and the deadline."""
        allowance = _Allowance(self._settings, self._metrics, None)

        def read() -> Response:
            with self._kb.store.snapshot() as graph:
                return work(self._kb.answerer(graph), graph, allowance.deadline)

        return await self._in_a_thread(allowance, read)

    async def _in_a_thread(self, allowance: _Allowance, work: Callable[[], Response]) -> Response:
        def placed(place: Place) -> Response:
            place.take(allowance.arrived)
            allowance.start()
            place.begin_step(allowance.deadline)
            return work()

        return await asyncio.wrap_future(self.pool.submit(placed))

    async def _serve_queue(self) -> None:
        while self._queue:
            gathering = Gathering(self._kb, islice(taken(self._queue), _MAX_GATHERED))
            task = self.pool.submit(gathering.run)
            # The loop stands still, since threads that run together lose a third of their time to the GIL.
            wait([task], _PATIENCE_SECONDS)
            ended = asyncio.wrap_future(task)
            while not (ended.done() or gathering.has_stalled(_PATIENCE_SECONDS)):
                await asyncio.wait([ended], timeout=_PATIENCE_SECONDS)
            # Gathered again, they would all wait once more for each slow one among them.
            for ticket in gathering.withdraw():
                self._serve_alone(ticket)
            await asyncio.sleep(0)  # lets the responses go out

    def _serve_alone(self, ticket: Ticket) -> None:
        self.pool.submit(Gathering(self._kb, [ticket]).run)

    def _check_triples(self, answers: int, options: dict[str, Any]) -> None:
        """Longer pages of triples must not make a reply larger than the default ones can."""
        most, asked = self._settings.max_answers * DEFAULT_TRIPLES, options.get("triples_limit") or 0
        if asked > DEFAULT_TRIPLES and answers * asked > most:
            raise QuestionError(
                f"The reply could hold more than {most:,} triples. "
                + either("Lower `limit` or `triples_limit`.", _NARROW)
            )

    def _log(self, questions: list[str]) -> None:
        for question in questions if self._settings.log_questions else ():
            logger.info("question", extra=fields(question=question))
