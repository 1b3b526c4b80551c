"""Find the entity, type or relation that a user means by an id or a name."""

from collections.abc import Sequence
from typing import NamedTuple

from kbqa import KnowledgeBase
from kbqa.errors import InputError
from kbqa.glossary.value_aliases import stored_values
from kbqa.ids import canonical_id
from kbqa.messages import either
from kbqa.names import key_of, words
from kbqa.store.protocol import NodeKind, Snapshot
from kbqa.tables import stored_tables

_CHOICES_SHOWN = 10


class Named(NamedTuple):
    id: str
    label: str
    about: str


class SeveralThings(InputError):
    def __init__(self, name: str, found: Sequence[Named]) -> None:
        self.choices = found[:_CHOICES_SHOWN]
        lines = "".join(f"\n  {each.id}  {each.about or each.label}" for each in self.choices)
        super().__init__(
            f'"{name}" names {len(found):,} things. '
            + either(f"Give the id of one:{lines}", "Choose the one that you mean.")
        )


def find_id(kb: KnowledgeBase, id_or_name: str, is_relation: bool = False) -> str | None:
    """None for a stored value. Raises InputError if nothing has this id or name, or several do."""
    id = canonical_id(id_or_name)
    with kb.store.snapshot() as graph:
        if id in graph.relation_keys or (graph.node_keys([id]) and not is_relation):
            return id
        found = _relations(graph, id_or_name) if is_relation else _named(graph, id_or_name)
        if not found and not is_relation and stored_values(id_or_name, graph):
            return None
    if not found:
        raise InputError(
            either(
                f'No {"" if is_relation else "entity or "}relation has the id or name "{id_or_name}".',
                f'{"No link" if is_relation else "Nothing"} has the name "{id_or_name}". '
                "Spell it as in your data.",
            )
        )
    if len(found) > 1:
        raise SeveralThings(id_or_name, found)
    return found[0].id


def _relations(graph: Snapshot, name: str) -> list[Named]:
    key = key_of(words(name))
    relations = [
        relation
        for relation in graph.relations().values()
        if any(key_of(words(own)) == key for own in (relation.label, *relation.aliases))
    ]
    details = graph.details({each.examples[0][0] for each in relations if each.examples})
    owners = (details.get(each.examples[0][0]) if each.examples else None for each in relations)
    return [
        Named(each.id, each.label, "a relation" + (f" of {own.types[0]}" if own and own.types else ""))
        for each, own in zip(relations, owners, strict=True)
    ]


def _named(graph: Snapshot, name: str) -> list[Named]:
    """A table goes before the foreign keys that are named after it."""
    key, relations, found = key_of(words(name)), _relations(graph, name), []
    keys = {match.node for match in graph.named([key]).get(key, []) if match.kind != NodeKind.VALUE}
    for table in stored_tables(graph):
        if key in (key_of(words(each)) for each in (table.label, table.table)):
            return [Named(table.type, table.label, "a type")]
    details = graph.details(keys)
    for node in sorted(graph.nodes(keys).values(), key=lambda node: (-node.prominence, node.term.text)):
        types, description, _ = details.get(node.key, ((), None, None))
        if all(node.term.text != each.id for each in relations):
            found.append(
                Named(node.term.text, node.label, description.text if description else ", ".join(types))
            )
    return relations + found
