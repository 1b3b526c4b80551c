"""A mapping whose values are made when they are read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class LazyMapping(Mapping[_Key, _Value]):
    def __init__(self, keys: Collection[_Key], make: Callable[[_Key], _Value], kept: int) -> None:
        """`keys` may grow, and `make` raises KeyError for any other. The last `kept` values are cached."""
        self._keys = keys
        self._make: Callable[[_Key], _Value] = lru_cache(kept)(make)

    def __getitem__(self, key: _Key) -> _Value:
        return self._make(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
