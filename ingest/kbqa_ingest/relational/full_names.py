"""Links from a column that holds people's names, such as "Line Manager", to the rows with those names."""

from collections.abc import Callable, Sequence
from functools import partial

from kbqa.tables import LinkSchema
from kbqa_ingest.relational.table import Table


def is_by_full_name(link: LinkSchema) -> bool:
    """Whether its one column holds what the other table has as first name and surname."""
    return len(link.references) > len(link.columns)


def spellings(parts: Sequence[str], cells: Callable[[list[str]], str]) -> str:
    """A query of id and value: "Ada Jo Quill", "Ada Quill" and "Quill, Ada". `cells` gives a part's."""
    joins = " FULL JOIN ".join(
        f"(SELECT id, value AS part{place} FROM ({cells([part])})){' USING (id)' if place else ''}"
        for place, part in enumerate(parts)
    )
    first, last = "part0", f"part{len(parts) - 1}"
    whole = f"concat_ws('%20', {', '.join(f'part{place}' for place in range(len(parts)))})"
    others = f", {first} || '%20' || {last}, {last} || '%2C%20' || {first}" if parts[1:] else ""
    spelled = f"SELECT id, unnest([{whole}{others}]) AS value FROM {joins}"
    return f"SELECT DISTINCT id, value FROM ({spelled}) WHERE value NOT NULL"


def all_spellings(table: Table) -> str:
    """Before its rows have ids: a query of the values of the loaded rows and of the stored ones that stay."""
    name, queries = table.schema.name, []
    if table.parts:
        queries.append(spellings(name, partial(_loaded_cells, table)))
    if table.stored and not table.is_rewritten:
        queries.append(spellings(name, table.stored.cells))
    return " UNION ".join(f"SELECT value FROM ({query})" for query in queries)


def _loaded_cells(table: Table, columns: list[str]) -> str:
    return f"SELECT row AS id, value FROM {table.values(columns)} WHERE value NOT NULL"


def is_own_name(table: Table, header: str) -> bool:
    """Whether the column only repeats the names of most rows."""
    own = spellings(table.schema.name, partial(_loaded_cells, table))
    cells = _loaded_cells(table, [header])
    return 2 * table.scratch.count(f"({cells}) INTERSECT ({own})") > table.survey(header).cells


def link_cells(link: LinkSchema, table: Table, target: Table) -> str:
    """Like `Table.cells`. A stored row whose cell was not kept has the name of the row that it leads to."""
    cells, stored = table.cells(link.columns), table.stored
    is_kept = not stored or any(
        each.relation for each in stored.schema.columns if [each.header] == link.columns
    )
    if is_kept or not (stored and target.stored) or link.relation not in stored.relations:
        return cells
    names = f"""
        SELECT own.id, coalesce(value, regexp_extract(object, '[^:]+$')) AS value
        FROM ({stored._published.objects(link.relation)}) AS own
        LEFT JOIN ({target.stored.names()}) AS other ON object = other.id
    """
    if not table.parts:
        return names
    loaded = f"FROM ({cells}) WHERE id IN (SELECT id FROM {table.ids})"
    return f"{loaded} UNION ALL FROM ({names}) WHERE id IN ({table.staying})" if table.staying else loaded
