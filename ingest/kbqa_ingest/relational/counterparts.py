"""Where each part of a table numbers its rows from 1, a foreign key means a row of the part beside it."""

import re

import pyarrow as pa

from kbqa_ingest.relational.table import Table


def within_counterparts(pairs: str, table: Table, target: Table) -> str:
    """Narrows a query of subject, object and value: north/staff leads to north/offices, where that fits."""
    is_beside = "coalesce(own.mark = other.mark, false)"
    return f"""
        SELECT DISTINCT pair.* FROM ({pairs}) AS pair
        LEFT JOIN ({_marks(table)}) AS own ON subject = own.id
        LEFT JOIN ({_marks(target)}) AS other ON object = other.id
        QUALIFY {is_beside} = max({is_beside}) OVER (PARTITION BY subject, value)
    """


def _marks(table: Table) -> str:
    """A query of each row's id and what tells its part from the others."""
    names = [part.name for part in table.schema.parts]
    marks = table.scratch.table_of(
        "part INTEGER, mark VARCHAR", [[range(len(names)), pa.array(_told_apart(names), pa.string())]]
    )
    rows = [f"SELECT id, part FROM {table.ids}"] if table.parts else []
    if table.stored and (table.staying or not table.parts):
        rows.append(f"SELECT id, part FROM {table.stored.members}")
    return f"SELECT DISTINCT id, mark FROM ({' UNION '.join(rows)}) JOIN {marks} USING (part)"


def _told_apart(names: list[str]) -> list[str]:
    """The words of each name that not all have: "north" for north/staff, and "2024" for staff_2024."""
    words = [set(re.findall(r"[^\W\d_]+|\d+", name.casefold())) for name in names]
    shared = set.intersection(*words) if words else set()
    return [" ".join(sorted(each - shared)) for each in words]
