"""The small tables of one version of the graph, read once and shared by all its snapshots."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from kbqa.ids import relation_words
from kbqa.store.naming import Caption, Standing, is_caption, standing_of
from kbqa.store.protocol import Node, NodeKind, Relation, Step, Term
from kbqa.store.sqlite.schema import json_list, term_hash, unpack_examples
from kbqa.vocabulary import Role, property_of, role_of

KINDS = tuple(NodeKind)
LABEL = "iif(node.label = '', node.text, node.label)"
NODE_COLUMNS = f"node.key, node.text, node.form, node.kind, {LABEL}, node.prominence"
WANTED_NODES = "json_each(?) AS wanted CROSS JOIN node ON node.key = wanted.value"


class Catalog:
    def __init__(self, db: sqlite3.Connection, version: str) -> None:
        self.version = version
        self.forms: dict[int, tuple[str | None, str | None]] = {
            key: (datatype, language) for key, datatype, language in db.execute("SELECT * FROM form")
        }
        self.name_predicates = frozenset(id for (id,) in db.execute("SELECT id FROM name_predicate"))
        rows = db.execute("SELECT key, id, mediator_subjects, mediator_objects FROM relation").fetchall()
        self.relation_ids: dict[int, str] = {row[0]: row[1] for row in rows}
        self.roles = {key: role_of(id, self.name_predicates) for key, id in self.relation_ids.items()}
        self.fact_relations = [key for key, role in self.roles.items() if role.is_fact]
        self.steps = {key << 1 | back: Step(key, not back) for key in self.fact_relations for back in (0, 1)}
        self.steps_to_mediators = {row[0] << 1 | back for row in rows for back in (0, 1) if row[3 - back]}
        self.type_steps = ",".join(str(key << 1) for key in self.having(Role.TYPE))
        self.description_relations = ",".join(map(str, self.having(Role.DESCRIPTION)))
        self._relations: dict[int, Relation] = {}
        self._standings: dict[tuple[int, int], Standing] = {}

    def having(self, *roles: Role) -> list[int]:
        return [key for key, role in self.roles.items() if role in roles]

    def term(self, text: str, form: int) -> Term:
        return Term(text, *self.forms[form])

    def node(self, row: tuple[Any, ...]) -> Node:
        """From a row that starts with NODE_COLUMNS."""
        return Node(row[0], Term(row[1], *self.forms[row[2]]), KINDS[row[3]], row[4], row[5])

    def standing(self, relation: int, form: int) -> Standing:
        if (relation, form) not in self._standings:
            found = standing_of(self.relation_ids[relation], *self.forms[form], self.name_predicates)
            self._standings[relation, form] = found
        return self._standings[relation, form]

    def relations(self, db: sqlite3.Connection, keys: Collection[int]) -> dict[int, Relation]:
        known = self._relations
        if missing := [key for key in keys if key not in known and key in self.roles]:
            known.update(self._read_relations(db, missing))
        return {key: known[key] for key in keys if key in known}

    def _read_relations(self, db: sqlite3.Connection, keys: list[int]) -> dict[int, Relation]:
        ids = [self.relation_ids[key] for key in keys]
        captions = self._captions(db, [*ids, *filter(None, map(property_of, ids))])
        user_aliases = read_aliases(db)
        relations = {}
        for key, id, triples, mediator_subjects, mediator_objects, examples in db.execute(
            "SELECT * FROM relation WHERE key IN (SELECT value FROM json_each(?))",
            [json_list(keys)],
        ):
            sources = (id, property_of(id) or id)
            label, aliases, description = _wording(
                id,
                [caption for source in sources for caption in sorted(captions[source])],
                [alias for source in sources for alias in user_aliases[source]],
            )
            facts = triples if self.roles[key].is_fact else 0
            pairs = tuple(example[1:] for example in unpack_examples(examples))
            relations[key] = Relation(
                key,
                id,
                label,
                aliases,
                description,
                facts,
                pairs,
                mediator_subjects > 0,
                mediator_objects > 0,
            )
        return relations

    def _captions(self, db: sqlite3.Connection, ids: list[str]) -> dict[str, list[Caption]]:
        id_of = {key: id for id, key in find_ids(db, ids).items()}
        captions = defaultdict(list)
        for node, relation, form, text in read_notes(db, id_of):
            if is_caption(standing := self.standing(relation, form), text):
                captions[id_of[node]].append((standing, text))
        return captions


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


def read_aliases(db: sqlite3.Connection) -> defaultdict[str, list[str]]:
    aliases = defaultdict(list)
    for id, alias in db.execute("SELECT id, alias FROM alias ORDER BY id, alias"):
        aliases[id].append(alias)
    return aliases


def read_notes(db: sqlite3.Connection, nodes: Iterable[int]) -> sqlite3.Cursor:
    return db.execute(
        "SELECT note.* FROM json_each(?) AS wanted CROSS JOIN note ON note.node = wanted.value",
        [json_list(nodes)],
    )


def last_node_key(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(key), 0) FROM node").fetchone()[0])


def find_terms(db: sqlite3.Connection, hashes: Iterable[int]) -> dict[tuple[str, int], int]:
    """The keys, by text and form, of all nodes with one of these hashes."""
    rows = db.execute(
        """SELECT node.text, node.form, node.key FROM json_each(?) AS wanted
        CROSS JOIN node_hash ON node_hash.hash = wanted.value CROSS JOIN node ON node.key = node_hash.node""",
        [json_list(hashes)],
    )
    return {(text, form): key for text, form, key in rows}


def find_ids(db: sqlite3.Connection, ids: Collection[str]) -> dict[str, int]:
    found = find_terms(db, map(term_hash, ids))
    return {id: found[id, 0] for id in ids if (id, 0) in found}
