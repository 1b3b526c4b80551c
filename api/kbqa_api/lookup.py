"""Find the entity or relation that a user means by an id or a name."""

from kbqa import KnowledgeBase
from kbqa.errors import InputError
from kbqa.ids import canonical_id
from kbqa.names import key_of, words
from kbqa.store.protocol import NodeKind, Snapshot

_CHOICES_SHOWN = 10


def find_id(kb: KnowledgeBase, id_or_name: str) -> str:
    """Raises InputError when nothing has this id or name, or when several have the name."""
    id = canonical_id(id_or_name)
    with kb.store.snapshot() as graph:
        if graph.node_keys([id]) or any(relation.id == id for relation in graph.relations().values()):
            return id
        found = _named(graph, key_of(words(id_or_name)))
    if not found:
        raise InputError(f'No entity or relation has the id or name "{id_or_name}".')
    if len(found) > 1:
        choices = "".join(f"\n  {id}  {about}" for id, about in list(found.items())[:_CHOICES_SHOWN])
        raise InputError(f'"{id_or_name}" names {len(found):,} things. Give the id of one:{choices}')
    return next(iter(found))


def _named(graph: Snapshot, key: str) -> dict[str, str]:
    """The id of each relation and entity with this name key, and a few words to tell it by."""
    found = {
        relation.id: "a relation"
        for relation in graph.relations().values()
        if any(key_of(words(name)) == key for name in (relation.label, *relation.aliases))
    }
    keys = {match.node for match in graph.named([key]).get(key, []) if match.kind != NodeKind.VALUE}
    details = graph.details(keys)
    for node in sorted(graph.nodes(keys).values(), key=lambda node: (-node.prominence, node.term.text)):
        types, description, _ = details.get(node.key, ((), None, None))
        found.setdefault(node.term.text, description.text if description else ", ".join(types) or node.label)
    return found
