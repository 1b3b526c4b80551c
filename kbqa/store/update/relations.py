"""Keeps the relations and forms in step with a change: keys, counts and examples."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kbqa.store.coding import pack_examples, term_hash, unpack_examples
from kbqa.store.naming import Standing, standing_of
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import Stage
from kbqa.store.tables import RelationRow, Tables
from kbqa.store.update.examples import MAX_EXAMPLES, Example, lowest_draws
from kbqa.store.update.ports import Stored
from kbqa.vocabulary import role_of

_REDRAW_ROWS = 65_536

Drawn = Iterator[tuple[int, list[Example]]]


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

    @property
    def last_key(self) -> int:
        return max(self._next_key - 1, 0)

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

    def count_triples(self, facts: SortedRows) -> int:
        """Count these facts and the staged notes. Gives their number."""
        counts = np.zeros(self._next_key, np.int64)
        for _, keys, _ in facts.pages():
            counts += np.bincount(keys, minlength=len(counts))
        for key, count in self._stage.rows("SELECT relation, count(*) FROM note GROUP BY relation"):
            counts[key] += count
        for key in np.flatnonzero(counts).tolist():
            self._rows[key].triples += self._sign * int(counts[key])
        return int(counts.sum())

    def count_mediator_facts(self, code: int, change: int) -> None:
        """Of the facts that leave a mediator by this step."""
        row = self._rows[code >> 1]
        row.mediator_subjects += change * (1 - code % 2)
        row.mediator_objects += change * (code % 2)

    def finish(self, facts: SortedRows, hashes: NDArray[np.int32]) -> None:
        """`hashes` has those of the facts' terms, by key."""
        hashed = (
            [subjects, keys, objects, hashes[subjects].astype(np.int64), hashes[objects].astype(np.int64)]
            for subjects, keys, objects in facts.pages()
        )
        drawn = lowest_draws(hashed, self._next_key)
        if self._sign > 0:
            self._add_examples(drawn)
        elif short := self._drop_examples(drawn):
            self._add_examples(lowest_draws(self._facts_left(short, facts), self._next_key))
        for key in self._changed:
            if not self._rows[key].triples:
                del self._rows[key]

    def _add_examples(self, drawn: Drawn) -> None:
        for key, examples in drawn:
            row = self._rows[key]
            row.examples = pack_examples(sorted(examples + unpack_examples(row.examples))[:MAX_EXAMPLES])

    def _drop_examples(self, drawn: Drawn) -> list[int]:
        """A removed example is among the lowest draws of the removed facts, too. Gives those left short."""
        short = []
        for key, removed in drawn:
            row = self._rows[key]
            kept = [example for example in unpack_examples(row.examples) if example not in removed]
            if len(kept) < min(MAX_EXAMPLES, row.triples):
                short.append(key)
                kept = []  # they are drawn again with the others
            row.examples = pack_examples(kept)
        return short

    def _facts_left(self, relations: list[int], removed: SortedRows) -> Iterator[list[Integers]]:
        stage = self._stage
        stage.run("""
            CREATE TEMP TABLE removed (subject BIGINT, relation BIGINT, object BIGINT);
            CREATE TEMP TABLE stored (subject BIGINT, relation BIGINT, object BIGINT, s BIGINT, o BIGINT);
        """)
        for page in removed.pages():
            stage.append("removed", page)
        facts = iter(self._before.facts_of(relations))
        while rows := list(islice(facts, _REDRAW_ROWS)):
            *keys, subjects, objects = map(list, zip(*rows, strict=True))
            stage.append("stored", [*keys, list(map(term_hash, subjects)), list(map(term_hash, objects))])
        stage.run("CREATE TEMP TABLE kept AS FROM stored ANTI JOIN removed USING (subject, relation, object)")
        return ([column.to_numpy() for column in page.columns] for page in stage.pages("kept"))
