"""Bounded caches that threads may share without a lock."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Generic, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Owner = TypeVar("_Owner")


def remembered(
    owner: _Owner, method: Callable[[_Owner, _Key], _Value], size: int
) -> Callable[[_Key], _Value]:
    """A bound method would make a cycle, and its owner would wait for a collection that seldom comes."""
    return lru_cache(size)(partial(method, weakref.proxy(owner)))


class Cache(Generic[_Key, _Value]):
    """When the newer half of its weight is full, the older is dropped. A used entry moves to the newer."""

    def __init__(self, capacity: float) -> None:
        self._half = capacity / 2
        self._newer: dict[_Key, tuple[_Value, int]] = {}
        self._older: dict[_Key, tuple[_Value, int]] = {}
        self._weight = 0

    def get(self, key: _Key) -> _Value | None:
        entry = self._newer.get(key)
        if entry is None and (entry := self._older.get(key)):
            self.put(key, *entry)
        return entry[0] if entry else None

    def put(self, key: _Key, value: _Value, weight: int) -> None:
        if weight > self._half:
            return
        if self._weight + weight > self._half:
            self._older, self._newer, self._weight = self._newer, {}, 0
        self._newer[key] = value, weight
        self._weight += weight
