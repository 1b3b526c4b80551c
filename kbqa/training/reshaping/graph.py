"""A small graph in memory, with the gold trees that have to follow each change to it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from kbqa.query import tree as t
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import UNLIMITED, Node, NodeKind, Step, Term
from kbqa.training.parser_data import Annotation

XSD_STRING = "http://www.w3.org/2001/XMLSchema#string"
Pairs = list[tuple[int, int]]


class Inexpressible(Exception):
    """The new shape has no tree with the same meaning."""


@dataclass
class Graph:
    """Nodes and relations keep the keys that they were read with."""

    nodes: dict[int, Node]
    facts: dict[int, Pairs]
    notes: dict[int, list[tuple[int, Term]]]
    """Names, captions and descriptions, by relation."""
    ids: dict[int, str]
    """Of the relations whose ids matter. The others get opaque ones."""
    labels: dict[int, str]
    """Of the relations that may change. The others are standard ones, or are named in axioms."""
    members: dict[int, frozenset[int]]
    """Of each class, with those of its subclasses."""
    identifiers: set[int]
    """The relations that hold tables' keys."""
    annotations: list[Annotation]
    _keys: Iterator[int] = field(default_factory=lambda: count(UNLIMITED + 1))

    def new_key(self) -> int:
        return next(self._keys)

    def add_node(self, term: Term, kind: NodeKind) -> int:
        key = self.new_key()
        self.nodes[key] = Node(key, term, kind, term.text, 0)
        return key

    def add_relation(self, label: str, facts: Pairs) -> int:
        key = self.new_key()
        self.labels[key], self.facts[key] = label, facts
        return key

    def remove_relation(self, relation: int) -> Pairs:
        self.labels.pop(relation, None)
        self.ids.pop(relation, None)
        return self.facts.pop(relation)

    def add_note(self, node: int, predicate: str, text: str) -> None:
        relation = next((key for key, id in self.ids.items() if id == predicate), None)
        if relation is None:
            self.ids[relation := self.new_key()] = predicate
        self.notes.setdefault(relation, []).append((node, Term(text, XSD_STRING)))

    def keep_notes(self, nodes: Collection[int]) -> None:
        self.notes = {key: [note for note in own if note[0] in nodes] for key, own in self.notes.items()}

    def starts(self, step: Step) -> frozenset[int]:
        return frozenset(pair[not step.forward] for pair in self.facts[step.relation])

    def kinds(self, step: Step) -> set[NodeKind]:
        """Of the nodes that it starts from."""
        return {self.nodes[node].kind for node in self.starts(step)}

    def links(self) -> list[int]:
        """The relations between things that may change."""
        return [key for key in self.labels if NodeKind.VALUE not in self.kinds(Step(key, False))]

    def type_of(self, nodes: frozenset[int]) -> int | None:
        """The narrowest class of all that have one. A dangling key leads to a node with none."""
        typed = frozenset[int]().union(*(own & nodes for own in self.members.values()))
        types = [type for type, own in self.members.items() if typed and typed <= own]
        return min(types, key=lambda type: len(self.members[type]), default=None)

    def type_label(self, step: Step) -> str | None:
        """Of the nodes that it starts from."""
        type = self.type_of(self.starts(step))
        return None if type is None else spelled_out(self.nodes[type].label)

    def rewrite(self, change: Callable[[t.Query], t.Query]) -> None:
        self.annotations = rewritten(self.annotations, change)

    def rewrite_nodes(self, change: Callable[[Any], Any]) -> None:
        self.rewrite(lambda query: bottom_up(query, change))


def rewritten(annotations: Collection[Annotation], change: Callable[[t.Query], t.Query]) -> list[Annotation]:
    """Without those that are inexpressible. The wordings of a question share a tree, which changes once."""
    changed: dict[t.Query | None, t.Query | None] = {None: None}
    for query in dict.fromkeys(each.query for each in annotations if each.query):
        with suppress(Inexpressible):
            changed[query] = change(query)
    return [Annotation(text, changed[query]) for text, query in annotations if query in changed]


def bottom_up(tree: Any, change: Callable[[Any], Any]) -> Any:
    return change(t.rebuilt(tree, lambda child: bottom_up(child, change)))


def steps_in(query: t.Query | t.Order | None) -> Iterator[Step]:
    for node in t.descendants(query) if query else ():
        yield from node.path if isinstance(node, t.Follow) else ()
        yield from [node.step] if isinstance(node, t.Owners) else ()


def with_steps(node: Any, change: Callable[[Step], Step]) -> Any:
    """Changes the node's own steps, and not those below it."""
    if isinstance(node, t.Follow):
        return replace(node, path=tuple(map(change, node.path)))
    return replace(node, step=change(node.step)) if isinstance(node, t.Owners) else node
