"""Scratch space for a load: a DuckDB that spills to disk for texts, and plain files for integers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import RLock
from typing import Any

import duckdb
import pyarrow as pa

from kbqa.errors import StoreError
from kbqa.store.shelf import TEXT_BYTES, Shelf
from kbqa.store.sorting import SortedRows, Spool

COLUMNS = ("subject", "relation", "object", "datatype", "language")
BATCH_SCHEMA = pa.schema([(name, pa.string()) for name in COLUMNS])
TEXT_WEIGHT = f"1 + {TEXT_BYTES} // 128"
"""A row counts as several where its text is long, which keeps a page to a few megabytes."""

_PAGE_ROWS = 65_536
_MEMORY_LIMIT, _LARGE_MEMORY_LIMIT = "500MB", "750MB"
_PART_ROWS = 20_000_000
"""DuckDB spills, but a hash table of many more rows than this still outgrows its memory limit."""
_MAX_THREADS = 4  # each thread needs its own share of the memory limit
_SMALL_BYTES = 1 << 20
"""A stage that has taken in no more than this needs no second thread, and leaves little memory in use."""

_idle: deque[duckdb.DuckDBPyConnection] = deque(maxlen=2)
"""The databases of small stages that have closed. Starting one is a fifth of a small write."""


class Stage:
    """In any table, a long `text` is held as a ticket. `append` and `table` swap it in and out.

    Whatever is created must be TEMP, so that the next stage does not find it. Threads may share a stage.
    """

    def __init__(self, folder: Path) -> None:
        try:
            str(folder).encode()
        except UnicodeEncodeError:
            raise StoreError("A folder's name on the way to the graph is not UTF-8. Rename it.") from None
        self._folder, self._opened, self._bytes, self._lock = folder, ExitStack(), 0, RLock()
        database = _take_database()
        self._opened.callback(self._release, database)
        self._db = self._opened.enter_context(database.cursor())
        self._shelf = self._opened.enter_context(closing(Shelf(folder / "shelf.sqlite")))
        self._db.execute("SET temp_directory = ?", [str(folder / "spill")])
        self.run(f"SET memory_limit = '{_MEMORY_LIMIT}'; SET enable_progress_bar = false")

    def close(self) -> None:
        self._opened.close()

    def _release(self, database: duckdb.DuckDBPyConnection) -> None:
        if self._bytes <= _SMALL_BYTES:
            with suppress(duckdb.Error):  # one that has spilled is tied to its folder
                database.execute("SET temp_directory = ''")
                _idle.append(database)
                return
        database.close()

    def spool(self) -> Spool:
        """Its file lasts until it is closed, or the stage is."""
        return Spool(self._opened.enter_context(TemporaryFile(dir=self._folder)))

    def sorted_rows(self, *highest: int) -> SortedRows:
        return SortedRows(self.spool(), highest)

    def run(self, sql: str) -> None:
        self.rows(sql)

    def table(self, sql: str) -> pa.Table:
        with self._lock, self._interruptible():
            return _with_texts(self._db.sql(sql).to_arrow_table(), self._shelf.get)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._lock, self._interruptible():
            return self._db.execute(sql).fetchall()

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if str(error) != "Query interrupted":  # DuckDB's report of Ctrl-C
                raise
            self._db.interrupt()
            raise KeyboardInterrupt from None

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def create_in_parts(self, table: str, query: str, size_of: str) -> None:
        """Fill a table in as many passes as the table `size_of` calls for.

        In `query`, `part(x)` is true for a different share of the values of x in each pass.
        """
        parts = self.count(size_of) // _PART_ROWS + 1
        if parts > 1:
            self.run(f"SET memory_limit = '{_LARGE_MEMORY_LIMIT}'")
        for part in range(parts):
            # Hashed twice, or the values of one part would crowd into the same slots of a hash table.
            test = f"hash(hash(x)) % {parts} = {part}" if parts > 1 else "true"
            self.run(f"CREATE OR REPLACE TEMP MACRO part(x) AS {test}")
            self.run(
                f"INSERT INTO {table} {query}" if part else f"CREATE OR REPLACE TEMP TABLE {table} AS {query}"
            )

    def pages(self, table: str, rows: int = _PAGE_ROWS) -> Iterator[pa.Table]:
        """A table in stored order, a page at a time."""
        ((first, last),) = self.rows(f"SELECT min(rowid), max(rowid) FROM {table}")
        if first is not None:
            for start in range(first, last + 1, rows):
                yield self.table(f"FROM {table} WHERE rowid BETWEEN {start} AND {start + rows - 1}")

    def text_pages(self, table: str) -> Iterator[pa.Table]:
        """Like `pages`, for a table whose text column may hold whole documents."""
        for first, last in self.spans(f"SELECT rowid, {TEXT_WEIGHT} FROM {table}"):
            yield self.table(f"FROM {table} WHERE rowid BETWEEN {first} AND {last}")

    def spans(self, query: str) -> list[tuple[int, int]]:
        """Cut the positions of a query's (position, weight) rows into spans that each weigh about a page.

        A small load gets smaller ones, so that it too prepares one while the last is written.
        """
        page = f"least({_PAGE_ROWS}, greatest({_PAGE_ROWS // 4}, sum(weight) OVER () // 6))"
        return self.rows(f"""
            SELECT min(first), max(last) FROM (
                SELECT first, last, sum(weight) OVER (ORDER BY first) // {page} AS page FROM (
                    SELECT min(position) AS first, max(position) AS last, sum(weight)::BIGINT AS weight
                    FROM ({query}) AS weighed(position, weight) GROUP BY position >> 4))
            GROUP BY page ORDER BY page
        """)

    def sorted_pages(self, query: str, order: str) -> Iterator[pa.Table]:
        self.run(f"CREATE OR REPLACE TEMP TABLE sorted AS {query} ORDER BY {order}")
        return self.pages("sorted")

    def append(self, table: str, columns: Sequence[Any], select: str = "*") -> None:
        with self._lock:
            incoming = pa.table(list(columns), names=self._db.table(table).columns)
            if self._bytes <= _SMALL_BYTES < self._bytes + incoming.nbytes:
                self.run(f"SET threads = {min(_MAX_THREADS, pa.cpu_count())}")
            self._bytes += incoming.nbytes
            self._db.register("incoming", _with_texts(incoming, self._shelf.put))
            self.run(f"INSERT INTO {table} SELECT {select} FROM incoming")
            self._db.unregister("incoming")


def columns_of(table: pa.Table) -> list[list[Any]]:
    return [column.to_numpy().tolist() for column in table.columns]


def _take_database() -> duckdb.DuckDBPyConnection:
    with suppress(IndexError):
        return _idle.pop()
    # A checkpoint compresses tables that are soon dropped.
    return duckdb.connect(config={"threads": 1, "checkpoint_threshold": "1TB"})


def _with_texts(table: pa.Table, swap: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    place = table.schema.get_field_index("text")
    return table if place < 0 else table.set_column(place, "text", swap(table["text"]))
