"""SQLite files. One may come from anywhere, so only its plain tables are read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from typing import Any

from kbqa.messages import either, flag
from kbqa_ingest.databases.sqlite_file import connect
from kbqa_ingest.databases.tables import FETCH_ROWS, Block, DatabaseTable, database_sheets
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Declared, ForeignKey, Sheet

MAX_GROWTH, ANY_GROWTH_BYTES = 100, 100_000_000
"""Generated columns and defaults take no room in the file, so a small one could give any amount of text."""
_MAX_CELL_BYTES = 10**9
_BLOCK_BYTES = 2**24
_SETTINGS = ("query_only = ON", "cell_size_check = ON", "ignore_check_constraints = ON")
_SHADOW_ENDINGS = "config content data docsize idx node parent rowid segdir segments stat"
"""Full-text and spatial indexes keep their data in tables that are named after them."""
_MENDS = {
    sqlite3.SQLITE_BUSY: "Load it again when the program that writes to it has finished.",
    sqlite3.SQLITE_TOOBIG: "Leave out the table that generates such cells, with " + flag("sheet") + ".",
    sqlite3.SQLITE_ERROR: "If one table needs an extension, choose the others with " + flag("sheet") + ".",
}
_DAMAGED = "It may be cut off or damaged. Copy it again" + either(
    ", or mend it with the .recover command of sqlite3.", "."
)


def read_sqlite(reading: Reading) -> Iterator[Sheet]:
    with _explained(reading), connect(reading) as connection:
        yield from _Database(connection, reading).sheets()


@contextmanager
def _explained(reading: Reading, what: str = "the database") -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeError) as error:
        mend = _MENDS.get(getattr(error, "sqlite_errorcode", 0), _DAMAGED)
        raise reading.error(f"{what} cannot be read ({error}). " + mend) from error


def _quoted(name: str) -> str:
    """Not in double quotes, in which an unknown name would be taken for a text."""
    return "`" + name.replace("`", "``") + "`"


class _Database:
    def __init__(self, connection: sqlite3.Connection, reading: Reading) -> None:
        self._connection = connection
        self._reading = reading
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        connection.execute("BEGIN")  # so that all tables are read as of one moment
        size = self._pragma("page_count")[0][0] * self._pragma("page_size")[0][0]
        self._room: int = max(ANY_GROWTH_BYTES, MAX_GROWTH * size)
        connection.text_factory = self._decode

    def sheets(self) -> Iterator[Sheet]:
        entries = self._connection.execute(
            r"""SELECT name, type = 'table', rootpage > 0 AND sql NOT LIKE 'CREATE VIRTUAL%'
            FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"""
        ).fetchall()
        virtual = [name for name, is_table, has_rows in entries if is_table and not has_rows]
        shadows = {f"{name}_{ending}" for name in virtual for ending in _SHADOW_ENDINGS.split()}
        tables = [name for name, is_table, has_rows in entries if is_table and has_rows]
        views = [name for name, is_table, _ in entries if not is_table]
        own = [self._table(name) for name in tables if name not in shadows]
        return database_sheets(own, views + virtual, self._reading)

    def _pragma(self, name: str, table: str | None = None) -> list[Any]:
        argument = "" if table is None else f"({_quoted(table)})"
        return self._connection.execute(f"PRAGMA {name}{argument}").fetchall()

    def _table(self, name: str) -> DatabaseTable:
        columns = self._pragma("table_xinfo", name)
        types = {column: type for _, column, type, *_, hidden in columns if self._has(name, column, hidden)}
        key = sorted((place, column) for _, column, *_, place, _ in columns if place)
        declared = Declared(tuple(types), tuple(column for _, column in key), self._foreign_keys(name))
        return DatabaseTable(name, declared, partial(self._blocks, name, types))

    def _has(self, table: str, column: str, is_generated: bool) -> bool:
        try:
            if is_generated:
                self._connection.execute(f"SELECT {_quoted(column)} FROM {_quoted(table)} LIMIT 0")
        except sqlite3.OperationalError as error:
            self._reading.notice(f'the generated column "{column}" of "{table}" is left out ({error}).')
            return False
        return True

    def _foreign_keys(self, table: str) -> tuple[ForeignKey, ...]:
        links = []
        # SQLite numbers them from the last to the first.
        parts = sorted(self._pragma("foreign_key_list", table), key=lambda part: (-part[0], part[1]))
        for _, group in groupby(parts, key=lambda part: part[0]):
            targets, columns, references = zip(*(part[2:5] for part in group), strict=True)
            links.append(ForeignKey(columns, targets[0], () if None in references else references))
        return tuple(links)

    def _blocks(self, table: str, types: dict[str, str]) -> Iterator[Block]:
        with _explained(self._reading, f'the table "{table}"'):
            self._connection.setlimit(
                sqlite3.SQLITE_LIMIT_LENGTH, min(_MAX_CELL_BYTES, max(self._room // len(types), 2**16))
            )
            self._check(table)
            cells = ", ".join(_selected(column, type) for column, type in types.items())
            cursor = self._connection.execute(f"SELECT {cells} FROM {_quoted(table)} NOT INDEXED")
            yield from self._fetched(cursor)

    def _check(self, table: str) -> None:
        """A damaged page can pass for rows of nulls. Other findings are broken constraints."""
        with suppress(sqlite3.OperationalError):  # a function or collation of the table's is not known
            for (finding,) in self._pragma("quick_check", table):
                if finding.startswith("***"):
                    raise sqlite3.DatabaseError(finding.splitlines()[1])

    def _fetched(self, cursor: sqlite3.Cursor) -> Iterator[Block]:
        rows: list[Sequence[Any]] = []
        room_before = self._room
        for row in cursor:
            blobs = [cell for cell in row if type(cell) is bytes]
            self._spend(len(row) + sum(map(len, blobs)))
            rows.append(row)
            if len(rows) == FETCH_ROWS or room_before - self._room > _BLOCK_BYTES:
                yield rows
                rows, room_before = [], self._room
        if rows:
            yield rows

    def _decode(self, content: bytes) -> str:
        self._spend(len(content))
        return content.decode(errors="surrogateescape")

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise self._reading.error(
                f"its generated columns and defaults give over {MAX_GROWTH} times the size of the file. "
                "Drop them, or export the tables as CSV."
            )


def _selected(column: str, type: str) -> str:
    """SQLite has no booleans, and keeps 0 and 1 in a column that is declared to hold them."""
    name = _quoted(column)
    if "BOOL" not in type.upper():
        return name
    return f"CASE {name} WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE {name} END"
