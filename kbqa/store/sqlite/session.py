"""Writes to a folder. A change to the current generation takes effect at its commit."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from kbqa.store.background import Background
from kbqa.store.damage import DECODING_ERRORS
from kbqa.store.protocol import Snapshot, WriteReport
from kbqa.store.sqlite.folder import Folder
from kbqa.store.sqlite.readers import Readers, connect_read_only
from kbqa.store.sqlite.rows import attachment_row, read_attachment, read_tables
from kbqa.store.sqlite.sink import SqliteSink
from kbqa.store.sqlite.stored import SqliteStored
from kbqa.store.sqlite.writer import Writer, create_database, transaction
from kbqa.store.staging import Stage
from kbqa.store.tables import Tables
from kbqa.store.update.ports import Stored
from kbqa.store.update.session import WriteSession, bulk_work
from kbqa.store.update.triples import Change, Update


class SqliteSession(WriteSession):
    def __init__(self, folder: Folder, readers: Readers, unfinished: ExitStack) -> None:
        """`unfinished` holds the transaction, from the first change until it is published."""
        self._folder = folder
        self._readers = readers
        self._unpublished: Path | None = None
        self._unfinished = unfinished
        self._writer: Writer | None = None

    def _attach(self, name: str, content: bytes | None) -> None:
        writer = self._next_writer()
        writer.execute("DELETE FROM attachment WHERE name = ?", [name])
        if content is not None:
            writer.execute("INSERT INTO attachment VALUES (?, ?)", attachment_row(name, content))

    @contextmanager
    def _stored(self) -> Iterator[Stored]:
        with closing(connect_read_only(self._folder.required())) as db:
            yield SqliteStored(db)

    def _snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._readers.snapshot()

    def _read_tables(self) -> Tables | None:
        if (current := self._folder.current()) is None:
            return None
        with closing(connect_read_only(current)) as db:
            return read_tables(db)

    def _start_generation(self) -> None:
        attachments = []
        if current := self._folder.current():
            with closing(connect_read_only(current)) as db:
                for (name,) in db.execute("SELECT name FROM attachment").fetchall():
                    attachments.append(attachment_row(name, read_attachment(db, name) or b""))
        self._unpublished = self._folder.new_generation()
        create_database(self._unpublished, {"attachment": attachments})

    def _apply(self, change: Change) -> WriteReport:
        writer = self._next_writer()
        with closing(Stage(self._folder.new_scratch())) as stage, Background(max_pending=2) as background:
            update = Update(change, SqliteStored(writer.reader), stage)
            sink = SqliteSink(writer, stage, background, change)
            update.write(sink)
            sink.finish()
            return update.report

    def _next_writer(self) -> Writer:
        if self._writer:
            self._writer.catch_up()
        else:
            database, is_new = self._unpublished or self._folder.required(), self._unpublished is not None
            self._writer = self._unfinished.enter_context(transaction(database, is_new))
        return self._writer

    def _publish(self, version: str) -> None:
        (self._writer or self._next_writer()).execute("UPDATE state SET version = ?", [version])
        self._unfinished.close()
        if self._unpublished:
            self._folder.publish(self._unpublished)
            self._readers.close()


@contextmanager
def write_session(folder: Folder, readers: Readers, patience: float) -> Iterator[WriteSession]:
    try:
        with folder.writing(patience), bulk_work(), ExitStack() as unfinished:
            if folder.current():
                with readers.snapshot():
                    pass  # explains a missing or damaged database before any work is done
            yield SqliteSession(folder, readers, unfinished)
    except (OSError, sqlite3.OperationalError) as error:
        if (
            getattr(error, "sqlite_errorname", "") == "SQLITE_ERROR"
        ):  # the statements are sound, so the data is not
            raise folder.damaged(error) from error
        raise folder.unwritable(error) from error
    except sqlite3.DatabaseError as error:
        raise folder.damaged(error) from error
    except DECODING_ERRORS:
        if folder.current():  # the error may as well be the batches' own
            readers.verify()
        raise
