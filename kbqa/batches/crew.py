"""Shares a batch with other processes. Most of a question's time is Python, so threads would gain nothing."""

import os
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

from kbqa.batches.orders import MARK, REPLIES, Order, Post
from kbqa.queues import taken
from kbqa.reply import Reply

_MIN_SHARED = 64
"""A smaller batch is not worth an assistant's memory."""
_LARGEST_SHARE, _SMALLEST_SHARE = 64, 4
_PATIENCE_SECONDS = 1

_Share = tuple[Order, Future[list[Reply] | bytes]]
"""An assistant's line is left for the caller to read, so that its next order need not wait."""


class Crew:
    """The caller never waits for an assistant to start, and answers whatever one fails at or is slow with."""

    def __init__(self, post: Post, assistants: int) -> None:
        self._assistants = [_Assistant(post) for _ in range(assistants)]
        self._owner = os.getpid()
        self.close = weakref.finalize(self, _dismiss, self._assistants, self._owner)

    def replies(self, order: Order, answer: Callable[[list[str]], list[Reply]]) -> list[Reply]:
        is_shared = len(order.questions) >= _MIN_SHARED and self._owner == os.getpid()
        assistants = self._assistants if is_shared else []
        shares: list[_Share] = [
            (order.model_copy(update={"questions": part}), Future())
            for part in _parts(order.questions, len(assistants))
        ]
        waiting = deque(shares)
        try:
            for assistant in assistants:
                assistant.join_in(waiting)
            for share, replies in taken(waiting):
                replies.set_result(answer(share.questions))
        finally:
            waiting.clear()
        return [reply for share, replies in shares for reply in _read(replies) or answer(share.questions)]


class _Assistant:
    def __init__(self, post: Post) -> None:
        self._post = post
        self._thread = ThreadPoolExecutor(1, "assistant")
        self._process: Popen[bytes] | None = None

    def join_in(self, waiting: deque[_Share]) -> None:
        with suppress(RuntimeError):  # no thread can start once the interpreter is shutting down
            self._thread.submit(self._work, waiting)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._stop()

    def _work(self, waiting: deque[_Share]) -> None:
        if not waiting:
            return
        process = self._process
        if process is None or process.poll() is not None:
            process = self._start()
        for order, replies in taken(waiting):
            line = b""
            try:
                line = _exchange(process, order.model_dump_json())
            finally:
                replies.set_result(line)
            if not line:
                return

    def _start(self) -> Popen[bytes]:
        self._stop()
        self._process = process = Popen(
            [sys.executable, "-P", "-m", "kbqa.batches.assistant"],
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        _exchange(process, self._post.model_dump_json())
        return process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _dismiss(assistants: list[_Assistant], owner: int) -> None:
    """A fork of the owner leaves them alone."""
    for assistant in assistants if owner == os.getpid() else ():
        assistant.close()


def _read(coming: Future[list[Reply] | bytes]) -> list[Reply]:
    with suppress(TimeoutError):
        replies = coming.result(_PATIENCE_SECONDS)
        return replies if isinstance(replies, list) else REPLIES.validate_json(replies or b"[]")
    return []


def _exchange(process: Popen[bytes], line: str) -> bytes:
    """Empty if the process has ended."""
    assert process.stdin and process.stdout
    process.stdin.write(line.encode() + b"\n")
    process.stdin.flush()
    whole = (each for each in iter(process.stdout.readline, b"") if each.endswith(b"\n"))
    return next((each.partition(MARK)[2] for each in whole if MARK in each), b"")


def _parts(questions: list[str], assistants: int) -> Iterator[list[str]]:
    """They shrink towards the end, so that all finish together."""
    start = 0
    while left := len(questions) - start:
        size = min(max(left // (2 * assistants + 1), _SMALLEST_SHARE), _LARGEST_SHARE, left)
        yield questions[start : start + size]
        start += size
