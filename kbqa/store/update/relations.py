"""Keeps the relations and forms in step with a change: keys, counts and examples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.store.blocks import as_column, as_facts
from kbqa.store.coding import DIGEST_MASK, pack_examples, term_hash, triple_digest, unpack_examples
from kbqa.store.naming import Standing, standing_of
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import Stage
from kbqa.store.tables import RelationRow, Tables
from kbqa.store.update.columns import ColumnUpdate, are_among
from kbqa.store.update.examples import MAX_EXAMPLES, Example, lowest_draws
from kbqa.store.update.ports import Stored
from kbqa.vocabulary import role_of

Drawn = Iterator[tuple[int, list[Example]]]


class TermColumns(NamedTuple):
    """Of the terms of a change, by key."""

    hashes: NDArray[np.int32]
    forms: NDArray[np.int32]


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
        self._digests = np.zeros(0, np.int64)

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

    def count_triples(self, fact_counts: Integers) -> int:
        """Count so many facts of each relation, and the staged notes. Gives their number."""
        counts, self._digests = fact_counts.copy(), np.zeros_like(fact_counts)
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

    def digest(
        self, keys: Integers, subject_hashes: Integers, object_hashes: Integers, forms: Integers
    ) -> None:
        """Take changed triples into their relations' checksums."""
        np.add.at(self._digests, keys, triple_digest(subject_hashes, object_hashes, forms))

    def finish(self, facts: SortedRows, terms: TermColumns, columns: ColumnUpdate) -> None:
        """Call it before the columns are changed."""
        drawn = lowest_draws(self._hashed(facts, terms), self._next_key)
        if self._sign > 0:
            self._add_examples(drawn)
        else:
            left = (
                page for key in self._drop_examples(drawn) for page in self._facts_left(key, facts, columns)
            )
            self._add_examples(lowest_draws(left, self._next_key))
        for key in self._changed:
            row = self._rows[key]
            row.digest = row.digest + self._sign * int(self._digests[key]) & DIGEST_MASK
            if not row.triples:
                del self._rows[key]

    def _hashed(self, facts: SortedRows, terms: TermColumns) -> Iterator[list[Integers]]:
        for keys, subjects, objects in facts.pages():
            subject_hashes, object_hashes = (
                terms.hashes[ends].astype(np.int64) for ends in (subjects, objects)
            )
            self.digest(keys, subject_hashes, object_hashes, terms.forms[objects].astype(np.int64))
            yield [subjects, keys, objects, subject_hashes, object_hashes]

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

    def _facts_left(self, key: int, removed: SortedRows, columns: ColumnUpdate) -> Iterator[list[Integers]]:
        gone = np.concatenate([as_facts(*page[1:]) for page in removed.pages(key, key)])
        for facts in columns.stored_facts(key):
            ends = np.array(as_column(facts[~are_among(facts, gone)]), np.int64)
            nodes, places = np.unique(ends, return_inverse=True)
            terms = self._before.terms(nodes.tolist())
            hashes = np.array([term_hash(terms[node][0]) for node in nodes.tolist()], np.int64)
            yield [ends[0], np.full(len(ends[0]), key), ends[1], *hashes[places]]
