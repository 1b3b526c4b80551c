"""The typed query that every reading of a question becomes."""

from enum import Enum
from typing import NamedTuple

from kbqa.store.protocol import Details, Step

Path = tuple[Step, ...]


class Ending(Enum):
    LIST = "list"
    OVERVIEW = "overview"
    """The anchors' main facts, under their description or else under what the path says that they are."""


class Condition(NamedTuple):
    """An answer must be one `step` from one of `anchors`. A type is a condition on the type relation."""

    anchors: tuple[int, ...]
    step: Step


class Query(NamedTuple):
    anchors: tuple[int, ...]
    """The linked entity, or the rows or values that are named alike."""
    path: Path
    conditions: tuple[Condition, ...] = ()
    ending: Ending = Ending.LIST
    both_ways: bool = False
    """Also walk the path backwards, since a graph often stores a mutual fact once."""
    described: Details | None = None
    """An answer must have this description."""
