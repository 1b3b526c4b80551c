"""What the snapshots of all stores do in the same way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from kbqa.store.catalog import Catalog
from kbqa.store.coding import DIGEST_MASK, Address, Note, step_code, term_hash, triple_digest
from kbqa.store.errors import StoreDamaged
from kbqa.store.protocol import Check, GraphInfo, Node, Reached, Relation, Step, Term, unchecked
from kbqa.store.versions import edition_of

if TYPE_CHECKING:
    from kbqa.store.arrays import Column, Keys, Records

_MAX_CONFIRMED = 100
"""The facts of so many nodes are compared with their counts, since a store may skip what is damaged."""

_Found = TypeVar("_Found")
Pairs = list[tuple[int, int]]
CodedTriple = tuple[str, int, int, str]
"""A subject's id, a relation's key, and an object's form and text."""


class BaseSnapshot(ABC):
    is_remote: bool

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @abstractmethod
    def nodes(self, keys: Collection[int]) -> dict[int, Node]: ...

    @abstractmethod
    def info(self) -> GraphInfo: ...

    @abstractmethod
    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]: ...

    @abstractmethod
    def attachment(self, name: str) -> bytes | None: ...

    @abstractmethod
    def attachment_names(self) -> list[str]: ...

    @abstractmethod
    def verify_indexes(self) -> None:
        """Raises StoreDamaged for a fault in what only this kind of store has."""

    @abstractmethod
    def _step_counts(self, nodes: Collection[int]) -> dict[int, dict[int, int]]: ...

    @abstractmethod
    def _notes_of_ids(self, ids: Collection[str]) -> list[CodedTriple]: ...

    @abstractmethod
    def _notes_of(self, relation: int, subjects: Collection[int] | None) -> Iterable[Iterable[Note]]:
        """In order of subject, and in pages that are each quick to read."""

    @abstractmethod
    def _triples(self, relations: set[int]) -> Iterable[CodedTriple]: ...

    @abstractmethod
    def blocks(self, addresses: Collection[Address]) -> Mapping[Address, bytes]: ...

    @abstractmethod
    def column_blocks(self, relation: int) -> Iterable[tuple[Address, bytes]]:
        """In order."""

    @abstractmethod
    def edge_pages(self, relation: int) -> Iterable[Pairs]:
        """Its facts without the blocks, in any order, and in pages that are each quick to read."""

    @property
    def version(self) -> str:
        return self.catalog.version

    @property
    def edition(self) -> str:
        return edition_of(self.version)

    @property
    def units(self) -> Sequence[str]:
        return self.catalog.columnar.units

    @property
    def languages(self) -> Collection[str]:
        return {language for _, language in self.catalog.forms if language}

    @property
    def relation_keys(self) -> Mapping[str, int]:
        return self.catalog.relation_keys

    @property
    def aliases(self) -> Mapping[str, Sequence[str]]:
        return {id: own for id, own in self.catalog.tables.aliases.items() if own}

    def relations(self, keys: Collection[int] | None = None) -> dict[int, Relation]:
        return self.catalog.relations(keys, self._notes_of_ids)

    def notes(self, ids: Collection[str]) -> list[tuple[str, str, Term]]:
        return self.catalog.as_triples(self._notes_of_ids(ids))

    def note_column(
        self, relation: int, subjects: Collection[int] | None, check: Check = unchecked
    ) -> list[tuple[int, Term]]:
        found: list[tuple[int, Term]] = []
        for page in self._notes_of(relation, None if subjects is None else sorted(set(map(int, subjects)))):
            check()
            rows = sorted((node, text, form) for node, _, form, text in page)
            found += [(node, self.catalog.term(text, form)) for node, text, form in rows]
        if subjects is None and not self.catalog.fact_count(relation):
            self.catalog.confirm_count(relation, len(found))
        return found

    def column(self, relation: int, check: Check = unchecked) -> Column:
        return self.catalog.columnar.column(self, relation, check)

    def records(self, keys: Keys | Sequence[int], check: Check = unchecked) -> Records:
        return self.catalog.columnar.records(self, keys, check)

    def triples(self, relations: Collection[str] | None = None) -> Iterator[tuple[Term, str, Term]]:
        keys, ids, forms = self.catalog.keys_of(relations), self.catalog.relation_ids, self.catalog.forms
        counts, digests = dict.fromkeys(keys, 0), dict.fromkeys(keys, 0)
        make = tuple.__new__  # twice as quick as the constructor
        subject, subject_hash = Term(""), term_hash("")
        for id, relation, form, text in self._triples(keys):
            if id != subject[0]:
                subject, subject_hash = make(Term, (id, None, None)), term_hash(id)
            counts[relation] += 1
            digests[relation] += triple_digest(subject_hash, term_hash(text), form)
            yield subject, ids[relation], make(Term, (text, *forms[form]))
        for key, digest in digests.items():
            self.catalog.confirm_count(key, counts[key])
            if self.catalog.has_blocks and digest & DIGEST_MASK != self.catalog.tables.relations[key].digest:
                raise StoreDamaged(f"the triples of {ids[key]} fail their checksum")

    def _whole(self, found: dict[int, _Found], keys: Collection[int]) -> dict[int, _Found]:
        """What was found for these keys, unless a node that has a record is missing from it."""
        if len(found) < len(keys) and self.catalog.has_blocks:
            lacking = [key for key in keys if key not in found and 0 < key <= self.catalog.tables.last_key]
            if lacking and self.catalog.columnar.stored_records(self, lacking)["prominence"].any():
                raise StoreDamaged("a node is missing")
        return found

    def _whole_pairs(self, pairs: Pairs, step: Step, starts: Collection[int], limit: int) -> Pairs:
        if len(pairs) < limit and len(starts) <= _MAX_CONFIRMED:
            self._confirm_facts(step, starts, len(pairs))
        return pairs

    def _whole_walk(self, reached: Reached, starts: Collection[int], path: Sequence[Step]) -> Reached:
        if len(starts) == len(path) == 1 and step_code(path[0]) not in self.catalog.steps_to_mediators:
            self._confirm_facts(path[0], starts, reached.total)
        return reached

    def _confirm_facts(self, step: Step, starts: Collection[int], count: int) -> None:
        code = step_code(step)
        if count != sum([counts.get(code, 0) for counts in self._step_counts(starts).values()]):
            raise StoreDamaged("a node's facts differ from their count")
