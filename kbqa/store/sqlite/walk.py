"""Follows a path of steps through the edge table."""

import sqlite3
from collections.abc import Collection, Sequence
from functools import lru_cache

from kbqa.store.protocol import Node, NodeKind, Reached, Step
from kbqa.store.sqlite.catalog import NODE_COLUMNS, Catalog
from kbqa.store.sqlite.schema import json_list, step_code

MAX_ROUTES = 20
_FEW_WALKS = 300
"""Up to this many walks are read in one query and sorted in Python."""
_NODE_ORDER = """node.prominence DESC, node.text,
    CASE WHEN node.form THEN (SELECT datatype || ' ' || coalesce(language, '') FROM form WHERE key = node.form) END"""


def follow(
    db: sqlite3.Connection,
    catalog: Catalog,
    starts: Collection[int],
    path: Sequence[Step],
    limit: int,
    offset: int,
) -> Reached:
    codes = [step_code(step) for step in path]
    parameters = [json_list(set(starts)), *codes]
    rows = db.execute(_few_walks_sql(len(codes)), parameters).fetchall()
    if len(rows) > _FEW_WALKS:
        return _follow_many(db, catalog, starts, codes, limit, offset)
    routes: dict[int, list[tuple[int, ...]]] = {}
    ends = []
    for row in rows:
        if row[0] not in routes:
            routes[row[0]] = []
            ends.append(catalog.node(row))
        routes[row[0]].append(row[6:])
    page = sorted(ends, key=_rank)[offset : offset + limit]
    return Reached(page, len(ends), {node.key: sorted(routes[node.key])[:MAX_ROUTES] for node in page})


def _rank(node: Node) -> tuple[int, str, str, str]:
    return -node.prominence, node.term.text, node.term.datatype or "", node.term.language or ""


def _follow_many(
    db: sqlite3.Connection,
    catalog: Catalog,
    starts: Collection[int],
    codes: list[int],
    limit: int,
    offset: int,
) -> Reached:
    start_list = json_list(set(starts))
    keys, walks = _walks(len(codes))
    ends = f"""FROM (SELECT DISTINCT {keys[-1]} AS key {walks}) AS reached
        CROSS JOIN node ON node.key = reached.key AND node.kind != {NodeKind.MEDIATOR:d}"""
    parameters = [start_list, *codes]
    (total,) = db.execute(f"SELECT count(*) {ends}", parameters).fetchone()
    rows = db.execute(
        f"SELECT {NODE_COLUMNS} {ends} ORDER BY {_NODE_ORDER} LIMIT ? OFFSET ?", [*parameters, limit, offset]
    )
    page = [catalog.node(row) for row in rows]
    routes: dict[int, list[tuple[int, ...]]] = {node.key: [] for node in page}
    for route in db.execute(
        f"""SELECT {", ".join(keys)} {walks} WHERE {keys[-1]} IN (SELECT value FROM json_each(?))
        ORDER BY {", ".join(keys)}""",
        [*parameters, json_list(routes)],
    ):
        if len(routes[route[-1]]) < MAX_ROUTES:
            routes[route[-1]].append(route)
    return Reached(page, total, routes)


@lru_cache
def _few_walks_sql(length: int) -> str:
    keys, walks = _walks(length)
    return f"""SELECT {NODE_COLUMNS}, {", ".join(keys)} {walks}
        CROSS JOIN node ON node.key = {keys[-1]} AND node.kind != {NodeKind.MEDIATOR:d} LIMIT {_FEW_WALKS + 1}"""


def _walks(length: int) -> tuple[list[str], str]:
    """The expressions for a walk's nodes, and its FROM clause. Parameters: the starts, then each step's code."""
    keys = ["start.value", *(f"e{i}.target" for i in range(length))]
    sql = "FROM json_each(?1) AS start"
    for i in range(length):
        if i:
            sql += f" CROSS JOIN node AS m{i} ON m{i}.key = {keys[i]} AND m{i}.kind = {NodeKind.MEDIATOR:d}"
        sql += f" CROSS JOIN edge AS e{i} ON e{i}.node = {keys[i]} AND e{i}.step = ?{i + 2}"
        if i:
            turns_back = f"?{i + 2} != ?{i + 1} AND ?{i + 2} >> 1 = ?{i + 1} >> 1"
            sql += f" AND NOT ({turns_back} AND {keys[i + 1]} = {keys[i - 1]})"
    return keys, sql
