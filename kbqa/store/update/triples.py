"""Adds staged triples to a graph, or removes them. A first load is an addition to an empty one."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbqa.store.background import Background
from kbqa.store.coding import Note
from kbqa.store.protocol import WriteReport
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import TEXT_WEIGHT, Stage, columns_of
from kbqa.store.tables import Tables
from kbqa.store.update.borrowing import Borrowing
from kbqa.store.update.chunks import Chunks
from kbqa.store.update.columns import ColumnUpdate
from kbqa.store.update.namespace import Namespace
from kbqa.store.update.nodes import NodeUpdate
from kbqa.store.update.ports import Sink, Stored
from kbqa.store.update.records import RecordUpdate
from kbqa.store.update.relations import RelationUpdate, TermColumns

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
    original: tuple[Stored, int] | None = None
    """The graph whose keys a copy keeps, and its last key."""


class Update:
    """The work grows with the change, not with the graph."""

    def __init__(self, change: Change, before: Stored, stage: Stage) -> None:
        """Reads the batches. What changes is then in `facts`, `edges`, and the tables term and note."""
        self._change, self._before, self._stage, self._sign = change, before, stage, change.sign
        self._relations = relations = RelationUpdate(change.tables, before, stage, change.sign)
        self._last_key = change.tables.last_key
        self._columns = ColumnUpdate(change.tables, before, change.sign)
        chunks = Chunks(stage)
        chunks.receive(change.batches, relations.code_relation, relations.code_form)
        # A node is hidden while its id is that of a relation.
        chunks.mention([*change.renamed, *relations.mentioned])
        self._terms = self._assign_keys(chunks.namespace)
        self.facts = self._code_triples(chunks)
        """Rows of relation, subject and object."""
        unchanged = self._keep_changes() if self._last_key or self._sign < 0 else 0
        self.edges, fact_counts = self._edges()
        """Rows of node, step and target: each fact once from either end."""
        changed = relations.count_triples(fact_counts)
        self._borrowing = Borrowing(change.tables, before, stage, change.sign)
        self._borrowing.prepare(self.facts)
        self.report = WriteReport(triples=changed + unchanged, changed=changed, total=change.tables.triples)

    def write(self, sink: Sink) -> None:
        """Go through the nodes in order of key, so that a first load only ever appends."""
        stage = self._stage
        nodes = NodeUpdate(self._change.tables, self._before, self._sign, self._relations)
        records = RecordUpdate(self._change.tables, self._before)
        for first, last in stage.spans(f"""
            SELECT key, {TEXT_WEIGHT} + if(key <= {self._last_key}, {_STORED_NODE_WEIGHT}, 0) FROM term
            UNION ALL SELECT node, {TEXT_WEIGHT} FROM note
        """):
            terms = stage.table(f"FROM term WHERE key BETWEEN {first} AND {last}")
            notes = self._written_notes(first, last, sink)
            edges = self._written_edges(first, last, sink)
            page = nodes.update(terms, edges, notes, self._borrowing.loans(first, last))
            sink.write_nodes(page)
            sink.write_blocks(records.update(terms, page))
        sink.write_blocks(records.finish())
        self.edges.close()
        stage.run("DROP TABLE term; DROP TABLE note")
        sink.finish_nodes()
        self._relations.finish(self.facts, self._terms, self._columns)
        sink.write_blocks(self._columns.update(self.facts))

    def _written_notes(self, first: int, last: int, sink: Sink) -> Iterator[Note]:
        notes = self._stage.table(f"FROM note WHERE node BETWEEN {first} AND {last}")
        nodes, keys, forms = (column.to_numpy().astype(np.int64) for column in notes.columns[:3])
        self._relations.digest(
            keys, self._terms.hashes[nodes].astype(np.int64), _term_hashes(notes["text"]), forms
        )
        sink.write_notes(columns := columns_of(notes))
        return zip(*columns, strict=True)

    def _written_edges(self, first: int, last: int, sink: Sink) -> Iterator[list[Integers]]:
        for page in self.edges.pages(first, last):
            sink.write_edges(page)
            yield page

    def _assign_keys(self, namespace: Namespace) -> TermColumns:
        """Fill term(key, text, form, hash). New terms are numbered in turn."""
        stage = self._stage
        stage.create_in_parts(
            "distinct_term",
            "SELECT min(place) AS first, text, form FROM chunk_term WHERE part(text) GROUP BY text, form",
            size_of="chunk_term",
        )
        stage.run(f"""
            CREATE OR REPLACE TEMP TABLE distinct_term AS
                SELECT {namespace.restored} FROM distinct_term ORDER BY first;
            CREATE TEMP TABLE term (key UINTEGER, text VARCHAR, form INTEGER, hash INTEGER);
        """)
        keyed, last_key = self._change.original or (self._before, self._last_key)
        next_key = last_key + 1
        by_key = np.zeros((2, next_key + stage.count("distinct_term")), np.int32)
        with Background(max_pending=1) as background:
            for page in stage.text_pages("distinct_term"):
                hashes = _term_hashes(page["text"])
                keys = np.zeros(len(page), dtype=np.int64)
                if last_key:
                    known = keyed.find_terms(hashes.tolist())
                    terms = zip(*columns_of(page.select(["text", "form"])), strict=True)
                    keys[:] = [known.get(term, 0) for term in terms]
                new = np.flatnonzero(keys == 0)
                keys[new] = np.arange(next_key, next_key + len(new))
                next_key += len(new)
                by_key[:, keys] = hashes, page["form"].to_numpy()
                background.submit(stage.append, "term", [keys, page["text"], page["form"], hashes])
        stage.run("DROP TABLE distinct_term")
        if self._change.original:
            stage.run("CREATE OR REPLACE TEMP TABLE term AS FROM term ORDER BY key")
        return TermColumns(*by_key[:, :next_key])

    def _code_triples(self, chunks: Chunks) -> SortedRows:
        """Fill the table note, and give the facts.

        Each query holds one hash table, since several at once cannot share the memory of a large load.
        """
        stage, last_key = self._stage, len(self._terms.hashes) - 1
        places = f"""SELECT place, key FROM (FROM chunk_term WHERE part(text))
            JOIN (FROM (SELECT key, {chunks.namespace.shortened} FROM term) WHERE part(text))
            USING (text, form)"""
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
        facts = stage.sorted_rows(self._relations.last_key, last_key, last_key)
        facts.extend(chunks.take_facts(keys))
        keys.close()
        return facts

    def _edges(self) -> tuple[SortedRows, Integers]:
        """Also gives the number of facts of each relation, which spares a pass over them."""
        last_relation, last_key, _ = self.facts.highest
        edges = self._stage.sorted_rows(last_key, last_relation * 2 + 1, last_key)
        counts = np.zeros(last_relation + 1, np.int64)

        def from_both_ends(keys: Integers, subjects: Integers, objects: Integers) -> list[Integers]:
            counts[:] += np.bincount(keys, minlength=len(counts))
            return [np.r_[subjects, objects], np.r_[keys * 2, keys * 2 + 1], np.r_[objects, subjects]]

        edges.extend(starmap(from_both_ends, self.facts.pages()))
        return edges, counts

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
            is_stored = notes["node"].to_numpy() <= self._last_key
            asked = zip(*columns_of(notes.filter(is_stored)), strict=True)
            is_stored[is_stored.nonzero()] = self._before.has_notes(list(asked))
            stage.append("note", notes.filter(is_stored == (self._sign < 0)).columns)
        self.facts = stage.sorted_rows(*offered.highest)
        for page in offered.pages():
            is_change = self._columns.are_stored(page) == (self._sign < 0)
            relations, subjects, objects = (column[is_change] for column in page)
            self.facts.add(relations, subjects, objects)
            stage.append("touched", [np.r_[subjects, objects]])
            dropped += len(is_change) - len(subjects)
        offered.close()
        stage.run("""
            CREATE OR REPLACE TEMP TABLE term AS FROM term
                WHERE key IN (FROM touched UNION ALL SELECT node FROM note) ORDER BY key;
            DROP TABLE offered; DROP TABLE touched;
        """)
        return dropped - stage.count("note")


def _term_hashes(texts: pa.ChunkedArray) -> Integers:
    """`coding.term_hash` for a whole column, without decoding it."""
    return np.fromiter(map(zlib.crc32, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts)) >> 1
