"""Lets a load use a second core: SQLite, DuckDB and Arrow work without the GIL."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

import pyarrow as pa

_SWITCH_SECONDS = 0.0001
_ALLOCATIONS_PER_COLLECTION = 2_000_000
_RECYCLED_BYTES = 16 << 20


class Background:
    """Runs calls, in order on one thread. Their errors reach the caller by the end of the block."""

    def __init__(self, max_pending: int, threads: int = 1) -> None:
        self._max_pending = max_pending
        self._thread = ThreadPoolExecutor(max_workers=threads)
        self._pending: deque[tuple[Future[object], float]] = deque()

    def submit(self, work: Callable[..., object], *arguments: object, weight: float = 1) -> None:
        """A call that holds little memory may weigh less than one, so that more of its kind can wait."""
        while sum(waiting for _, waiting in self._pending) >= self._max_pending:
            self._finish_oldest()
        self._pending.append((self._thread.submit(work, *arguments), weight))

    def wait(self) -> None:
        while self._pending:
            self._finish_oldest()

    def _finish_oldest(self) -> None:
        call, _ = self._pending.popleft()
        call.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.wait()
        finally:
            self._thread.shutdown(cancel_futures=True)


@contextmanager
def tuned_for_bulk_work() -> Iterator[None]:
    """Switch threads often, collect garbage seldom, and let Arrow use malloc, until the block ends.

    The background thread needs the GIL back several times a call, and at the usual 5 ms it mostly waits.
    A page of nodes makes many short-lived tuples, which the collector would otherwise scan over and over.
    Arrow's own pool touches far more fresh memory, and cannot reuse what NumPy has freed.
    """
    # glibc keeps freed memory in proportion to the largest block that it has seen freed. Without one of this
    # size, the buffers of each batch go back to the system, and the next batch faults them in page by page.
    bytes(_RECYCLED_BYTES)
    switch, thresholds, pool = sys.getswitchinterval(), gc.get_threshold(), pa.default_memory_pool()
    if thresholds[0] == _ALLOCATIONS_PER_COLLECTION:  # another write has done it, and will undo it
        yield
        return
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_SECONDS)
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        pa.set_memory_pool(pool)
        sys.setswitchinterval(switch)
        gc.set_threshold(*thresholds)
