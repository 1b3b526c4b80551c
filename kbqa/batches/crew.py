"""Shares a batch with other processes. Most of a question's time is Python, so threads would gain nothing."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

from kbqa.batches.orders import REPLIES, Order, Post
from kbqa.reply import Reply

_MIN_SHARED = 64
"""A smaller batch is not worth an assistant's memory."""
_LARGEST_SHARE, _SMALLEST_SHARE = 32, 4

_Share = tuple[Order, Future[list[Reply] | None]]


class Crew:
    """The caller never waits for an assistant to start, and answers whatever an assistant could not."""

    def __init__(self, post: Post, assistants: int) -> None:
        self._assistants = [_Assistant(post) for _ in range(assistants)]

    def replies(self, order: Order, answer: Callable[[list[str]], list[Reply]]) -> list[Reply]:
        assistants = self._assistants if len(order.questions) >= _MIN_SHARED else []
        shares: list[_Share] = [
            (order.model_copy(update={"questions": part}), Future())
            for part in _parts(order.questions, len(assistants))
        ]
        waiting = deque(shares)
        try:
            for assistant in assistants:
                assistant.join_in(waiting)
            for share, replies in _taken(waiting):
                replies.set_result(answer(share.questions))
        finally:
            waiting.clear()
        return [reply for share, replies in shares for reply in replies.result() or answer(share.questions)]

    def close(self) -> None:
        for assistant in self._assistants:
            assistant.close()


class _Assistant:
    def __init__(self, post: Post) -> None:
        self._post = post
        self._thread = ThreadPoolExecutor(1, "assistant")
        self._process: Popen[bytes] | None = None

    def join_in(self, waiting: deque[_Share]) -> None:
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
        for order, replies in _taken(waiting):
            answered = None
            try:
                answered = REPLIES.validate_json(_exchange(process, order.model_dump_json()))
            finally:
                replies.set_result(answered)
            if answered is None:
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


def _exchange(process: Popen[bytes], line: str) -> bytes:
    assert process.stdin and process.stdout
    process.stdin.write(line.encode() + b"\n")
    process.stdin.flush()
    return process.stdout.readline()


def _parts(questions: list[str], assistants: int) -> Iterator[list[str]]:
    """They shrink towards the end, so that all finish together."""
    start = 0
    while left := len(questions) - start:
        size = min(max(left // (2 * assistants + 1), _SMALLEST_SHARE), _LARGEST_SHARE, left)
        yield questions[start : start + size]
        start += size


def _taken(waiting: deque[_Share]) -> Iterator[_Share]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
