"""Finds the stored triples of a table that a load makes untrue. What others added to its rows stays."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from kbqa_ingest.batches import RDFS_LABEL, SCHEMA
from kbqa_ingest.relational.matching import Match
from kbqa_ingest.relational.published import RDF_TYPE, ROW_NOTES, TRIPLE_COLUMNS, Published
from kbqa_ingest.relational.released import released_columns
from kbqa_ingest.relational.scratch import among, key_text, literal
from kbqa_ingest.relational.table import Table

_HASH = "md5_number(concat_ws(' ', subject, relation, coalesce(datatype, ''), object))"


class Changes(NamedTuple):
    """Of the loaded rows that lose a cell or a link, or get another in its place."""

    rows: int = 0
    cells: str = ""
    """A scratch table of id and relation."""


class Outdated:
    """`match` is None for a table that is only stored, and whose links or label change."""

    def __init__(
        self, table: Table, match: Match | None, pairs: Mapping[str, str], published: Published
    ) -> None:
        self._table, self._match, self._scratch = table, match, table.scratch
        queries = [*self._of_loaded_rows(published), *self._of_other_rows(pairs, published)]
        self._triples = self._scratch.table(" UNION ".join(queries) or published.triples([]))
        self._fresh = self._scratch.table("SELECT NULL::UHUGEINT AS hash WHERE false")
        self._incoming = self._scratch.table_of(TRIPLE_COLUMNS, ())

    def _of_loaded_rows(self, published: Published) -> Iterator[str]:
        """A file that lacks a column leaves it alone, unless the table is to match the file."""
        table, match = self._table, self._match
        if match is None:
            return
        stored = (
            table.stored.schema
            if table.stored
            else table.schema.model_copy(update={"columns": [], "links": []})
        )
        kept = {column.header for column in table.schema.columns} - table.headers.keys()
        if match.intent == "refresh":
            kept = set()
        relations = [each.relation for each in stored.columns if each.relation and each.header not in kept]
        relations += [link.relation for link in stored.links if kept.isdisjoint(link.columns)]
        has_names = match.released or (stored.name and kept.isdisjoint(stored.name))
        relations += [id for id in ROW_NOTES if id != RDFS_LABEL or has_names]
        rows = f"SELECT id FROM {table.ids} UNION ALL {match.deleted}"
        own_type = f"(relation != '{RDF_TYPE}' OR object = {literal(stored.type)})"
        yield f"{published.triples([*relations, RDF_TYPE])} AND {own_type} AND subject IN ({rows})"
        if match.released:
            columns = published.triples(released_columns(table))
            yield f"{columns} AND subject IN ({rows}) AND subject IN (SELECT id FROM {match.released})"
            deleted = f"{match.deleted} INTERSECT SELECT id FROM {match.released}"
            yield f"{published.column_triples()} AND subject IN ({deleted})"

    def _of_other_rows(self, pairs: Mapping[str, str], published: Published) -> Iterator[str]:
        """Links that were found anew, and the cells of a column that has become a link."""
        if not (stored := self._table.stored):
            return
        for relation, name in pairs.items():
            yield f"{published.triples([relation])} AND subject IN (SELECT subject FROM {name})"
        used = {column.relation for column in self._table.schema.columns}
        unused = [
            each.relation for each in stored.schema.columns if each.relation and each.relation not in used
        ]
        yield f"{published.triples(unused)} AND subject IN (SELECT id FROM {stored.members})"

    def noting(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Passes on the table's new triples, none of which is outdated."""
        for batch in filter(len, batches):
            self._scratch.append(self._incoming, batch.columns)
            self._scratch.run(
                f"INSERT INTO {self._fresh} SELECT {_HASH} FROM {self._incoming}; TRUNCATE {self._incoming}"
            )
            yield batch

    def finish(self) -> Changes:
        """Once all new triples are noted."""
        scratch = self._scratch
        marked = scratch.table(f"SELECT *, {_HASH} IN (FROM {self._fresh}) AS stays FROM {self._triples}")
        # Beside a name that still holds, another was added by the user.
        named = f"SELECT subject FROM {marked} WHERE stays AND relation = '{RDFS_LABEL}'"
        self._triples = scratch.table(
            f"SELECT * EXCLUDE stays FROM {marked} WHERE NOT stays "
            f"AND NOT (relation = '{RDFS_LABEL}' AND subject IN ({named}))"
        )
        if self._match is None:
            return Changes()
        notes = among("relation", (id for id in ROW_NOTES if id != RDFS_LABEL))
        lost = " EXCEPT ".join([f"SELECT subject, relation, object FROM {self._triples}", *self._now_links()])
        cells = scratch.table(f"""
            SELECT DISTINCT subject AS id, relation FROM ({lost})
            WHERE NOT {notes} AND subject IN (SELECT id FROM {self._table.ids})
        """)
        return Changes(scratch.count(f"SELECT DISTINCT id FROM {cells}"), cells)

    def _now_links(self) -> Iterator[str]:
        """Queries of the cells that have not changed, and go only since a link now holds them."""
        table = self._table
        dropped = {each.header for each in table.schema.columns if not each.relation} & table.headers.keys()
        for column in table.stored.schema.columns if table.stored else ():
            if column.relation and column.header in dropped:
                yield f"""
                    SELECT subject, relation, object FROM {self._triples}
                    JOIN ({table.cells([column.header])}) ON id = subject AND value = {key_text("object")}
                    WHERE relation = {literal(column.relation)}
                """

    def batches(self) -> Iterator[pa.RecordBatch]:
        for columns in self._scratch.pages(f"FROM {self._triples}"):
            yield pa.record_batch(columns, schema=SCHEMA)
