"""Work that several threads share."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

_Item = TypeVar("_Item")


def taken(waiting: deque[_Item]) -> Iterator[_Item]:
    """Until it is empty. Other threads may take from it too."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
