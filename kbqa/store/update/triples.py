"""Adds staged triples to a graph, or removes them. A first load is an addition to an empty one."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbqa.store.protocol import WriteReport
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import TEXT_WEIGHT, Stage, columns_of
from kbqa.store.tables import Tables
from kbqa.store.update.chunks import Chunks
from kbqa.store.update.nodes import NodeUpdate
from kbqa.store.update.ports import Sink, Stored
from kbqa.store.update.relations import RelationUpdate

_STORED_NODE_WEIGHT = 20
"""A stored node brings all its stored notes into memory, and their number is not known beforehand."""
_PLACE_PAGE_ROWS = 524_288


class Change(NamedTuple):
    tables: Tables
    """Those of the graph to change. The update brings them up to date."""
    batches: Iterable[pa.RecordBatch]
    sign: int = 1
    """1 to add and -1 to remove."""
    renamed: Sequence[str] = ()
    """Ids whose aliases have changed."""


class Update:
    """The work grows with the change, not with the graph."""

    def __init__(self, change: Change, before: Stored, stage: Stage) -> None:
        """Reads the batches. What changes is then in `facts`, `edges`, and the tables term and note."""
        self._change, self._before, self._stage, self._sign = change, before, stage, change.sign
        self._relations = relations = RelationUpdate(change.tables, before, stage, change.sign)
        self._last_key = change.tables.last_key
        chunks = Chunks(stage)
        chunks.receive(change.batches, relations.code_relation, relations.code_form)
        # A node is hidden while its id is that of a relation.
        chunks.mention([*change.renamed, *relations.mentioned])
        self._hashes = self._assign_keys()
        self.facts = self._code_triples(chunks)
        """Rows of subject, relation and object."""
        unchanged = self._keep_changes() if self._last_key or self._sign < 0 else 0
        changed = relations.count_triples(self.facts)
        self.edges = self._edges()
        """Rows of node, step and target: each fact once from either end."""
        self.report = WriteReport(triples=changed + unchanged, changed=changed, total=change.tables.triples)

    def write(self, sink: Sink) -> None:
        """Go through the nodes in order of key, so that a first load only ever appends."""
        stage = self._stage
        nodes = NodeUpdate(self._change.tables, self._before, self._sign, self._relations)
        for first, last in stage.spans(f"""
            SELECT key, {TEXT_WEIGHT} + if(key <= {self._last_key}, {_STORED_NODE_WEIGHT}, 0) FROM term
            UNION ALL SELECT node, {TEXT_WEIGHT} FROM note
        """):
            terms = stage.table(f"FROM term WHERE key BETWEEN {first} AND {last}")
            notes = columns_of(stage.table(f"FROM note WHERE node BETWEEN {first} AND {last}"))
            sink.write_notes(notes)
            edges = self._written_edges(first, last, sink)
            sink.write_nodes(nodes.update(terms, edges, zip(*notes, strict=True)))
        self.edges.close()
        stage.run("DROP TABLE term; DROP TABLE note")
        self._relations.finish(self.facts, self._hashes)

    def _written_edges(self, first: int, last: int, sink: Sink) -> Iterator[list[Integers]]:
        for page in self.edges.pages(first, last):
            sink.write_edges(page)
            yield page

    def _assign_keys(self) -> NDArray[np.int32]:
        """Fill term(key, text, form, hash), and give the hashes by key. New terms are numbered in turn."""
        stage = self._stage
        stage.create_in_parts(
            "distinct_term",
            "SELECT min(place) AS first, text, form FROM chunk_term WHERE part(text) GROUP BY text, form",
            size_of="chunk_term",
        )
        stage.run("""
            CREATE OR REPLACE TEMP TABLE distinct_term AS FROM distinct_term ORDER BY first;
            CREATE TEMP TABLE term (key UINTEGER, text VARCHAR, form INTEGER, hash INTEGER);
        """)
        next_key = self._last_key + 1
        by_key = np.zeros(next_key + stage.count("distinct_term"), np.int32)
        for page in stage.text_pages("distinct_term"):
            hashes = _term_hashes(page["text"])
            keys = np.zeros(len(page), dtype=np.int64)
            if self._last_key:
                known = self._before.find_terms(hashes.tolist())
                terms = zip(*columns_of(page.select(["text", "form"])), strict=True)
                keys[:] = [known.get(term, 0) for term in terms]
            new = np.flatnonzero(keys == 0)
            keys[new] = np.arange(next_key, next_key + len(new))
            next_key += len(new)
            by_key[keys] = hashes
            stage.append("term", [keys, page["text"], page["form"], hashes])
        stage.run("DROP TABLE distinct_term")
        return by_key[:next_key]

    def _code_triples(self, chunks: Chunks) -> SortedRows:
        """Fill the table note, and give the facts.

        Each query holds one hash table, since several at once cannot share the memory of a large load.
        """
        stage, last_key = self._stage, len(self._hashes) - 1
        places = """SELECT place, key FROM (FROM chunk_term WHERE part(text))
            JOIN (FROM term WHERE part(text)) USING (text, form)"""
        stage.create_in_parts("place", places, size_of="chunk_term")
        stage.run("DROP TABLE chunk_term")
        keyed = """SELECT staged.* REPLACE (key AS node) FROM (FROM chunk_note WHERE part(node)) AS staged
            JOIN (FROM place WHERE part(place)) ON place = node"""
        stage.create_in_parts("keyed", keyed, size_of="place")
        stage.run("DROP TABLE chunk_note")
        stage.create_in_parts("note", "SELECT DISTINCT * FROM keyed WHERE part(node)", size_of="keyed")
        stage.run("DROP TABLE keyed; CREATE OR REPLACE TEMP TABLE note AS FROM note ORDER BY ALL")
        keys = stage.sorted_rows(chunks.places, last_key)
        keys.extend(
            [each.to_numpy() for each in page.columns] for page in stage.pages("place", _PLACE_PAGE_ROWS)
        )
        stage.run("DROP TABLE place")
        facts = stage.sorted_rows(last_key, self._relations.last_key, last_key)
        facts.extend(chunks.take_facts(keys))
        keys.close()
        return facts

    def _edges(self) -> SortedRows:
        last_key, last_relation, _ = self.facts.highest
        edges = self._stage.sorted_rows(last_key, last_relation * 2 + 1, last_key)
        edges.extend(
            [np.r_[subjects, objects], np.r_[keys * 2, keys * 2 + 1], np.r_[objects, subjects]]
            for subjects, keys, objects in self.facts.pages()
        )
        return edges

    def _keep_changes(self) -> int:
        """Drop the triples that are there already or, in a removal, are not. Gives their number.

        A newer dump repeats most of the stored graph, whose nodes need no rewriting.
        """
        stage, offered, dropped = self._stage, self.facts, self._stage.count("note")
        stage.run("""
            CREATE TEMP TABLE touched AS SELECT key FROM term SEMI JOIN mentioned USING (text);
            ALTER TABLE note RENAME TO offered;
            CREATE TEMP TABLE note AS FROM offered LIMIT 0;
        """)
        for notes in stage.text_pages("offered"):
            is_change = self._is_change(columns_of(notes), notes["node"].to_numpy(), self._before.has_notes)
            stage.append("note", notes.filter(is_change).columns)
        self.facts = stage.sorted_rows(*offered.highest)
        for page in offered.pages():
            facts = [column.tolist() for column in page]
            is_change = self._is_change(facts, np.maximum(page[0], page[2]), self._before.has_facts)
            subjects, relations, objects = (column[is_change] for column in page)
            self.facts.add(subjects, relations, objects)
            stage.append("touched", [np.r_[subjects, objects]])
            dropped += len(is_change) - len(subjects)
        offered.close()
        stage.run("""
            CREATE OR REPLACE TEMP TABLE term AS FROM term
                WHERE key IN (FROM touched UNION ALL SELECT node FROM note) ORDER BY key;
            DROP TABLE offered; DROP TABLE touched;
        """)
        return dropped - stage.count("note")

    def _is_change(
        self, columns: list[list[Any]], newest_nodes: Integers, probe: Callable[[list[Any]], list[bool]]
    ) -> NDArray[np.bool_]:
        is_stored = newest_nodes <= self._last_key
        is_stored[is_stored.nonzero()] = probe(list(compress(zip(*columns, strict=True), is_stored.tolist())))
        return is_stored if self._sign < 0 else ~is_stored


def _term_hashes(texts: pa.ChunkedArray) -> Integers:
    """`coding.term_hash` for a whole column, without decoding it."""
    return np.fromiter(map(zlib.crc32, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts)) >> 1
