"""One turn as the only writer: decides between changing the current generation and building a new one."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import duckdb
import pyarrow as pa

from kbqa.errors import InputError, StoreError
from kbqa.store.background import tuned_for_bulk_work
from kbqa.store.protocol import WriteMode, WriteReport
from kbqa.store.sqlite.catalog import Catalog, find_ids, read_aliases
from kbqa.store.sqlite.folder import Folder
from kbqa.store.sqlite.readers import Readers, connect_read_only
from kbqa.store.sqlite.schema import USER_TABLES
from kbqa.store.sqlite.update import Update
from kbqa.store.sqlite.writer import Writer, create_database, transaction
from kbqa.store.staging import BATCH_SCHEMA, Stage

_COPY_ROWS = 50_000


class WriteSession:
    def __init__(self, folder: Folder, readers: Readers) -> None:
        self._folder = folder
        self._readers = readers

    def write(
        self, batches: Iterable[pa.RecordBatch], mode: WriteMode, name_predicates: set[str]
    ) -> WriteReport:
        current = self._folder.current()
        sign = -1 if mode == "remove" else 1
        if current is None or mode == "replace":
            database, report = self._build(batches, name_predicates)
        elif self._changes_roles(current, name_predicates):
            # Stored facts turn into names, which alters any count, so the graph is indexed afresh.
            database, _ = self._build(self._stored_batches(), name_predicates)
            report = self._change(database, batches, sign, name_predicates)
        else:
            return self._change(current, batches, sign, name_predicates)
        self._folder.publish(database)
        self._readers.close()
        return report

    def add_alias(self, id: str, alias: str) -> None:
        with transaction(self._folder.required()) as (before, writer):
            is_relation = before.execute("SELECT 1 FROM relation WHERE id = ?", [id]).fetchall()
            if not is_relation and not find_ids(before, [id]):
                raise InputError(
                    f"The graph has no entity or relation with the id {id!r}. "
                    "Give the full id, as `kbqa ask --json` or `kbqa export` shows it."
                )
            writer.execute("INSERT OR IGNORE INTO alias VALUES (?, ?)", [id, alias])
            self._rename(before, writer, id, {*read_aliases(before)[id], alias})

    def remove_alias(self, id: str, alias: str) -> None:
        with transaction(self._folder.required()) as (before, writer):
            aliases = set(read_aliases(before)[id])
            if alias not in aliases:
                known = f"Its aliases are {sorted(aliases)}." if aliases else "Check the id."
                raise InputError(f"{id!r} has no added alias {alias!r}. {known}")
            writer.execute("DELETE FROM alias WHERE id = ? AND alias = ?", [id, alias])
            self._rename(before, writer, id, aliases - {alias})

    def attach(self, name: str, content: bytes | None) -> None:
        with transaction(self._folder.required()) as (_, writer):
            writer.execute("DELETE FROM attachment WHERE name = ?", [name])
            if content is not None:
                writer.execute("INSERT INTO attachment VALUES (?, ?)", [name, content])

    def _rename(self, before: sqlite3.Connection, writer: Writer, id: str, aliases: set[str]) -> None:
        with self._stage() as stage:
            stage.mention([id])
            Update(before, writer, stage, 1, (), {id: sorted(aliases)}).apply([])

    def _change(
        self,
        database: Path,
        batches: Iterable[pa.RecordBatch],
        sign: int,
        name_predicates: Collection[str],
        is_new: bool = False,
    ) -> WriteReport:
        with transaction(database, is_new) as (before, writer), self._stage() as stage:
            return Update(before, writer, stage, sign, name_predicates, read_aliases(before)).apply(batches)

    def _build(
        self, batches: Iterable[pa.RecordBatch], name_predicates: set[str]
    ) -> tuple[Path, WriteReport]:
        database = self._folder.new_generation()
        create_database(database, self._user_rows())
        return database, self._change(database, batches, 1, name_predicates, is_new=True)

    def _user_rows(self) -> dict[str, list[tuple[object, ...]]]:
        if (current := self._folder.current()) is None:
            return {}
        with closing(connect_read_only(current)) as db:
            return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in USER_TABLES}

    def _changes_roles(self, database: Path, name_predicates: set[str]) -> bool:
        if not name_predicates:
            return False
        with closing(connect_read_only(database)) as db:
            catalog = Catalog(db, "")
        return not (name_predicates - catalog.name_predicates).isdisjoint(catalog.relation_ids.values())

    def _stored_batches(self) -> Iterator[pa.RecordBatch]:
        with self._readers.snapshot() as snapshot:
            rows = ((subject.text, relation, *object) for subject, relation, object in snapshot.triples())
            while chunk := list(islice(rows, _COPY_ROWS)):
                yield pa.record_batch(list(zip(*chunk, strict=True)), schema=BATCH_SCHEMA)

    def _stage(self) -> closing[Stage]:
        return closing(Stage(self._folder.new_scratch()))


@contextmanager
def write_session(folder: Folder, readers: Readers, patience: float) -> Iterator[WriteSession]:
    try:
        with folder.writing(patience), tuned_for_bulk_work():
            if folder.current():
                with readers.snapshot():
                    pass  # explains a missing or damaged database before any work is done
            yield WriteSession(folder, readers)
    except duckdb.OutOfMemoryException as error:
        raise StoreError(
            "This load is too large to sort in memory and on the free disk space. Nothing was changed. "
            "Free some space, or load it as several smaller files."
        ) from error
    except (OSError, sqlite3.OperationalError, duckdb.OperationalError, duckdb.FatalException) as error:
        raise folder.unwritable(str(error).partition("\n")[0]) from error
    except sqlite3.DatabaseError as error:
        raise folder.damaged(error) from error
