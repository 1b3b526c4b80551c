"""Rows that were stored in format 1: they have a hash as their id, no type, and no record of their table."""

import re
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b

import numpy as np
import pyarrow as pa

from kbqa.ids import COLUMN_PREFIX, ROW_PREFIX, TABLE_PREFIX, column_id
from kbqa.store.arrays import Keys
from kbqa_ingest.batches import RDFS_LABEL
from kbqa_ingest.relational.published import RDF_TYPE, Published
from kbqa_ingest.relational.scratch import among, key_text
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

_RELEASED_ID = f"{ROW_PREFIX}[0-9a-f]{{20}}"
_UNIT = re.compile(r" \([^()]+\)$")


class ReleasedRows:
    """A table takes over those that are its own, with their ids, so that aliases and added facts hold."""

    def __init__(self, published: Published) -> None:
        self._published, self._scratch = published, published.scratch

    @cached_property
    def _described(self) -> Keys:
        """The keys of the rows that have a table."""
        graph, types = self._published.graph, [table.schema.type for table in self._published.tables]
        if graph is None or RDF_TYPE not in graph.relation_keys:
            return np.array([], np.uint32)
        subjects, objects = graph.column(graph.relation_keys[RDF_TYPE])
        return subjects[np.isin(objects, list(graph.node_keys(types).values()))]

    def _has_untyped_subjects(self, relation: str) -> bool:
        graph = self._published.graph
        if graph is None or relation not in graph.relation_keys:
            return False
        return not np.isin(graph.column(graph.relation_keys[relation]).subjects, self._described).all()

    def may_hold(self, table: Table) -> bool:
        """This is quick, and spares most loads the reading of any rows."""
        if len(table.headers) == 1 and RDFS_LABEL in self._published.relations:
            return True
        return any(map(self._has_untyped_subjects, released_columns(table)))

    @cached_property
    def _unclaimed(self) -> str:
        """A scratch table of id, name and relations."""
        columns = [id for id in self._published.relations if id.startswith(COLUMN_PREFIX)]
        triples = self._published.triples([RDFS_LABEL, *filter(self._has_untyped_subjects, columns)])
        typed = f"{self._published.objects(RDF_TYPE)} WHERE starts_with(object, '{TABLE_PREFIX}')"
        return self._scratch.table(f"""
            SELECT subject AS id, min({key_text("object")}) FILTER (relation = '{RDFS_LABEL}') AS name,
                coalesce(list(DISTINCT relation) FILTER (relation != '{RDFS_LABEL}'), []) AS relations
            FROM ({triples}) WHERE regexp_full_match(subject, '{_RELEASED_ID}')
                AND subject NOT IN (SELECT id FROM ({typed}))
            GROUP BY subject
        """)

    def claim(self, table: Table, identities: str) -> str:
        """A scratch table of id, identity, name and relations, for the rows whose old id is stored."""
        hashes = self._scratch.table_of("row BIGINT, id VARCHAR", _released_ids(table))
        claimed = self._scratch.table(f"""
            FROM (
                SELECT id, identity, name, relations, row
                FROM {hashes} JOIN {self._unclaimed} USING (id) JOIN {identities} USING (row)
                QUALIFY row_number() OVER (PARTITION BY id ORDER BY row) = 1)
            QUALIFY row_number() OVER (PARTITION BY identity ORDER BY id) = 1
        """)
        self._scratch.run(f"DELETE FROM {self._unclaimed} WHERE id IN (SELECT id FROM {claimed})")
        return claimed

    def lookalikes(self, table: Table, claimed: str) -> str:
        """Like `claim`, for the other rows with the columns of those that are claimed or share a name."""
        own = f"len(list_filter(relations, lambda id: {among('id', released_columns(table))}))"
        names = f"SELECT value FROM {table.names}"
        rows = self._named_as(table)
        namesakes = f"FROM {rows} WHERE name IN ({names}) AND 2 * {own} > len(relations)"
        known = f"SELECT relations FROM {claimed} UNION SELECT relations {namesakes}"
        sets = [relations for (relations,) in self._scratch.rows(known)]
        usual = {id for relations in sets for id in relations}
        shared = f"len(list_filter(relations, lambda id: {among('id', usual)}))"
        is_alike = f"{shared} = len(relations) AND (2 * {shared} > {len(usual)} OR {not usual})"
        found = self._scratch.table(f"""
            SELECT id, NULL::VARCHAR AS identity, name, relations FROM {rows}
            WHERE {bool(sets)} AND ({is_alike} OR id IN (SELECT id {namesakes}))
        """)
        self._scratch.run(f"DELETE FROM {self._unclaimed} WHERE id IN (SELECT id FROM {found})")
        return found

    def _named_as(self, table: Table) -> str:
        """The unclaimed rows, by the cells that name the table's rows now. Another column may have then."""
        if not table.schema.name:
            return self._unclaimed
        columns = [self._published.objects(column_id(header)) for header in table.schema.name]
        cells = " UNION ALL ".join(
            f"SELECT *, {place} AS place FROM ({each})" for place, each in enumerate(columns)
        )
        names = f"""
            SELECT id, string_agg(object, ' ' ORDER BY place) AS cell FROM ({cells})
            GROUP BY id HAVING min(place) = 0 AND max(place) = {len(columns) - 1}"""
        return f"""(
            SELECT id, coalesce({key_text("cell")}, name) AS name, relations
            FROM {self._unclaimed} LEFT JOIN ({names}) USING (id))"""


def released_columns(table: Table) -> set[str]:
    """A row of units was a record then, and no part of the headers."""
    merged = (part.sheet.reading.merged_headers.get(part.sheet.title, ()) for part in table.parts)
    written = set(table.headers).union(*merged)
    return {column_id(each) for header in written for each in (header, _UNIT.sub("", header))}


def _released_ids(table: Table) -> Iterator[list[pa.Array]]:
    """Of all the cells, or of a key and a name. Which columns those were was not stored."""
    columns = list(table.headers)
    first = columns[0] if headers.is_key(columns[0]) else None
    keys = [table.schema.key, list(filter(None, [headers.find(columns, headers.KEYS) or first]))]
    names = [table.schema.name, *([each] for each in columns if table.survey(each).kind == "text")]
    choices = {frozenset(columns), *(frozenset(key + name) for key in keys if key for name in names)}
    for block in table.blocks():
        filled = [each for each in block.part.sheet.reading.filled_headers if each in table.headers]
        unfilled = {frozenset(columns).difference(filled[: count + 1]) for count in range(len(filled))}
        for chosen in choices | unfilled:
            contents = block.content(chosen).view(pa.binary()).to_pylist()
            ids = [ROW_PREFIX + blake2b(content, digest_size=10).hexdigest() for content in contents]
            yield [block.rows, pa.array(ids, pa.string())]
