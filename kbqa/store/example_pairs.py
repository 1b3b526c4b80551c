"""A relation's examples, read from their stored bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from kbqa.store.coding import EXAMPLE_PAIR

Pair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class ExamplePairs(Sequence[Pair]):
    """As tuples they would take 2 KB for each relation, and a graph may have thousands."""

    packed: bytes

    def __len__(self) -> int:
        return len(self.packed) // EXAMPLE_PAIR.size

    def __iter__(self) -> Iterator[Pair]:
        return EXAMPLE_PAIR.iter_unpack(self.packed)

    @overload
    def __getitem__(self, place: int) -> Pair: ...

    @overload
    def __getitem__(self, place: slice) -> Sequence[Pair]: ...

    def __getitem__(self, place: int | slice) -> Pair | Sequence[Pair]:
        return tuple(self)[place]
