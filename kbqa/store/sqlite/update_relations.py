"""Keeps the relation and form tables in step with a change: keys, counts and examples."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from kbqa.store.naming import Standing, standing_of
from kbqa.store.sqlite.schema import LISTED_FACTS, json_list, pack_examples, term_hash, unpack_examples
from kbqa.store.sqlite.writer import Writer
from kbqa.store.staging import Stage, columns_of
from kbqa.vocabulary import role_of

MAX_EXAMPLES = 16
_REDRAW_ROWS = 65_536
# A relation's examples are its facts with the lowest draw. A draw looks random but depends only on the
# two terms, so the examples do not depend on the order of loads.
_DRAW = "(s::BIGINT * 1103515245 + o::BIGINT * 1566083941) % 2147483647 * 2147483648 + s"
_HASHED_FACTS = """(SELECT fact.*, s.hash AS s, o.hash AS o
    FROM fact JOIN term AS s ON s.key = subject JOIN term AS o ON o.key = object)"""

Example = tuple[int, int, int]


@dataclass
class _Row:
    key: int
    id: str
    triples: int = 0
    mediator_subjects: int = 0
    mediator_objects: int = 0
    examples: bytes = b""


class RelationUpdate:
    def __init__(
        self,
        before: sqlite3.Connection,
        writer: Writer,
        stage: Stage,
        sign: int,
        name_predicates: Collection[str],
    ) -> None:
        self._before, self._writer, self._stage, self._sign = before, writer, stage, sign
        known = {id for (id,) in before.execute("SELECT id FROM name_predicate")}
        writer.insert("name_predicate", [sorted(set(name_predicates) - known)])
        self._name_predicates = known.union(name_predicates)
        self._rows = {row[0]: _Row(*row) for row in before.execute("SELECT * FROM relation")}
        self._stored = frozenset(self._rows)
        self._keys = {row.id: key for key, row in self._rows.items()}
        self._next_key = max(self._rows, default=-1) + 1
        self._forms = [(datatype, language) for _, datatype, language in before.execute("SELECT * FROM form")]
        self._form_keys = {form: key for key, form in enumerate(self._forms)}
        self._changed: set[int] = set()
        self.mediator_facts: Counter[int] = Counter()
        """By step code, the change in the number of facts that start at a mediator."""
        self.ids_in_use: set[str] = set()

    @property
    def mentioned(self) -> list[str]:
        return [self._rows[key].id for key in sorted(self._changed)]

    def code_relation(self, id: str) -> tuple[int, bool]:
        if id not in self._keys:
            self._keys[id] = self._next_key
            self._rows[self._next_key] = _Row(self._next_key, id)
            self._next_key += 1
        self._changed.add(self._keys[id])
        return self._keys[id], role_of(id, self._name_predicates).is_fact

    def code_form(self, datatype: str, language: str | None) -> int:
        form = (datatype, language)
        if form not in self._form_keys:
            self._form_keys[form] = len(self._forms)
            self._forms.append(form)
            self._writer.execute("INSERT INTO form VALUES (?, ?, ?)", [self._form_keys[form], *form])
        return self._form_keys[form]

    def standing(self, relation: int, form: int) -> Standing:
        return standing_of(self._rows[relation].id, *self._forms[form], self._name_predicates)

    def count_triples(self) -> None:
        for table in ("fact", "note"):
            for key, count in self._stage.rows(f"SELECT relation, count(*) FROM {table} GROUP BY relation"):
                self._rows[key].triples += self._sign * count
        self.ids_in_use = {row.id for row in self._rows.values() if row.triples}

    def write(self) -> int:
        """Returns the number of triples in the graph."""
        for code, change in self.mediator_facts.items():
            row = self._rows[code >> 1]
            row.mediator_subjects += change * (1 - code % 2)
            row.mediator_objects += change * (code % 2)
            self._changed.add(row.key)
        if self._sign > 0:
            self._draw_examples(_HASHED_FACTS)
        else:
            self._drop_examples()
        self._list_subjects()
        self._writer.delete("relation", ["key"], [sorted(self._changed)])
        if kept := [tuple(vars(row).values()) for key in self._changed if (row := self._rows[key]).triples]:
            self._writer.insert("relation", list(zip(*kept, strict=True)))
        return sum(row.triples for row in self._rows.values())

    def _list_subjects(self) -> None:
        """A list may keep nodes that have lost the relation, since readers look each one up."""
        small = {key for key in self._changed if 0 < self._rows[key].triples <= LISTED_FACTS}
        self._writer.delete("subject", ["relation"], [sorted(self._changed - small)])
        if self._sign < 0 or not small:
            return
        lists = self._stage.table(f"""SELECT relation, list(subject) AS nodes FROM fact
            SEMI JOIN (SELECT unnest({json_list(small)}) AS relation) USING (relation) GROUP BY relation""")
        for key, nodes in zip(lists["relation"].to_pylist(), lists["nodes"], strict=True):
            old = self._before.execute("SELECT nodes FROM subject WHERE relation = ?", [key]).fetchone()
            if old or key not in self._stored:
                listed = np.concatenate([np.frombuffer(old[0] if old else b"", "<u4"), nodes.values])
                listed.sort()
                listed = listed[np.diff(listed, prepend=0) > 0].astype("<u4")
                self._writer.execute("REPLACE INTO subject VALUES (?, ?)", [key, listed.tobytes()])

    def _lowest_draws(self, facts: str) -> Iterator[tuple[int, list[Example]]]:
        """Two passes over plain numbers are several times quicker than one that keeps whole examples."""
        drawn = f"(SELECT *, {_DRAW} AS draw FROM {facts})"
        lowest = self._stage.table(f"""
            SELECT relation, draw, subject, object FROM {drawn} JOIN (
                SELECT relation, list_max(min(draw, {MAX_EXAMPLES})) AS highest FROM {drawn} GROUP BY relation
            ) USING (relation) WHERE draw <= highest ORDER BY ALL
        """)
        relations, *columns = columns_of(lowest)
        examples = zip(*columns, strict=True)
        return ((key, list(islice(examples, count))) for key, count in Counter(relations).items())

    def _draw_examples(self, facts: str) -> None:
        for key, drawn in self._lowest_draws(facts):
            row = self._rows[key]
            row.examples = pack_examples(sorted({*drawn, *unpack_examples(row.examples)})[:MAX_EXAMPLES])

    def _drop_examples(self) -> None:
        """A removed example is among the lowest draws of the removed facts, too."""
        short = []
        for key, removed in self._lowest_draws(_HASHED_FACTS):
            row = self._rows[key]
            kept = [example for example in unpack_examples(row.examples) if example not in removed]
            row.examples = pack_examples(kept)
            if len(kept) < min(MAX_EXAMPLES, row.triples):
                short.append(key)
        if short:
            self._stage_facts_of(short)
            self._draw_examples("(FROM stored_fact ANTI JOIN fact USING (subject, relation, object))")

    def _stage_facts_of(self, relations: list[int]) -> None:
        """Reads every edge once. An index by relation would cost each load more than this rare scan does."""
        self._stage.run("""
            CREATE TEMP TABLE stored_fact (
                subject UINTEGER, relation INTEGER, object UINTEGER, s INTEGER, o INTEGER)
        """)
        cursor = self._before.execute(
            """SELECT node, step >> 1, target, s.text, o.text FROM edge
            CROSS JOIN node AS s ON s.key = node CROSS JOIN node AS o ON o.key = target
            WHERE +step IN (SELECT value << 1 FROM json_each(?))""",
            [json_list(relations)],
        )
        while rows := cursor.fetchmany(_REDRAW_ROWS):
            *keys, subjects, objects = map(list, zip(*rows, strict=True))
            self._stage.append(
                "stored_fact", [*keys, list(map(term_hash, subjects)), list(map(term_hash, objects))]
            )
