"""How terms, steps and examples become numbers. A change here changes the format of every store."""

import struct
import zlib
from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any, NamedTuple

from kbqa.store.protocol import Edge, Step

FORMAT_VERSION = 2
OLDEST_FORMAT = 1
"""It is read as it is, and migrated by the first write."""
DIGEST_MASK = 2**32 - 1

ID_FORM = 0
"""A form is a numbered (datatype, language) pair. Ids have neither."""

Note = tuple[int, int, int, str]
"""A triple that is no fact: the keys of its subject and relation, and its object's form and text."""

_EXAMPLE = struct.Struct("<qII")
EXAMPLE_PAIR = struct.Struct("<8xII")
"""An example without its draw."""
_LAST_BIT = bytes(byte & 1 for byte in range(256))


class Address(NamedTuple):
    """Of a block."""

    family: int
    start: int
    """The number of a block of records. A column's block is placed by its first fact."""

    def __str__(self) -> str:
        return f"block {self.family}:{self.start}"


def term_hash(text: str) -> int:
    """Finds a node by its text without a second copy of that text. Matches must be checked."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass")) >> 1


def triple_digest(subject_hash: Any, object_hash: Any, form: Any) -> Any:
    """Of numbers or of arrays. A relation's checksum is the sum of these, so it can follow any change."""
    return (2 * subject_hash + 1) * (object_hash + form + 1)


def step_code(step: Step) -> int:
    """The opposite step's code differs in the last bit."""
    return step.relation << 1 | (not step.forward)


def edge_of(node: int, code: int, target: int) -> Edge:
    return Edge(target, code >> 1, node) if code & 1 else Edge(node, code >> 1, target)


def pack_steps(counts: Mapping[int, int]) -> bytearray:
    """Pairs of step code and fact count, as little-endian 32-bit numbers. sqlite3 binds bytes more slowly."""
    return bytearray().join(struct.pack("<II", *pair) for pair in sorted(counts.items()) if pair[1])


def unpack_steps(packed: bytes | bytearray) -> dict[int, int]:
    return dict(struct.iter_unpack("<II", packed))


def has_forward_step(packed: bytearray) -> bool:
    return 0 in packed[::8].translate(_LAST_BIT)


def pack_examples(examples: Iterable[tuple[int, int, int]]) -> bytes:
    """Triples of draw, subject and object."""
    return b"".join(starmap(_EXAMPLE.pack, examples))


def unpack_examples(packed: bytes) -> list[tuple[int, int, int]]:
    return list(_EXAMPLE.iter_unpack(packed))
