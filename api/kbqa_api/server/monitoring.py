"""Prometheus metrics, and a log line for each request."""

import logging
import os
import time
from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kbqa import KnowledgeBase
from kbqa.errors import StoreError
from kbqa_api.server.access import Need, need_of
from kbqa_api.server.health import checked_size
from kbqa_api.server.jobs.records import STATUSES, JobRecords
from kbqa_api.server.logs import fields

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where workers keep their counts, so that any one of them can report the sums."""
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})

logger = logging.getLogger(__name__)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        own = None if SHARED_FOLDER in os.environ else self.registry
        if own is None:
            MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
        requests = Counter("kbqa_requests", "Replies sent.", ["method", "route", "status"], registry=own)
        seconds = Histogram(
            "kbqa_request_seconds", "Time to reply.", ["route"], buckets=_BUCKETS, registry=own
        )
        questions = Counter("kbqa_questions", "Questions, by outcome.", ["outcome"], registry=own)
        self.requests, self.seconds = cache(requests.labels), cache(seconds.labels)
        self.answered, self.declined = questions.labels("answered"), questions.labels("declined")


class Observer:
    """Only a route's template is recorded, since a URL can hold a question."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_and_note)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # A client must not be able to invent labels, each of which takes memory for good.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "none")
        self._metrics.requests(method, route, status).inc()
        self._metrics.seconds(route).observe(seconds)
        if status >= 400 or need_of(get_route_path(scope)) is not Need.NOTHING:
            line = fields(method=method, route=route, status=status, ms=round(1000 * seconds, 2))
            logger.info("request", extra=line)


class _State(Collector):
    """Read from the store at each scrape, so every worker and replica gives the same."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(StoreError):
            statuses = Tally(job.status for job in JobRecords(self._kb).all())
            jobs = GaugeMetricFamily("kbqa_jobs", "The jobs on record.", labels=["status"])
            for status in STATUSES:
                jobs.add_metric([status], statuses[status])
            yield jobs
        is_ready = False
        with suppress(StoreError):
            yield GaugeMetricFamily("kbqa_triples", "Triples in the graph.", checked_size(self._kb))
            is_ready = True
        yield GaugeMetricFamily("kbqa_ready", "1 while the graph can be read.", is_ready)


def routes(kb: KnowledgeBase, metrics: Metrics) -> APIRouter:
    router = APIRouter()
    metrics.registry.register(_State(kb))

    @router.get("/metrics", response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        """Counts and timings of all workers, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
