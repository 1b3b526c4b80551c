"""What an update reads from a store, and what it hands back to be written."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from kbqa.store.coding import Address, Note
from kbqa.store.naming import Names
from kbqa.store.sorting import Integers

BlockChange = tuple[Address, bytes | None]
"""None deletes the block."""


class StoredNode(NamedTuple):
    key: int
    kind: int
    prominence: int
    steps: bytearray
    names: Names


class Stored(Protocol):
    """The graph as it was before the update."""

    def find_terms(self, hashes: Collection[int]) -> dict[tuple[str, int], int]:
        """The keys, by text and form, of all nodes with one of these hashes."""

    def terms(self, keys: Collection[int]) -> dict[int, tuple[str, int]]:
        """Texts and forms."""

    def has_notes(self, notes: Sequence[Note]) -> list[bool]: ...

    def nodes(self, keys: Collection[int]) -> list[StoredNode]: ...

    def notes(self, nodes: Collection[int]) -> Iterable[Note]: ...

    def edges(self, nodes: Collection[int], codes: Collection[int]) -> Iterable[tuple[int, int, int]]:
        """Rows of node, step code and target."""

    def block_addresses(self, families: Collection[int]) -> Iterable[Address]: ...

    def blocks(self, addresses: Collection[Address]) -> Mapping[Address, bytes]: ...


class NodeColumns(NamedTuple):
    """Nodes as they are after the update."""

    keys: list[int]
    texts: list[str]
    forms: list[int]
    kinds: bytearray
    prominences: Integers
    steps: list[bytearray]
    labels: list[str]
    names: list[Names | None]
    """See `naming.unless_plain`."""


class NodePage(NamedTuple):
    old: list[StoredNode]
    new: NodeColumns
    new_keys: Integers
    """`new.keys` as an array."""
    created: pa.Table
    dropped: pa.Table
    """The hashes and keys of the nodes that are only new, and of those that are only old."""


class Sink(Protocol):
    """Takes an update in spans of node keys: each span's changed notes, then its edges, then its nodes."""

    def write_notes(self, columns: list[list[Any]]) -> None: ...

    def write_edges(self, page: list[Integers]) -> None:
        """Sorted columns of node, step code and target. Each changed fact comes once from either end."""

    def write_nodes(self, page: NodePage) -> None: ...

    def finish_nodes(self) -> None:
        """Only blocks follow. What is written now can be under way while those are worked out."""

    def write_blocks(self, changes: Iterable[BlockChange]) -> None:
        """No block comes twice in one update."""
