"""What one version's small tables say of relations and terms. All snapshots of that version share it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from kbqa.ids import relation_words
from kbqa.store.coding import OLDEST_FORMAT, Note
from kbqa.store.errors import StoreDamaged
from kbqa.store.example_pairs import ExamplePairs
from kbqa.store.naming import Caption, Standing, is_caption, standing_of
from kbqa.store.protocol import Details, GraphInfo, Relation, Step, Term
from kbqa.store.tables import RelationRow, Tables
from kbqa.vocabulary import LITERAL_FORM, NAME_LINKS, Role, property_of, role_of

if TYPE_CHECKING:
    from kbqa.store.columnar import Columnar

NotesOfIds = Callable[[Collection[str]], Iterable[tuple[str, int, int, str]]]
"""Reads the notes of these ids, with each id in the place of its key."""


class Catalog:
    def __init__(self, tables: Tables, version: str) -> None:
        self.tables, self.version, self.forms = tables, version, tables.forms
        rows = tables.relations.values()
        self.relation_ids = {row.key: row.id for row in rows}
        self.relation_keys = {row.id: row.key for row in rows}
        self.has_blocks = tables.format_version > OLDEST_FORMAT
        self.roles = {row.key: role_of(row.id, tables.name_predicates) for row in rows}
        if not self.has_blocks and LITERAL_FORM in self.relation_keys.keys() - tables.name_predicates:
            self.roles[self.relation_keys[LITERAL_FORM]] = Role.FACT  # as format 1 stored it
        self.edge_relations = {key for key, role in self.roles.items() if role.is_fact}
        self.fact_relations = sorted(
            self.edge_relations - self.keys_of(NAME_LINKS if self.has_blocks else ())
        )
        self.steps = {key << 1 | back: Step(key, not back) for key in self.fact_relations for back in (0, 1)}
        self.steps_to_mediators = {row.key << 1 for row in rows if row.mediator_objects}
        self.steps_to_mediators |= {row.key << 1 | 1 for row in rows if row.mediator_subjects}
        self.type_steps = tuple(key << 1 for key, role in self.roles.items() if role is Role.TYPE)
        self.description_relations = frozenset(
            key for key, role in self.roles.items() if role is Role.DESCRIPTION
        )
        self._relations: dict[int, Relation] = {}
        self._standings: dict[tuple[int, int], Standing] = {}

    @cached_property
    def columnar(self) -> Columnar:
        from kbqa.store.columnar import Columnar  # it brings NumPy, which most commands have no use for

        return Columnar(self.tables)

    def confirm_count(self, relation: int, count: int) -> None:
        row = self.tables.relations.get(relation)
        if row and count != row.triples:
            raise StoreDamaged(f"{count:,} triples of {row.id} were read, and {row.triples:,} were stored")

    def info(self, bytes_on_disk: int) -> GraphInfo:
        return GraphInfo(
            triples=self.tables.triples,
            entities=self.tables.entities,
            relations=len(self.fact_relations),
            names=self.tables.names,
            format_version=self.tables.format_version,
            bytes_on_disk=bytes_on_disk,
        )

    def fact_count(self, relation: int) -> int:
        return self.tables.relations[relation].triples if relation in self.edge_relations else 0

    def keys_of(self, relations: Collection[str] | None) -> set[int]:
        """Of those relations that the graph holds. None means all."""
        known = self.relation_keys
        return {known[id] for id in (known if relations is None else relations) if id in known}

    def term(self, text: str, form: int) -> Term:
        return Term(text, *self.forms[form])

    def as_triples(self, notes: Iterable[tuple[str, int, int, str]]) -> list[tuple[str, str, Term]]:
        return [
            (id, self.relation_ids[relation], self.term(text, form)) for id, relation, form, text in notes
        ]

    def details(self, types: Iterable[tuple[int, int, str]], notes: Iterable[Note]) -> dict[int, Details]:
        """From rows of a node, its type's prominence and that type's label, and from the nodes' notes."""
        labels: dict[int, dict[str, None]] = defaultdict(dict)
        for key, _, label in sorted(types, key=lambda row: (-row[1], row[2])):
            labels[key][label] = None
        found = {key: Details(tuple(own), None, None) for key, own in labels.items()}
        if not notes:
            return found
        offers = [
            (standing, text, str(self.forms[form]), key, form, relation)
            for key, relation, form, text in notes
            if relation in self.description_relations
            and is_caption(standing := self._standing(relation, form), text)
        ]
        for _, text, _, key, form, relation in sorted(offers, reverse=True):
            found[key] = Details(tuple(labels[key]), self.term(text, form), relation)
        return found

    def relations(self, keys: Collection[int] | None, read_notes: NotesOfIds) -> dict[int, Relation]:
        keys, known, rows = (
            self.fact_relations if keys is None else keys,
            self._relations,
            self.tables.relations,
        )
        if missing := [rows[key] for key in keys if key not in known and key in rows]:
            captions = defaultdict(list)
            for id, relation, form, text in read_notes({id for row in missing for id in _sources(row.id)}):
                if is_caption(standing := self._standing(relation, form), text):
                    captions[id].append((standing, text))
            known.update({row.key: self._relation(row, captions) for row in missing})
        return {key: known[key] for key in keys if key in known}

    def _relation(self, row: RelationRow, captions: dict[str, list[Caption]]) -> Relation:
        sources = _sources(row.id)
        wording = _wording(
            row.id,
            [caption for source in sources for caption in sorted(captions[source])],
            [alias for source in sources for alias in self.tables.aliases.get(source, ())],
        )
        facts = self.fact_count(row.key)
        pairs = ExamplePairs(row.examples)
        return Relation(
            row.key, row.id, *wording, facts, pairs, row.mediator_subjects > 0, row.mediator_objects > 0
        )

    def _standing(self, relation: int, form: int) -> Standing:
        if (relation, form) not in self._standings:
            found = standing_of(self.relation_ids[relation], *self.forms[form], self.tables.name_predicates)
            self._standings[relation, form] = found
        return self._standings[relation, form]


def _sources(id: str) -> tuple[str, str]:
    """The ids whose names a relation takes."""
    return id, property_of(id) or id


def _wording(
    id: str, captions: list[Caption], user_aliases: list[str]
) -> tuple[str, tuple[str, ...], str | None]:
    """A relation's label, aliases and description. Foreign names are a last resort."""
    english = [(standing.role, text) for standing, text in captions if not standing.is_foreign]
    names = [text for role, text in english if role is Role.NAME]
    aliases = [text for role, text in english if role is Role.ALIAS]
    descriptions = [text for role, text in english if role is Role.DESCRIPTION]
    if not names:
        foreign = [text for standing, text in captions if standing.role is Role.NAME]
        names = [foreign[0] if foreign and property_of(id) else relation_words(id), *foreign[:1]]
    label, *others = dict.fromkeys([*names, *aliases, *user_aliases])
    return label, tuple(others), descriptions[0] if descriptions else None
