"""Questions of different requests, answered one after another by one thread."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from math import inf

from fastapi import Response
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.answering.answerer import Answerer
from kbqa.errors import InputError
from kbqa.queues import taken
from kbqa.store.protocol import Snapshot
from kbqa_api.server.pool import Place

Work = Callable[[Answerer, Snapshot], Response]


class Ticket:
    def __init__(self, work: Work, seconds: float) -> None:
        self.work, self.seconds = work, seconds
        self.arrived = time.monotonic()
        self.response = Future[Response]()
        self.response.set_running_or_notify_cancel()  # a thread cannot be stopped


class Gathering:
    """Each request gets its response, or its own error, as soon as that is ready."""

    def __init__(self, kb: KnowledgeBase, tickets: Iterable[Ticket]) -> None:
        self._kb = kb
        self._waiting = deque(tickets)
        self._last_arrival = self._waiting[-1].arrived
        self._in_hand: Ticket | None = None
        self._began = inf

    def run(self, place: Place) -> None:
        """After a fault, the tickets that it did not strike are left to be withdrawn."""
        try:
            place.take(self._last_arrival)
            with self._kb.store.snapshot() as graph:
                self._answer(self._kb.answerer(graph), graph, place)
        except Exception as error:
            for ticket in [self._in_hand] if self._in_hand else self.withdraw():
                ticket.response.set_exception(error)

    def has_stalled(self, seconds: float) -> bool:
        return time.monotonic() - self._began > seconds

    def withdraw(self) -> list[Ticket]:
        """All but the one in hand. They are answered elsewhere."""
        return list(taken(self._waiting))

    def _answer(self, answerer: Answerer, graph: Snapshot, place: Place) -> None:
        for ticket in taken(self._waiting):
            self._in_hand, self._began = ticket, time.monotonic()
            place.begin_step(self._began + ticket.seconds)
            try:
                ticket.response.set_result(ticket.work(answerer, graph))
            except (InputError, HTTPException) as error:
                ticket.response.set_exception(error)
        self._in_hand = None
