"""Writes an update as documents. A changed node gets a new document, and its old one is marked as ended."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from kbqa.store.coding import unpack_steps
from kbqa.store.elastic.blocks import block_id, block_source, block_sources
from kbqa.store.elastic.bulk import Bulk
from kbqa.store.elastic.client import Json
from kbqa.store.elastic.crowds import MAX_LISTED, Crowds
from kbqa.store.elastic.documents import KEY_BITS, NodeDoc, node_source
from kbqa.store.elastic.finding import word_docs
from kbqa.store.elastic.reader import Reader
from kbqa.store.elastic.revision import by_terms
from kbqa.store.reading import BLOCKS_A_READ, in_pages
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import Stage, columns_of
from kbqa.store.update.ports import BlockChange, NodePage
from kbqa.store.update.triples import Change


class ElasticSink:
    def __init__(
        self, before: Reader, bulk: Bulk, stage: Stage, change: Change, edges: SortedRows, revision: int
    ) -> None:
        self._before, self._bulk, self._stage, self._revision = before, bulk, stage, revision
        self._adds, self._is_first = change.sign > 0, change.tables.last_key == 0
        self._crowds = Crowds(stage, edges, before, change.tables.last_key) if self._adds else None
        self._notes: dict[int, list[tuple[Any, ...]]] = {}
        self._edges: list[tuple[Integers, Integers]] = []
        """The current span's changes: notes by node, and pages of nodes and their links."""
        stage.run("CREATE TEMP TABLE word_change (word VARCHAR, change BIGINT)")

    def write_notes(self, columns: list[list[Any]]) -> None:
        self._notes = defaultdict(list)
        for node, note in zip(columns[0], zip(*columns[1:], strict=True), strict=True):
            self._notes[node].append(note)

    def write_edges(self, page: list[Integers]) -> None:
        nodes, steps, targets = page
        held = self._crowds.held(nodes, steps, targets) if self._crowds else slice(None)
        self._edges.append((nodes[held], (steps << KEY_BITS | targets)[held]))

    def write_nodes(self, page: NodePage) -> None:
        old_docs = self._before.docs(old.key for old in page.old)
        words: Counter[str] = Counter()
        for old in old_docs.values():
            source, old_words = node_source(old)
            self._end(str(old.key), source)
            words.subtract(old_words)
        new = page.new._replace(prominences=page.new.prominences.tolist())
        rows = zip(*new, self._take_links(new.keys), strict=True)
        new_words: list[str] = []
        for key, text, form, kind, prominence, steps, label, names, links in rows:
            notes, names = self._notes.get(key, []), {label: False} if names is None else names
            if stored := old_docs.get(key):
                links, notes = (
                    self._merged(stored.links, links),
                    self._merged(map(tuple, stored.notes), notes),
                )
            crowds = _crowds(steps, links) if stored or prominence > MAX_LISTED else {}
            doc = NodeDoc(
                key, self._revision, text, form, kind, prominence, label, names, notes, links, crowds
            )
            source, own_words = node_source(doc)
            self._bulk.put(f"{key}.{self._revision}", source)
            new_words += own_words
        words.update(new_words)
        self._stage.append(
            "word_change", [pa.array(words, pa.string()), pa.array(words.values(), pa.int64())]
        )

    def write_blocks(self, changes: Iterable[BlockChange]) -> None:
        for some in map(dict, in_pages(changes, BLOCKS_A_READ)):
            for address, source in block_sources(self._before, () if self._is_first else some).items():
                self._end(block_id(address), source)
            for address, block in some.items():
                if block:
                    id = f"{block_id(address)}.{self._revision}"
                    self._bulk.put(id, block_source(address, block, self._revision))

    def finish_nodes(self) -> None:
        changes = "SELECT word, sum(change)::BIGINT AS total FROM word_change GROUP BY word HAVING total != 0"
        for words, totals in map(columns_of, self._stage.sorted_pages(changes, "word")):
            stored = {} if self._is_first else word_docs(self._before.run(by_terms("word", words)))
            for word, count in zip(words, totals, strict=True):
                id = "w" + hashlib.blake2s(word.encode(), digest_size=12).hexdigest()
                if old := stored.get(word):
                    self._end(id, old)
                    count += old["names"]
                if count:
                    self._bulk.put(
                        f"{id}.{self._revision}", {"word": word, "names": count, "since": self._revision}
                    )

    def finish(self) -> None:
        self._bulk.flush()

    def _end(self, id: str, source: Json) -> None:
        self._bulk.put(f"{id}.{source['since']}", {**source, "until": self._revision})

    def _take_links(self, keys: list[int]) -> list[list[int]]:
        nodes, links = (
            np.concatenate([np.empty(0, np.int64), *(each[at] for each in self._edges)]) for at in (0, 1)
        )
        self._edges, flat = [], links.tolist()
        firsts, lasts = (nodes.searchsorted(keys, side).tolist() for side in ("left", "right"))
        return [flat[first:last] for first, last in zip(firsts, lasts, strict=True)]

    def _merged(self, stored: Any, changed: list[Any]) -> list[Any]:
        return sorted(set(stored).union(changed) if self._adds else set(stored).difference(changed))


def _crowds(steps: bytearray, links: list[int]) -> dict[int, int]:
    listed = Counter([link >> KEY_BITS for link in links])
    return {code: count for code, count in unpack_steps(steps).items() if count > listed[code]}
