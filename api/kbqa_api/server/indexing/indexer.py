"""Decides when to build: soon after a large write, and whenever a request finds that something is missing.

Small writes need no build, since `kbqa.exploring` catches up with them as it reads.
"""

import asyncio
import json
import logging
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from fastapi.concurrency import run_in_threadpool

from kbqa import KnowledgeBase
from kbqa.changes import changes_between
from kbqa.errors import InputError, KbqaError, StoreError, StoreUnavailable
from kbqa.exploring import building
from kbqa.exploring.stored import NotBuilt
from kbqa.store.coding import FORMAT_VERSION
from kbqa_api.server.indexing.builder import FAILED
from kbqa_api.server.indexing.lease import Lease
from kbqa_api.server.jobs.records import JobRecords
from kbqa_api.server.logs import fields
from kbqa_api.server.problems import Building

_LOOK_SECONDS = 1
_PATIENCE_SECONDS = 4
"""For this long a request waits for a build. That of a small graph is done by then."""
_POLL_SECONDS = 0.2
_REST = 4
"""After a build, this many times as long goes by before the next that nobody waits for."""
_RETRY_SECONDS = 60
_PURPOSES = {"index": "Finding by description", "embedding": "Finding similar things"}

_Result = TypeVar("_Result")
logger = logging.getLogger(__name__)


class _Fault(NamedTuple):
    edition: str
    message: str
    time: float


class Indexer:
    def __init__(self, kb: KnowledgeBase, is_on: bool) -> None:
        self._kb, self._is_on = kb, is_on
        self._jobs, self._lease = JobRecords(kb), Lease(kb.store)
        self._is_running, self._stopped, self._is_wanted = False, threading.Event(), False
        self._faults: dict[str, _Fault] = {}
        self._resting_until = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_looking, name="indexer", daemon=True)
        self._is_running = self._is_on
        self._stopped.clear()
        thread.start()
        try:
            yield
        finally:
            self._is_running = False
            self._stopped.set()
            thread.join(3 * _LOOK_SECONDS)  # it may be waiting for a cluster

    def is_building(self) -> bool:
        return self._lease.is_taken()

    async def when_built(self, read: Callable[[], _Result]) -> _Result:
        """Waits without holding a thread. Raises Building if that takes long."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return await run_in_threadpool(read)
            except NotBuilt as error:
                await run_in_threadpool(self._want, error)
                if time.monotonic() > deadline:
                    raise Building(
                        f"{_PURPOSES[error.what]} is being prepared for this data. On a large graph that "
                        "takes a few minutes. Questions can be asked meanwhile."
                    ) from None
            await asyncio.sleep(_POLL_SECONDS)

    def _want(self, error: NotBuilt) -> None:
        # Any write migrates an older format, and that is not for a reader to bring about.
        if not self._is_running or self._kb.info().format_version != FORMAT_VERSION:
            raise error
        if fault := self._fault(error.what, self._jobs.edition()):
            raise InputError(fault)
        self._is_wanted = True

    def _fault(self, part: str, edition: str) -> str | None:
        fault = self._faults.get(part)
        holds = fault and fault.edition == edition and time.monotonic() - fault.time < _RETRY_SECONDS
        return fault.message if fault and holds else None

    def _keep_looking(self) -> None:
        settled: str | None = None
        seen: str | None = None
        # At uneven times, so that two workers that have met at the lease do not meet again.
        while self._is_running and not self._stopped.wait(_LOOK_SECONDS * random.uniform(0.3, 0.7)):
            with suppress(KbqaError):  # a fault of the store is for the questions to report
                edition, last = self._jobs.edition(), seen
                seen, settled = edition, edition if settled is None else settled
                is_calm = edition == last and time.monotonic() > self._resting_until
                if (self._is_wanted or (edition != settled and is_calm)) and self._settle(edition):
                    self._is_wanted, settled = False, edition

    def _settle(self, edition: str) -> bool:
        """Builds what is due. False if it is not the time for that."""
        try:
            if not self._due(edition):
                return True
            if self._jobs.running() or not self._lease.take():
                return False
            try:
                parts = self._due(edition)  # another worker may just have built them
                faults = self._build(parts, edition) if parts else {}
            finally:
                self._lease.release()
        except InputError as error:
            faults = dict.fromkeys(building.BUILDERS, str(error))
        except StoreUnavailable:
            return False
        except (StoreError, OSError) as error:  # such as a folder that can only be read
            logger.error("Nothing could be built: %s", error)
            faults = dict.fromkeys(building.BUILDERS, FAILED)
        self._faults |= {part: _Fault(edition, fault, time.monotonic()) for part, fault in faults.items()}
        return True

    def _due(self, edition: str) -> list[str]:
        return [part for part in building.due(self._kb) if not self._fault(part, edition)]

    def _build(self, parts: list[str], edition: str) -> dict[str, str]:
        """Gives why any part failed."""
        started, command = time.monotonic(), [sys.executable, "-P", "-m", "kbqa_api.server.indexing.builder"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
        ) as child:
            assert child.stdin and child.stdout
            try:
                child.stdin.write(json.dumps([self._kb.location, parts]).encode() + b"\n")
                child.stdin.flush()
                has_ended = self._wait(child, edition)
            finally:
                child.kill()
            output = child.stdout.read()
        seconds = time.monotonic() - started
        logger.info(
            "build", extra=fields(parts=parts, seconds=round(seconds, 1), exit_status=child.returncode)
        )
        if not has_ended:
            return {}
        self._resting_until = time.monotonic() + _REST * seconds
        return dict.fromkeys(parts, FAILED) if child.returncode else json.loads(output)

    def _wait(self, child: "subprocess.Popen[bytes]", edition: str) -> bool:
        """False if the server stops, or if the graph has moved so far that the build would be of no use."""
        seen = edition
        while not self._stopped.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.wait(_LOOK_SECONDS)
                return True
            self._lease.renew()
            last, seen = seen, self._jobs.edition()
            # Only at a second look, since a write is logged just after it is published.
            if seen == last and changes_between(self._kb.store, edition, seen) is None:
                break
        return False
