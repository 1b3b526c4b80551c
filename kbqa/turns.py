"""Work that pauses between its stages.

A stage runs a third quicker while its code and weights are still in the processor's caches, so the questions
of a batch take turns at each.
"""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TypeVar, cast

_Result = TypeVar("_Result")
_Item = TypeVar("_Item")

Staged = Generator[None, None, _Result]


def finished(work: Staged[_Result]) -> _Result:
    try:
        while True:
            next(work)
    except StopIteration as end:
        return cast("_Result", end.value)


def in_turns(works: Sequence[Staged[_Result]]) -> list[_Result]:
    results: list[_Result | None] = [None] * len(works)

    def keeping(place: int) -> Staged[None]:
        results[place] = yield from works[place]

    for _ in zip_longest(*map(keeping, range(len(works)))):
        pass
    return cast("list[_Result]", results)


def taken(waiting: deque[_Item]) -> Iterator[_Item]:
    """Until it is empty. Other threads may take from it too."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
