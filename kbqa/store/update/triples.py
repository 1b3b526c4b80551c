"""Adds staged triples to a graph, or removes them. A first load is an addition to an empty one."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kbqa.store.protocol import WriteReport
from kbqa.store.staging import TEXT_WEIGHT, Integers, Stage, columns_of
from kbqa.store.tables import Tables
from kbqa.store.update.nodes import NodeUpdate
from kbqa.store.update.ports import Sink, Stored
from kbqa.store.update.relations import RelationUpdate

_STORED_NODE_WEIGHT = 20
"""A stored node brings all its stored notes into memory, and their number is not known beforehand."""
_EDGE_PAGE_ROWS = 262_144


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
        self._change, self._before, self._stage, self._sign = change, before, stage, change.sign
        self._relations = RelationUpdate(change.tables, before, stage, change.sign)
        self._last_key = change.tables.last_key

    def prepare(self) -> WriteReport:
        """Read the batches. The stage then holds what changes, in the tables term, fact, edge and note."""
        stage, relations, before = self._stage, self._relations, self._before
        stage.receive(self._change.batches, relations.code_relation, relations.code_form)
        # A node is hidden while its id is that of a relation.
        stage.mention([*self._change.renamed, *relations.mentioned])
        self._assign_keys()
        self._code_triples()
        triples = stage.count("fact") + stage.count("note")
        if self._last_key or self._sign < 0:
            self._keep_changes("fact", "greatest(subject, object)", before.has_facts, stage.pages)
            self._keep_changes("note", "node", before.has_notes, stage.text_pages)
            self._keep_touched_terms()
        relations.count_triples()
        stage.run("""
            CREATE TEMP TABLE edge AS
                SELECT subject AS node, relation * 2 AS step, object AS target FROM fact
                UNION ALL SELECT object, relation * 2 + 1, subject FROM fact ORDER BY ALL
        """)
        changed = stage.count("fact") + stage.count("note")
        return WriteReport(triples=triples, changed=changed, total=self._change.tables.triples)

    def write(self, sink: Sink) -> None:
        """Go through the nodes in order of key, so that a first load only ever appends."""
        stage = self._stage
        nodes = NodeUpdate(self._change.tables, self._before, self._sign, self._relations)
        for first, last in stage.spans(f"""
            SELECT key, {TEXT_WEIGHT} + if(key <= {self._last_key}, {_STORED_NODE_WEIGHT}, 0) FROM term
            UNION ALL SELECT node, {TEXT_WEIGHT} FROM note
        """):
            span = f"node BETWEEN {first} AND {last}"
            terms = stage.table(f"FROM term WHERE key BETWEEN {first} AND {last}")
            notes = columns_of(stage.table(f"FROM note WHERE {span}"))
            sink.write_notes(notes)
            sink.write_nodes(nodes.update(terms, self._written_edges(span, sink), zip(*notes, strict=True)))
        stage.run("DROP TABLE edge; DROP TABLE note")
        self._relations.finish()

    def _written_edges(self, span: str, sink: Sink) -> Iterator[pa.Table]:
        for page in self._stage.pages("edge", span, _EDGE_PAGE_ROWS):
            sink.write_edges(page)
            yield page

    def _assign_keys(self) -> None:
        """Fill term(key, text, form, hash). New terms are numbered in order of appearance."""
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
            stage.append("term", [keys, page["text"], page["form"], hashes])

    def _code_triples(self) -> None:
        """Each query holds one hash table, since several at once cannot share the memory of a large load."""
        stage = self._stage
        stage.run("DROP TABLE distinct_term")
        places = """SELECT place, key FROM (FROM chunk_term WHERE part(text))
            JOIN (FROM term WHERE part(text)) USING (text, form)"""
        stage.create_in_parts("place", places, size_of="chunk_term")
        stage.run("DROP TABLE chunk_term")
        for table, column in (("chunk_fact", "subject"), ("chunk_fact", "object"), ("chunk_note", "node")):
            keyed = f"""SELECT staged.* REPLACE (key AS {column})
                FROM (FROM {table} WHERE part({column})) AS staged
                JOIN (FROM place WHERE part(place)) ON place = {column}"""
            stage.create_in_parts("keyed", keyed, size_of="place")
            stage.run(f"DROP TABLE {table}; ALTER TABLE keyed RENAME TO {table}")
        stage.run("DROP TABLE place")
        stage.create_in_parts(
            "fact", "SELECT DISTINCT * FROM chunk_fact WHERE part(subject)", size_of="chunk_fact"
        )
        stage.create_in_parts(
            "note", "SELECT DISTINCT * FROM chunk_note WHERE part(node)", size_of="chunk_note"
        )
        stage.run("""
            DROP TABLE chunk_fact; DROP TABLE chunk_note;
            CREATE OR REPLACE TEMP TABLE note AS FROM note ORDER BY ALL;
        """)

    def _keep_changes(
        self,
        staged: str,
        newest_node: str,
        probe: Callable[[list[Any]], list[bool]],
        pages: Callable[[str], Iterator[pa.Table]],
    ) -> None:
        """Drop the staged triples that are there already or, in a removal, are not. The order is kept."""
        is_removal = self._sign < 0
        self._stage.run(f"""
            CREATE TEMP TABLE offered AS
                SELECT *, {newest_node} <= {self._last_key} AS may_be_stored FROM {staged} ORDER BY ALL;
            CREATE OR REPLACE TEMP TABLE {staged} AS FROM {staged} LIMIT 0;
        """)
        for page in pages("offered"):
            *columns, may_be_stored = columns_of(page)
            is_stored = np.array(may_be_stored)
            is_stored[is_stored.nonzero()] = probe(list(compress(zip(*columns, strict=True), may_be_stored)))
            self._stage.append(staged, page.filter(is_stored == is_removal).columns[:-1])
        self._stage.run("DROP TABLE offered")

    def _keep_touched_terms(self) -> None:
        """A newer dump repeats most of the stored graph, whose nodes need no rewriting."""
        self._stage.run("""
            CREATE OR REPLACE TEMP TABLE term AS FROM term WHERE key IN (
                SELECT subject FROM fact UNION ALL SELECT object FROM fact UNION ALL SELECT node FROM note
                UNION ALL SELECT key FROM term SEMI JOIN mentioned USING (text)
            ) ORDER BY key
        """)


def _term_hashes(texts: pa.ChunkedArray) -> Integers:
    """`coding.term_hash` for a whole column, without decoding it."""
    return np.fromiter(map(zlib.crc32, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts)) >> 1
