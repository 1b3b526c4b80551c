"""Settles which entity a user means by a name or an id."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from kbqa.browsing import MAX_ENTITIES, Entity, FoundEntity, UnknownEntity, search_entities
from kbqa.errors import InputError
from kbqa.ids import ROW_PREFIX
from kbqa.store.protocol import Snapshot

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

_CLEAR_LEAD = 3
"""A namesake with this many times the facts of the next is taken to be meant."""
_CHOICES_SHOWN = 8


class Meant(NamedTuple):
    entity: Entity
    ids: list[str]
    """Several for the rows of a table that share a name, which are taken together."""

    def keys(self, graph: Snapshot) -> list[int]:
        keys = graph.node_keys(self.ids)
        if not keys:
            raise UnknownEntity(f'"{self.entity.label}" has just been removed from the graph.')
        return [keys[id] for id in self.ids if id in keys]


def resolve(kb: KnowledgeBase, name_or_id: str) -> Meant:
    found = search_entities(kb, name_or_id, MAX_ENTITIES).entities
    if not found:
        raise UnknownEntity(f'No entity has the name or id "{name_or_id}". Check the spelling.')
    # Part of a name will do only if it fits one name: "Poland" must not mean the Kingdom of Poland.
    if found[0].match == "mistyped" or (
        found[0].match == "partial" and len({each.label for each in found}) > 1
    ):
        raise UnknownEntity(f'No entity has the name or id "{name_or_id}". Close names:{_choices(found)}')
    closest = ("name", "alias") if found[0].match == "name" else (found[0].match,)
    rivals = sorted((each for each in found if each.match in closest), key=lambda each: -each.facts)
    best = rivals[0]
    if all(each.id.startswith(ROW_PREFIX) and each.label == best.label for each in rivals):
        ids = [each.id for each in rivals]
    elif len(rivals) == 1 or best.facts >= _CLEAR_LEAD * max(rivals[1].facts, 1):
        ids = [best.id]
    else:
        raise InputError(f'"{name_or_id}" names several entities. Give the id of one:{_choices(rivals)}')
    return Meant(Entity(**best.model_dump(exclude={"match"})), ids)


def _choices(entities: list[FoundEntity]) -> str:
    return "".join(
        f"\n  {each.id}  {each.label}: {(each.description or ', '.join(each.types))[:100]}".removesuffix(": ")
        for each in entities[:_CHOICES_SHOWN]
    )
