"""Settles which entity a user means by a name or an id."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from kbqa.browsing import MAX_ENTITIES, UnknownEntity, entities_of, rank_entities
from kbqa.errors import InputError
from kbqa.exploring.results import NamedEntity
from kbqa.messages import either
from kbqa.names import key_of, words
from kbqa.store.protocol import Node, NodeKind, Snapshot

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

_CLEAR_LEAD = 3
"""A namesake with this many times the facts of the next is taken to be meant."""
_CHOICES_SHOWN = 8


class Meant(NamedTuple):
    entity: NamedEntity
    ids: list[str]
    """Several for the rows of a table that share a name, which are taken together."""

    def keys(self, graph: Snapshot) -> list[int]:
        keys = graph.node_keys(self.ids)
        if not keys:
            raise UnknownEntity(f'"{self.entity.label}" has just been removed from the graph.')
        return [keys[id] for id in self.ids if id in keys]


def resolve(kb: KnowledgeBase, name_or_id: str) -> Meant:
    with kb.store.snapshot() as graph:
        rivals, is_partial = _rivals(graph, name_or_id)
        best = rivals[0]
        if all(each.kind == NodeKind.ROW and each.label == best.label for each in rivals):
            meant = rivals
        elif len(rivals) == 1 or best.prominence >= _CLEAR_LEAD * max(rivals[1].prominence, 1):
            meant = [best]
        else:
            mend = either(f" Give the id of one:{_choices(graph, rivals)}", " Choose one.")
            raise InputError(f'"{name_or_id}" names several entities.' + mend)
        (entity,) = entities_of(graph, [best])
    notice = f'Nothing is called just "{name_or_id}", so it was taken for "{best.label}".'
    named = NamedEntity(**dict(entity), notice=notice if is_partial else None)
    return Meant(named, [each.term.text for each in meant])


def _rivals(graph: Snapshot, text: str) -> tuple[list[Node], bool]:
    """All that match the most closely, however many they are, and whether they do only in part."""
    ranks = rank_entities(graph, text, MAX_ENTITIES)
    if not ranks:
        raise _unknown(text, " Check the spelling.")
    match = min(ranks.values()).match
    closest = ("name", "alias") if match == "name" else (match,)
    nodes = graph.nodes([key for key, rank in ranks.items() if rank.match in closest])
    # Part of a name will do only if it fits one name: "Poland" must not mean the Kingdom of Poland.
    if match == "mistyped" or (match == "partial" and len({each.label for each in nodes.values()}) > 1):
        raise _unknown(text, either(f" Close names:{_choices(graph, _in_order(nodes))}", ""))
    if match == "partial":
        nodes |= _labelled(graph, next(iter(nodes.values())).label)
    return _in_order(nodes), match == "partial"


def _unknown(text: str, mend: str) -> UnknownEntity:
    return UnknownEntity(f'No entity has the name or id "{text}".' + mend)


def _labelled(graph: Snapshot, label: str) -> dict[int, Node]:
    """A search for part of a name gives only the first of its bearers."""
    key = key_of(words(label))
    found = {each.node for each in graph.named([key]).get(key, []) if each.kind != NodeKind.VALUE}
    return {node.key: node for node in graph.nodes(found).values() if node.label == label}


def _in_order(nodes: dict[int, Node]) -> list[Node]:
    return sorted(nodes.values(), key=lambda node: (-node.prominence, node.term.text))


def _choices(graph: Snapshot, nodes: list[Node]) -> str:
    return "".join(
        f"\n  {each.id}  {each.label}: {(each.about or '')[:100]}".removesuffix(": ")
        for each in entities_of(graph, nodes[:_CHOICES_SHOWN])
    )
