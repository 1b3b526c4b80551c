"""What every store offers. Reads take batches, since a call to a cluster costs a round trip.

Nodes and relations are addressed by integer keys. Additions and removals keep them and never reuse one, and a
replace gives out new ones.

Triples whose relation gives a name, an alias or a description (or is other bookkeeping, such as Wikidata's
`directClaim` or Freebase's keys) are stored and exported, but are not *facts*: `steps`, `follow` and
`edges_between` leave them out. Triples that give a type are facts. `vocabulary.NAME_LINKS` are left out
too, but have a `column`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from pydantic import BaseModel, Field

if TYPE_CHECKING:
    import pyarrow

    from kbqa.store.arrays import Column, Keys, Records

UNLIMITED = 2**31 - 1
"""A `limit` that no graph reaches."""

Check = Callable[[], None]
"""A long read calls it between its steps, and is stopped by whatever it raises."""


def unchecked() -> None:
    """Stops no read."""


class NodeKind(IntEnum):
    ENTITY = 0
    VALUE = 1
    MEDIATOR = 2
    """Has no name, an opaque id and facts of its own. It is crossed, and is never an answer."""
    ROW = 3
    """A row of a table that has a name, a key or a caption. Rows that share a name are asked together."""


class Term(NamedTuple):
    """A node as stored: an id, or the text of a value."""

    text: str
    datatype: str | None = None
    """None for an id. A value always has one: xsd:string for plain text, rdf:langString with a language."""
    language: str | None = None


class Node(NamedTuple):
    key: int
    term: Term
    kind: NodeKind
    label: str
    """The preferred name, an alias, a caption, the name read from the id, or the id. A value's own text."""
    prominence: int
    """The number of facts that the node takes part in, at either end."""


class Details(NamedTuple):
    types: tuple[str, ...]
    """Labels of the node's types."""
    description: Term | None
    description_relation: int | None


class Step(NamedTuple):
    relation: int
    forward: bool
    """True from subject to object."""

    def reversed(self) -> Step:
        return Step(self.relation, not self.forward)


class Relation(NamedTuple):
    key: int
    id: str
    label: str
    """Its own label, else its Wikidata property's, else words read from the id's last part."""
    aliases: tuple[str, ...]
    description: str | None
    facts: int
    examples: Sequence[tuple[int, int]]
    """Up to 16 (subject, object) pairs spread over its facts; the same for the same graph."""
    mediator_subjects: bool
    mediator_objects: bool
    """Whether any of its facts has a mediator at that end."""


class NameMatch(NamedTuple):
    name: str
    """The name, alias or value as stored."""
    is_alias: bool
    node: int
    kind: NodeKind
    prominence: int


class Edge(NamedTuple):
    subject: int
    relation: int
    object: int


class Reached(NamedTuple):
    """One page of the nodes at the end of a path: by falling prominence, then by term."""

    nodes: list[Node]
    total: int
    """Distinct end nodes, on all pages."""
    routes: dict[int, list[tuple[int, ...]]]
    """For each node of the page, up to 20 ways to it: the keys from a start node to that node, in order."""


class GraphInfo(BaseModel):
    triples: int
    entities: int
    relations: int
    names: int
    format_version: int
    bytes_on_disk: int


class Snapshot(Protocol):
    """One unchanging state of the graph."""

    is_remote: bool
    """Whether a call costs a round trip, unless an earlier one has read the same."""

    @property
    def version(self) -> str:
        """Differs between any two states, of this or another knowledge base, so it can key a cache."""

    @property
    def edition(self) -> str:
        """Changes when the triples do, but not with aliases or attachments. Keys hold within an edition."""

    @property
    def units(self) -> Sequence[str]:
        """What the `unit` of a record stands for. The first is the empty string."""

    @property
    def languages(self) -> Collection[str]:
        """The language tags that its texts have, or once had."""

    @property
    def relation_keys(self) -> Mapping[str, int]:
        """By id, for all relations, facts or not."""

    @property
    def aliases(self) -> Mapping[str, Sequence[str]]:
        """Those that the user added, by id. The graph may no longer have the id."""

    def info(self) -> GraphInfo: ...

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        """All entities, rows and values that take part in a fact or have a description, by `names.name_keys`.

        Keys that name nothing are left out. Namesakes are never capped.
        """

    def named_with(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        """For each set, up to `limit` names that hold all its `names.words`, the most prominent first."""

    def named_by_prefix(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        """As `named_with`, but the last word of each set need only start a word of the name.

        Where it starts very many, a store may look only at the prominent nodes and at the first few names
        that start with the words.
        """

    def word_counts(self, words: Collection[str]) -> dict[str, int]:
        """How many names hold each word. Unknown words are left out. Built for hundreds of words a call."""

    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]:
        """The steps that lead from each node, with their fact counts. As quick on a hub as on a leaf."""

    def steps_beyond(self, starts: Collection[tuple[int, Step]]) -> dict[tuple[int, Step], dict[Step, int]]:
        """For each start, the steps that lead on from the mediators that it reaches, with fact counts.

        The facts that lead straight back are not counted. At most 200 mediators a start are looked at.
        """

    def follow(self, starts: Collection[int], path: Sequence[Step], limit: int, offset: int = 0) -> Reached:
        """Walk `path` from any of `starts`. Inner nodes must be mediators, and end nodes must not be.

        A walk never returns along the fact that it just used.
        """

    def pairs(self, step: Step, starts: Collection[int] | None, limit: int) -> list[tuple[int, int]]:
        """Up to `limit` facts of this step as (start, end), in any order. None means from every node."""

    def column(self, relation: int, check: Check = unchecked) -> Column:
        """Read-only arrays of uint32. They are empty for a relation that is no fact."""

    def records(self, keys: Keys | Sequence[int], check: Check = unchecked) -> Records:
        """The `arrays.NODE_RECORD` of each key. Keys may repeat, in any order. An unknown one gives zeros."""

    def note_column(
        self, relation: int, subjects: Collection[int] | None, check: Check = unchecked
    ) -> list[tuple[int, Term]]:
        """The triples of a relation that is no fact, by subject and then text. None means every subject."""

    def edges_between(self, some: Collection[int], others: Collection[int]) -> list[Edge]:
        """The facts that join one of `some` to one of `others`, in either direction."""

    def nodes(self, keys: Collection[int]) -> dict[int, Node]: ...

    def foremost(self, keys: Collection[int], limit: int) -> list[Node]:
        """The first of these nodes, in the order of a `Reached`."""

    def values(self, keys: Collection[int]) -> dict[int, str]:
        """The texts of those nodes that are values."""

    def details(self, keys: Collection[int]) -> dict[int, Details]:
        """Types and descriptions. Nodes with neither are left out."""

    def node_keys(self, ids: Collection[str]) -> dict[str, int]:
        """The keys of those canonical ids that the graph holds."""

    def relations(self, keys: Collection[int] | None = None) -> dict[int, Relation]:
        """The given relations, facts or not; by default, all that have facts."""

    def notes(self, ids: Collection[str]) -> list[tuple[str, str, Term]]:
        """The triples of these subjects that are no facts."""

    def triples(self, relations: Collection[str] | None = None) -> Iterator[tuple[Term, str, Term]]:
        """Streams all triples, or those of these relation ids. It ends in an error if any is damaged."""

    def attachment(self, name: str) -> bytes | None: ...


class WriteReport(BaseModel):
    triples: int
    """Distinct triples in the batches."""
    changed: int
    """How many of them were new or, in a removal, were there."""
    total: int
    """Triples in the graph afterwards."""
    before: int = Field(default=0, exclude=True)
    """Triples in the graph beforehand."""
    removed: int = Field(default=0, exclude=True)
    """How many triples of `removals` were there."""
    name_predicates: list[str] = Field(default=[], exclude=True)
    """The user's own that the graph uses afterwards."""


class CheckReport(BaseModel):
    ok: bool
    problems: list[str]
    triples: int | None
    format_version: int | None
    """These two are None if the knowledge base is too damaged to open."""


class Amendment(NamedTuple):
    """A change to what is kept beside the triples."""

    attachments: Mapping[str, bytes | None] = {}
    """None deletes one."""
    aliases: Mapping[str, Collection[str]] = {}
    """All that each of these ids is to have."""


WriteMode = Literal["add", "replace", "remove"]


class Store(Protocol):
    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """Safe to call from many threads. Raises StoreMissing, and creates nothing, if there is no graph."""

    def write(
        self,
        batches: Iterable[pyarrow.RecordBatch],
        mode: WriteMode = "add",
        name_predicates: Collection[str] | None = None,
        removals: Iterable[pyarrow.RecordBatch] = (),
        approve: Callable[[WriteReport], None] | None = None,
    ) -> WriteReport:
        """Apply all of `batches` in one step or, if anything is raised, none. Creates the store if need be.

        A batch has the string columns subject, relation, object, datatype and language, with canonical ids;
        the last three are the fields of the object's `Term`.

        An addition's `name_predicates` join the stored ones, and a replace's take their place. A removal, or
        None, leaves them as they are.

        `removals` are read after `batches`, and taken out in the same step. Both are read under the writer's
        lock, when a snapshot still shows the old graph. `approve` is called last, and may raise to refuse.
        """

    def check(self) -> CheckReport:
        """Read everything, and say what is damaged. It changes nothing."""

    def add_alias(self, id: str, alias: str) -> None:
        """Give an entity or a relation another name. It is no triple, and survives a replace."""

    def remove_alias(self, id: str, alias: str) -> None: ...

    def attach(self, name: str, content: bytes | None) -> None:
        """Keep a file, such as a trained adaptation, with the graph. It survives a replace."""

    def amend(self, change: Callable[[Snapshot], Amendment]) -> None:
        """In one step. `change` is called under the writer's lock, so no other write comes in between."""

    def save_record(self, name: str, text: str | None) -> None:
        """Keep a small text outside all snapshots, or delete it with None. Every process sees it at once.

        It needs neither a graph nor the writer's lock.
        """

    def records(self, prefix: str) -> dict[str, str]:
        """The records whose names start with `prefix`, by their full names. Creates nothing."""

    def drop(self) -> list[str]:
        """Delete the whole knowledge base from its cluster, and give the names of its indices."""

    def close(self) -> None: ...
