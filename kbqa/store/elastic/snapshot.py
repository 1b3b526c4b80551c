"""Reads from one version of the graph in a cluster."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np

from kbqa.store.catalog import Catalog
from kbqa.store.coding import Address, Note, edge_of, step_code
from kbqa.store.elastic import finding
from kbqa.store.elastic.blocks import family_blocks, read_blocks
from kbqa.store.elastic.checking import verify_word_counts
from kbqa.store.elastic.client import PAGE, Json
from kbqa.store.elastic.control import Control
from kbqa.store.elastic.documents import ANY_NODE, KEY_BITS, KEY_MASK, any_of, having_step
from kbqa.store.elastic.reader import STREAMED_NODES, Reader
from kbqa.store.elastic.walk import Walker, node_of
from kbqa.store.protocol import (
    Details,
    Edge,
    GraphInfo,
    NameMatch,
    Node,
    NodeKind,
    Reached,
    Step,
)
from kbqa.store.reading import first_ranked, in_pages
from kbqa.store.snapshot import BaseSnapshot, CodedTriple, Pairs
from kbqa.vocabulary import WIKIBASE

_PAIR_BYTES = 130
_FEW_RELATIONS = 100
_FEW_DOCUMENTS = 300
_FACTS_A_DOCUMENT = 100
"""About so many facts of a column are read in the time of one node's document."""


class ElasticSnapshot(BaseSnapshot):
    is_remote = True

    def __init__(self, reader: Reader, catalog: Catalog, control: Control) -> None:
        super().__init__(catalog)
        self._reader, self._control = reader, control
        self._state = reader.revision.state
        self._walker = Walker(reader, catalog)

    def info(self) -> GraphInfo:
        return self.catalog.info(self._state.bytes_on_disk)

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        return finding.named(self._reader, keys)

    def named_with(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        return finding.named_with(self._reader, word_sets, limit)

    def named_by_prefix(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        return finding.named_by_prefix(self._reader, word_sets, limit)

    def word_counts(self, words: Collection[str]) -> dict[str, int]:
        return finding.word_counts(self._reader, words)

    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]:
        steps, docs = self.catalog.steps, self._whole(self._reader.docs(nodes), nodes)
        return {
            key: {steps[code]: count for code, count in doc.counts().items() if code in steps}
            for key, doc in docs.items()
        }

    def steps_beyond(self, starts: Collection[tuple[int, Step]]) -> dict[tuple[int, Step], dict[Step, int]]:
        self._reader.ahead.favour(key for key, _ in starts)
        return self._walker.beyond(starts)

    def follow(self, starts: Collection[int], path: Sequence[Step], limit: int, offset: int = 0) -> Reached:
        self._reader.ahead.favour(starts)
        return self._whole_walk(self._walker.follow(starts, path, limit, offset), starts, path)

    def pairs(self, step: Step, starts: Collection[int] | None, limit: int) -> list[tuple[int, int]]:
        if starts is not None:
            return self._whole_pairs(self._pairs_from(step, starts, max(limit, 0)), step, starts, limit)
        cache, request = self._reader.revision.results, ("pairs", step, limit)
        if (first := cache.get(request)) is None:
            first = self.catalog.columnar.first_pairs(self, step, limit)
            cache.put(request, first, _PAIR_BYTES * (1 + len(first)))
        return list(first)

    def _pairs_from(self, step: Step, starts: Collection[int], limit: int) -> Pairs:
        """Each fact of a hub costs a document, so the relation's column is mostly the shorter way."""
        docs, code = self._reader.docs(sorted(starts)), step_code(step)
        fetched = min(sum(doc.crowds.get(code, 0) for doc in docs.values()), max(limit, PAGE))
        is_shorter = self.catalog.fact_count(step.relation) <= _FACTS_A_DOCUMENT * fetched
        if fetched > _FEW_DOCUMENTS and is_shorter and self.catalog.has_blocks:
            near, far = self.column(step.relation)[:: 1 if step.forward else -1]
            rows = np.flatnonzero(np.isin(near, list(docs)))
            rows = rows[np.argsort(near[rows], kind="stable")][:limit]
            return list(zip(near[rows].tolist(), far[rows].tolist(), strict=True))
        facts = self._reader.facts((doc, code) for doc in docs.values())
        return [(start, end) for start, _, end in islice(facts, limit)]

    def edges_between(self, some: Collection[int], others: Collection[int]) -> list[Edge]:
        docs, edges = self._reader.docs([*some, *others] if some and others else []), set[Edge]()
        for near, far in ((some, set(others)), (others, set(some))):
            for key in docs.keys() & near:
                links = [link for link in docs[key].links if link & KEY_MASK in far]
                edges.update(edge_of(key, link >> KEY_BITS, link & KEY_MASK) for link in links)
        return sorted(edge for edge in edges if edge.relation << 1 in self.catalog.steps)

    def _step_counts(self, nodes: Collection[int]) -> dict[int, dict[int, int]]:
        return {key: doc.counts() for key, doc in self._reader.docs(nodes).items()}

    def nodes(self, keys: Collection[int]) -> dict[int, Node]:
        docs = self._whole(self._reader.docs(keys), keys)
        return {key: node_of(doc, self.catalog) for key, doc in docs.items()}

    def foremost(self, keys: Collection[int], limit: int) -> list[Node]:
        return first_ranked(self.nodes(keys).values(), limit)

    def values(self, keys: Collection[int]) -> dict[int, str]:
        return {key: node.label for key, node in self.nodes(keys).items() if node.kind is NodeKind.VALUE}

    def details(self, keys: Collection[int]) -> dict[int, Details]:
        self._reader.ahead.favour(keys)
        docs = self._reader.docs(keys).values()
        ends = self._reader.ends((doc, code) for doc in docs for code in self.catalog.type_steps)
        types = (
            (key, type.prominence, type.label)
            for (key, _), own in ends.items()
            for type in own
            if not type.is_mediator and not type.text.startswith(WIKIBASE)
        )
        return self.catalog.details(types, (note for doc in docs for note in doc.full_notes()))

    def node_keys(self, ids: Collection[str]) -> dict[str, int]:
        docs = self._reader.with_ids(ids)
        return {id: docs[id].key for id in ids if id in docs}

    def _notes_of_ids(self, ids: Collection[str]) -> list[CodedTriple]:
        docs = self._reader.with_ids(ids)
        return [(id, relation, form, text) for id, doc in docs.items() for relation, form, text in doc.notes]

    def _notes_of(self, relation: int, subjects: Collection[int] | None) -> Iterator[list[Note]]:
        asked = (list(self._reader.docs(some).values()) for some in in_pages(subjects or (), STREAMED_NODES))
        for docs in self._reader.stream(self._subjects_of({relation})) if subjects is None else asked:
            yield [note for doc in docs for note in doc.full_notes() if note[1] == relation]

    def _triples(self, relations: set[int]) -> Iterator[CodedTriple]:
        codes = {key << 1 for key in relations}
        for docs in self._reader.stream(self._subjects_of(relations)):
            for doc in docs:
                yield from ((doc.text, key, form, text) for key, form, text in doc.notes if key in relations)
            for subject, code, object in self._reader.whole_facts(docs, codes.__contains__):
                yield subject.text, code >> 1, object.form, object.text

    def _subjects_of(self, relations: set[int]) -> Json:
        """A query for at least those nodes."""
        if len(relations) > _FEW_RELATIONS or not self.catalog.has_blocks:
            return ANY_NODE
        return any_of({"terms": {"noted": list(relations)}}, *(having_step(key << 1) for key in relations))

    def blocks(self, addresses: Collection[Address]) -> dict[Address, bytes]:
        return read_blocks(self._reader, addresses)

    def column_blocks(self, relation: int) -> Iterator[tuple[Address, bytes]]:
        return family_blocks(self._reader, relation)

    def edge_pages(self, relation: int) -> Iterator[Pairs]:
        for docs in self._reader.stream(having_step(relation << 1)):
            for page in in_pages(self._reader.facts((doc, relation << 1) for doc in docs), STREAMED_NODES):
                yield [(subject, object) for subject, _, object in page]

    def verify_indexes(self) -> None:
        if self.catalog.has_blocks:  # the words of format 1 cannot be sorted, and so cannot be paged
            verify_word_counts(self._reader)

    def attachment_names(self) -> list[str]:
        return list(self._state.attachments)

    def attachment(self, name: str) -> bytes | None:
        chunks = self._state.attachments.get(name)
        return None if chunks is None else self._control.read_file(chunks)
