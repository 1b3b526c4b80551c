"""Write transactions. Statements run on a thread of their own, while the caller prepares the next rows."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.store.background import Background
from kbqa.store.sorting import Integers
from kbqa.store.sqlite.readers import connect_read_only
from kbqa.store.sqlite.schema import TABLES
from kbqa.store.staging import columns_of

_MAX_PENDING = 12
PAGE_BYTES = 12 << 20
"""About what a pending page of Python values holds."""
_VALUES_PER_STATEMENT = 16_384  # each statement waits for the GIL several times
_LONG_COLUMN = 2000
_INTEGER_BITS = 63
_CACHE_KIB = 32_000
_CHECKPOINT_PATIENCE_MS = 1000

Columns = Sequence[Sequence[Any]]


class Writer:
    def __init__(self, db: sqlite3.Connection, before: sqlite3.Connection, background: Background) -> None:
        self._db = db
        self._background: Background | None = background
        self.reader = before
        """Reads the state before the transaction or, after `catch_up`, all that has been written."""

    def catch_up(self) -> None:
        """Only the writing connection sees what is not committed, so statements now run in the caller."""
        if self._background:
            self._background.wait()
        self._background, self.reader = None, self._db

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        self._submit(self._db.execute, sql, parameters)

    def insert(self, into: str, columns: Columns, on_conflict: str = "", weight: float = 1) -> None:
        """Insert many rows a statement, which is several times quicker than executemany."""
        self._submit(self._insert, into, columns, on_conflict, weight=weight)

    def insert_page(self, table: str, page: pa.Table) -> None:
        """It waits as Arrow, which takes far less memory than Python values, so many more can wait."""
        self._submit(lambda: self._insert(table, columns_of(page)), weight=page.nbytes / PAGE_BYTES)

    def insert_integers(self, table: str, columns: Sequence[Integers]) -> None:
        """Where a row fits one number, all rows go as one JSON list, which SQLite reads without the GIL.

        No value is negative, and the rows are sorted.
        """
        first, *others = columns
        widths = [int(column.max()).bit_length() for column in others]
        if int(first[-1] - first[0]).bit_length() + sum(widths) > _INTEGER_BITS:
            self.insert(table, [column.tolist() for column in columns])
            return
        packed = first - first[0]
        for column, bits in zip(others, widths, strict=True):
            packed <<= bits
            packed |= column
        fields = [f"(value >> {sum(widths)}) + ?"]
        for place, bits in enumerate(widths, 1):
            shift = sum(widths[place:])
            fields.append(f"value {f'>> {shift}' if shift else ''} & {(1 << bits) - 1}")
        # The offset keeps the subquery apart, or each field would parse the number again.
        rows = f"SELECT {','.join(fields)} FROM (SELECT value FROM json_each(?) LIMIT -1 OFFSET 0)"
        sql, numbers = f"INSERT OR FAIL INTO {table} {rows}", _as_json(packed)
        self._submit(self._db.execute, sql, [int(first[0]), numbers], weight=len(numbers) / PAGE_BYTES)

    def insert_words(self, into: str, pairs: pa.Table, on_conflict: str = "") -> None:
        """Rows of words, which JSON needs no escapes for, and a number. SQLite reads them without the GIL."""
        words, numbers = (column.combine_chunks() for column in pairs.columns)
        members = _joined(pc.binary_join_element_wise(words, numbers.cast(pa.string()), '":'), ',"')
        sql = f"INSERT OR FAIL INTO {into} SELECT key, value FROM json_each(?) WHERE true {on_conflict}"
        self._submit(self._db.execute, sql, [f'{{"{members}}}'], weight=len(members) / PAGE_BYTES)

    def delete(self, table: str, key: Sequence[str], columns: Columns) -> None:
        sql = f"DELETE FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in key)}"
        if len(columns[0]):
            self._submit(self._db.executemany, sql, zip(*columns, strict=True))

    def _submit(self, work: Callable[..., object], *arguments: object, weight: float = 1) -> None:
        if self._background:
            self._background.submit(self._in_transaction, work, *arguments, weight=weight)
        else:
            self._in_transaction(work, *arguments)

    def _in_transaction(self, work: Callable[..., object], *arguments: object) -> None:
        # A full disk rolls the transaction back, after which each queued statement would commit by itself.
        if not self._db.in_transaction:
            raise sqlite3.OperationalError("the transaction was rolled back")
        work(*arguments)

    def _insert(self, into: str, columns: Columns, on_conflict: str = "") -> None:
        start, most = 0, _VALUES_PER_STATEMENT // len(columns)
        while left := len(columns[0]) - start:
            # Powers of two keep the number of distinct statements to prepare small.
            rows = 1 << min(left, most).bit_length() - 1
            values, parameters = _as_values([column[start : start + rows] for column in columns])
            self._db.execute(f"INSERT OR FAIL INTO {into} VALUES {values} {on_conflict}", parameters)
            start += rows


def _as_values(columns: Columns) -> tuple[str, list[Any]]:
    """A VALUES list and its parameters. A long column that holds one value refers to its first row's."""
    rest = len(columns[0]) - 1
    marks, varying = [], []
    for number, column in enumerate(columns, 1):
        is_constant = rest >= _LONG_COLUMN and column[0] == column[-1] and column.count(column[0]) > rest
        marks.append(f"?{number}" if is_constant else "?")
        varying += [] if is_constant else [column]
    parameters = [column[0] for column in columns] + [None] * (rest * len(varying))
    for place, column in enumerate(varying, len(columns)):
        parameters[place :: len(varying)] = column[1:]
    return f"({','.join('?' * len(columns))})" + f",({','.join(marks)})" * rest, parameters


def _as_json(numbers: Integers) -> str:
    return f"[{_joined(pa.array(numbers).cast(pa.string()), ',')}]"


def _joined(texts: pa.Array, separator: str) -> str:
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0].as_py())


def create_database(database: Path, rows: Mapping[str, Sequence[Sequence[Any]]]) -> None:
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {TABLES}")
        for table, content in rows.items():
            for row in content:
                db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        db.execute("COMMIT")


@contextmanager
def transaction(database: Path, is_new: bool = False) -> Iterator[Writer]:
    """A new database is written without a journal, since nobody reads it and a failure discards it."""
    with closing(sqlite3.connect(database, isolation_level=None, check_same_thread=False)) as db:
        db.executescript(f"""
            PRAGMA journal_mode = {"OFF" if is_new else "WAL"}; PRAGMA synchronous = FULL;
            PRAGMA cache_size = -{_CACHE_KIB}; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 0;
        """)
        before = _copy_in_memory(db) if is_new else connect_read_only(database)
        with closing(before), Background(_MAX_PENDING) as background:
            db.execute("BEGIN IMMEDIATE")
            writer = Writer(db, before, background)
            yield writer
            if is_new:
                _start_syncing(database)
        db.execute("COMMIT")
        if is_new:
            db.execute("PRAGMA journal_mode = WAL")
        _settle(db, database)


def _start_syncing(database: Path) -> None:
    """Put what is written so far on the disk while the last statements run, so the commit waits less.

    Only for a new database: closing the file drops this process's locks on it.
    """
    with database.open("rb") as file:
        os.fsync(file)


def _copy_in_memory(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:")
    db.backup(copy)
    return copy


def _settle(db: sqlite3.Connection, database: Path) -> None:
    """Empty the log. The change is committed, so a long reader or a full disk only puts this off."""
    with suppress(sqlite3.OperationalError):
        db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_PATIENCE_MS}")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        # A writer that closes last deletes the log's files, and a reader would need the right to create them.
        with closing(connect_read_only(database)):
            db.close()
