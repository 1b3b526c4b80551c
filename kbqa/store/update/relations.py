"""Keeps the relations and forms in step with a change: keys, counts and examples."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from kbqa.store.coding import pack_examples, term_hash, unpack_examples
from kbqa.store.naming import Standing, standing_of
from kbqa.store.staging import Stage, columns_of
from kbqa.store.tables import RelationRow, Tables
from kbqa.store.update.ports import Stored
from kbqa.vocabulary import role_of

MAX_EXAMPLES = 16
_REDRAW_ROWS = 65_536
# A relation's examples are its facts with the lowest draw. A draw looks random but depends only on the
# two terms, so the examples do not depend on the order of loads.
_DRAW = "(s::BIGINT * 1103515245 + o::BIGINT * 1566083941) % 2147483647 * 2147483648 + s"
_HASHED_FACTS = """(SELECT fact.*, s.hash AS s, o.hash AS o
    FROM fact JOIN term AS s ON s.key = subject JOIN term AS o ON o.key = object)"""

Example = tuple[int, int, int]


class RelationUpdate:
    def __init__(self, tables: Tables, before: Stored, stage: Stage, sign: int) -> None:
        self._before, self._stage, self._sign = before, stage, sign
        self._rows, self._forms, self._name_predicates = (
            tables.relations,
            tables.forms,
            tables.name_predicates,
        )
        self._keys = {row.id: key for key, row in self._rows.items()}
        self._next_key = max(self._rows, default=-1) + 1
        self._form_keys = {form: key for key, form in enumerate(self._forms)}
        self._changed: set[int] = set()

    @property
    def mentioned(self) -> list[str]:
        return [self._rows[key].id for key in sorted(self._changed)]

    def code_relation(self, id: str) -> tuple[int, bool]:
        if id not in self._keys:
            self._keys[id] = self._next_key
            self._rows[self._next_key] = RelationRow(self._next_key, id)
            self._next_key += 1
        self._changed.add(self._keys[id])
        return self._keys[id], role_of(id, self._name_predicates).is_fact

    def code_form(self, datatype: str, language: str | None) -> int:
        form = (datatype, language)
        if form not in self._form_keys:
            self._form_keys[form] = len(self._forms)
            self._forms.append(form)
        return self._form_keys[form]

    def standing(self, relation: int, form: int) -> Standing:
        return standing_of(self._rows[relation].id, *self._forms[form], self._name_predicates)

    def count_triples(self) -> None:
        for table in ("fact", "note"):
            for key, count in self._stage.rows(f"SELECT relation, count(*) FROM {table} GROUP BY relation"):
                self._rows[key].triples += self._sign * count

    def count_mediator_facts(self, code: int, change: int) -> None:
        """Of the facts that leave a mediator by this step."""
        row = self._rows[code >> 1]
        row.mediator_subjects += change * (1 - code % 2)
        row.mediator_objects += change * (code % 2)

    def finish(self) -> None:
        if self._sign > 0:
            self._draw_examples(_HASHED_FACTS)
        else:
            self._drop_examples()
        for key in self._changed:
            if not self._rows[key].triples:
                del self._rows[key]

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
        self._stage.run("""
            CREATE TEMP TABLE stored_fact (
                subject UINTEGER, relation INTEGER, object UINTEGER, s INTEGER, o INTEGER)
        """)
        facts = iter(self._before.facts_of(relations))
        while rows := list(islice(facts, _REDRAW_ROWS)):
            *keys, subjects, objects = map(list, zip(*rows, strict=True))
            self._stage.append(
                "stored_fact", [*keys, list(map(term_hash, subjects)), list(map(term_hash, objects))]
            )
