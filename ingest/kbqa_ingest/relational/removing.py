"""The triples that go when the rows of a file are removed."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from kbqa_ingest.batches import RDFS_LABEL, SCHEMA
from kbqa_ingest.relational.identities import HASH_LENGTH, content_prefix, identities
from kbqa_ingest.relational.published import RDF_TYPE, ROW_NOTES, Published, StoredRows
from kbqa_ingest.relational.released import ReleasedRows, released_columns
from kbqa_ingest.relational.scratch import literal
from kbqa_ingest.relational.table import Table
from kbqa_ingest.relational.triples import description


def removed_triples(tables: Sequence[Table], published: Published) -> Iterator[pa.RecordBatch]:
    scratch, released = published.scratch, ReleasedRows(published)
    found: dict[StoredRows, list[str]] = {}
    for table in tables:
        if stored_rows := _stored_rows(table, published):
            found.setdefault(stored_rows[0], []).append(stored_rows[1])
        if released.may_hold(table):
            rows = f"SELECT id FROM {released.claim(table, identities(table))}"
            triples = published.triples([RDFS_LABEL, *released_columns(table)])
            yield from _batches(f"{triples} AND subject IN ({rows})", published)
    for stored, queries in found.items():
        rows, schema = " UNION ".join(queries), stored.schema
        notes = [id for id in ROW_NOTES if id != RDFS_LABEL or schema.name]
        triples = published.triples([*stored.relations, *notes, RDF_TYPE])
        own_type = f"(relation != '{RDF_TYPE}' OR object = {literal(schema.type)})"
        yield from _batches(f"{triples} AND {own_type} AND subject IN ({rows})", published)
        if scratch.count(rows) == schema.rows:
            yield from (
                description(old, text) for text, old in published.descriptions if old.type == schema.type
            )


def _batches(query: str, published: Published) -> Iterator[pa.RecordBatch]:
    return (pa.record_batch(columns, schema=SCHEMA) for columns in published.scratch.pages(query))


def _stored_rows(table: Table, published: Published) -> tuple[StoredRows, str] | None:
    """In the table of the same name or, failing that, the only one with these columns that has such rows."""
    if table.stored:
        return table.stored, _rows(table, table.stored)
    fitting = [
        (stored, _rows(table, stored))
        for stored in published.tables
        if {column.header for column in stored.schema.columns} >= table.headers.keys()
    ]
    holding = [(stored, rows) for stored, rows in fitting if table.scratch.count(rows)]
    if holding[1:]:
        names = ", ".join(stored.schema.table for stored, _ in holding)
        raise table.parts[0].sheet.reading.error(
            f"its rows are in several tables: {names}. Give it the name of the file that they came from."
        )
    return holding[0] if holding else None


def _rows(table: Table, stored: StoredRows) -> str:
    """A query of ids. A key is enough, unless the file gives the row another name."""
    schema = stored.schema
    parts = [part.number for part in table.parts if table.stored and part.number < len(schema.parts)]
    by_content = _by_content(table, stored, parts)
    if not schema.key or not table.headers.keys() >= set(schema.key):
        return by_content
    conditions = [f"NOT starts_with(identity, {literal(content_prefix(schema))}) OR {schema.junction}"]
    if parts and any(part.keys != "shared" for part in schema.parts):
        conditions.append("member.part = given.part")
    rows = f"""
        {stored.members} AS member JOIN ({stored.cells(schema.key)}) USING (id)
        JOIN {table.values(schema.key)} AS given USING (value)"""
    if schema.name and table.headers.keys() >= set(schema.name):
        rows += f"""
            JOIN {table.names_in(schema.name)} AS name USING (row)
            LEFT JOIN ({stored.names()}) AS label USING (id)"""
        conditions.append("name.value IS NULL OR name.value = label.value")
    return f"(SELECT id FROM {rows} WHERE ({') AND ('.join(conditions)}) UNION {by_content})"


def _by_content(table: Table, stored: StoredRows, parts: list[int]) -> str:
    """Of equal rows, as many go as the file has: the last of them, so that the others keep their numbers."""
    start = len(content_prefix(stored.schema)) + 1
    is_in_part = f"part IN {parts}" if parts else "true"
    members = f"SELECT *, substr(identity, {start}, {HASH_LENGTH}) AS hash FROM {stored.members}"
    given = f"SELECT left(hash, {HASH_LENGTH}) AS hash, count(*) AS times FROM {table.contents} GROUP BY ALL"
    last_first = "part DESC, length(identity) DESC, identity DESC"
    return f"""(
        SELECT id FROM ({members} WHERE {is_in_part}) JOIN ({given}) USING (hash)
        QUALIFY row_number() OVER (PARTITION BY hash ORDER BY {last_first}) <= times
    )"""
