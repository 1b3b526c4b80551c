"""Follows a path of steps through the edge table."""

import sqlite3
from collections.abc import Collection, Sequence
from functools import lru_cache

from kbqa.store.catalog import Catalog
from kbqa.store.coding import step_code, unpack_steps
from kbqa.store.protocol import Node, NodeKind, Reached, Step
from kbqa.store.reading import MAX_ROUTES, page_of
from kbqa.store.sqlite.rows import NODE_COLUMNS, NODE_ORDER, WANTED_NODES, node_of
from kbqa.store.sqlite.schema import PROMINENT, json_list

_FEW_WALKS = 200
"""Up to this many walks are read in one query and sorted in Python."""
_IS_NEIGHBOUR = """EXISTS (SELECT 1 FROM json_each(?1) AS start
    CROSS JOIN edge ON edge.node = start.value AND step = ?2 AND target = node.key)"""


def follow(
    db: sqlite3.Connection,
    catalog: Catalog,
    starts: Collection[int],
    path: Sequence[Step],
    limit: int,
    offset: int,
) -> Reached:
    codes = [step_code(step) for step in path]
    start_list = json_list(set(starts))
    rows = db.execute(_few_walks_sql(len(codes)), [start_list, *codes]).fetchall()
    if len(rows) > _FEW_WALKS:
        return _ManyWalks(db, catalog, start_list, codes).page(limit, offset)
    routes: dict[int, list[tuple[int, ...]]] = {}
    ends = []
    for row in rows:
        if row[0] not in routes:
            routes[row[0]] = []
            ends.append(node_of(row, catalog))
        routes[row[0]].append(row[6:])
    return page_of(ends, routes, limit, offset)


class _ManyWalks:
    """Counts and sorts inside SQLite, so that memory does not grow with the number of walks."""

    def __init__(self, db: sqlite3.Connection, catalog: Catalog, start_list: str, codes: list[int]) -> None:
        self._db, self._catalog = db, catalog
        self._parameters = [start_list, *codes]
        self._keys, self._walks = _walks(len(codes))
        self._reached = f"(SELECT DISTINCT {self._keys[-1]} AS key {self._walks}) AS reached"
        self._ends = f"""{self._reached}
            CROSS JOIN node ON node.key = reached.key AND node.kind != {NodeKind.MEDIATOR:d}"""
        self._meets_mediators = codes[-1] in catalog.steps_to_mediators
        self._plain_step = codes[0] if len(codes) == 1 and not self._meets_mediators else None

    def page(self, limit: int, offset: int) -> Reached:
        total = self._total()
        limit = min(limit, total - offset)
        if limit <= 0:
            return Reached([], total, {})
        source = self._prominent_ends(offset + limit, total) or self._ends
        rows = self._query(
            f"SELECT {NODE_COLUMNS} FROM {source} ORDER BY {NODE_ORDER} LIMIT ?, ?", offset, limit
        )
        nodes = [node_of(row, self._catalog) for row in rows]
        return Reached(nodes, total, self._routes(nodes))

    def _total(self) -> int:
        if self._plain_step is not None:
            rows = self._db.execute(f"SELECT steps FROM {WANTED_NODES}", self._parameters[:1])
            counts = [count for (steps,) in rows if (count := unpack_steps(steps).get(self._plain_step))]
            if len(counts) == 1:
                return counts[0]
        ((total,),) = self._query(
            f"SELECT count(*) FROM {self._ends if self._meets_mediators else self._reached}"
        )
        return int(total)

    def _prominent_ends(self, needed: int, total: int) -> str | None:
        """A hub's first page shows up early among the most prominent nodes, which spares reading the rest.

        The search gives up after as many nodes as the hub has neighbours.
        """
        if self._plain_step is None:
            return None
        prominent = f"node INDEXED BY prominent_node WHERE prominence >= {PROMINENT}"
        floor = self._query(
            f"""SELECT prominence
            FROM (SELECT key, prominence FROM {prominent} ORDER BY prominence DESC LIMIT ?3) AS node
            WHERE {_IS_NEIGHBOUR} LIMIT ?4, 1""",
            total,
            needed - 1,
        ).fetchall()
        return f"{prominent} AND prominence >= {floor[0][0]} AND {_IS_NEIGHBOUR}" if floor else None

    def _routes(self, nodes: list[Node]) -> dict[int, list[tuple[int, ...]]]:
        routes: dict[int, list[tuple[int, ...]]] = {node.key: [] for node in nodes}
        keys = ", ".join(self._keys)
        wanted = f"{self._keys[-1]} IN (SELECT value FROM json_each(?))"
        for route in self._query(
            f"SELECT {keys} {self._walks} WHERE {wanted} ORDER BY {keys}", json_list(routes)
        ):
            if len(routes[route[-1]]) < MAX_ROUTES:
                routes[route[-1]].append(route)
        return routes

    def _query(self, sql: str, *more: object) -> sqlite3.Cursor:
        return self._db.execute(sql, [*self._parameters, *more])


@lru_cache
def _few_walks_sql(length: int) -> str:
    keys, walks = _walks(length)
    return f"""SELECT {NODE_COLUMNS}, {", ".join(keys)} {walks}
        CROSS JOIN node ON node.key = {keys[-1]} AND node.kind != {NodeKind.MEDIATOR:d}
        LIMIT {_FEW_WALKS + 1}"""


def _walks(length: int) -> tuple[list[str], str]:
    """The expressions for a walk's nodes, and its FROM clause. Parameters: the starts, then the steps."""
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
