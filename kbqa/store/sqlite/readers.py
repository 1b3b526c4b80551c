"""Hands out snapshots of the current generation, over a small pool of read-only connections."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import StoreError
from kbqa.store.catalog import Catalog
from kbqa.store.damage import as_damage
from kbqa.store.sqlite.checking import verify_pages
from kbqa.store.sqlite.folder import Folder, Stamp
from kbqa.store.sqlite.rows import read_tables
from kbqa.store.sqlite.snapshot import SqliteSnapshot

_MAX_IDLE = 8
_MAX_VERIFIED_BYTES = 16 << 20
"""SQLite skips some damaged rows in silence, so a database this small is looked through when first opened."""
_CACHE_KIB = 1000
"""Each connection has its own cache. The system's file cache, which is shared, does the rest."""


class _Reader(NamedTuple):
    db: sqlite3.Connection
    database: Path
    stamp: Stamp | None


def connect_read_only(database: Path) -> sqlite3.Connection:
    db = sqlite3.connect(
        f"{database.as_uri()}?mode=ro", uri=True, isolation_level=None, check_same_thread=False
    )
    try:
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        db.execute("SELECT version FROM state").fetchall()  # opens the write-ahead log too
    except BaseException:
        db.close()
        raise
    return db


class Readers:
    """Needs no lock: appending to a list and popping from it are atomic."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._idle: list[_Reader] = []
        self._catalog: Catalog | None = None
        self._newest: Stamp | None = None
        self._verified: Path | None = None

    @contextmanager
    def snapshot(self) -> Iterator[SqliteSnapshot]:
        reader = self._take()
        db, snapshot = reader.db, None
        try:
            db.execute("BEGIN")
            size = partial(self._folder.bytes_on_disk, reader.database)
            if self._verified != reader.database and size() <= _MAX_VERIFIED_BYTES:
                verify_pages(db, "quick_check")
            self._verified = reader.database
            snapshot = SqliteSnapshot(db, self._catalog_of(db), size)
            yield snapshot
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            snapshot = None
            raise self._explain(error, reader.database) from error
        except Exception as error:
            if damage := as_damage(error, self._folder.shown):
                snapshot = None
                raise damage from error
            raise
        finally:
            is_wanted = reader.stamp == self._newest and len(self._idle) < _MAX_IDLE
            if is_wanted and snapshot and not snapshot.has_streamed:
                db.execute("ROLLBACK")
                self._idle.append(reader)
            else:
                db.close()

    def verify(self) -> None:
        """Raises StoreDamaged if SQLite finds a fault in its pages."""
        with self.snapshot() as graph:
            graph.verify_pages()

    def close(self) -> None:
        self._catalog = None  # it holds the cached columns
        with suppress(IndexError):
            while True:
                self._idle.pop().db.close()

    def _catalog_of(self, db: sqlite3.Connection) -> Catalog:
        ((version,),) = db.execute("SELECT version FROM state")
        catalog = self._catalog
        if catalog is None or catalog.version != version:
            catalog = self._catalog = Catalog(read_tables(db), version)
        return catalog

    def _take(self) -> _Reader:
        try:
            reader = self._idle.pop()
        except IndexError:
            return self._open()
        if reader.stamp == self._folder.stamp():
            return reader
        reader.db.close()
        self.close()  # the others would keep a deleted generation on the disk
        return self._open()

    def _open(self) -> _Reader:
        """A replace may delete the generation while it is being opened. Then open the new one."""
        while True:
            stamp = self._newest = self._folder.stamp()
            database = self._folder.required()
            try:
                db = connect_read_only(database)
            except sqlite3.DatabaseError as error:
                if stamp == self._folder.stamp():
                    raise self._explain(error, database) from error
                continue
            if stamp == self._folder.stamp():
                return _Reader(db, database, stamp)
            db.close()

    def _explain(self, error: sqlite3.DatabaseError, database: Path) -> StoreError:
        if not database.exists():
            return self._folder.damaged(f"{database.name} is missing")
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            return self._folder.unreadable(error)
        return self._folder.damaged(error)
