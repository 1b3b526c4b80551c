"""The Store protocol over a folder."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from kbqa.errors import InputError
from kbqa.ids import canonical_id
from kbqa.names import MAX_NAME_LENGTH, words
from kbqa.store.protocol import Snapshot, WriteMode, WriteReport
from kbqa.store.sqlite.folder import Folder
from kbqa.store.sqlite.readers import Readers
from kbqa.store.sqlite.records import read_records, save_record

if TYPE_CHECKING:
    import pyarrow

    from kbqa.store.sqlite.session import WriteSession


class SqliteStore:
    def __init__(self, path: Path, patience: float = 30.0) -> None:
        """A write waits up to `patience` seconds for another to finish."""
        self._folder = Folder(path)
        self._readers = Readers(self._folder)
        self._patience = patience

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._readers.snapshot()

    def write(
        self,
        batches: Iterable[pyarrow.RecordBatch],
        mode: WriteMode = "add",
        name_predicates: Collection[str] = (),
    ) -> WriteReport:
        if mode not in ("add", "replace", "remove"):
            raise InputError(f"{mode!r} is not a way to write. Use add, replace or remove.")
        with self._session(may_create=mode != "remove") as session:
            return session.write(batches, mode, {canonical_id(id) for id in name_predicates})

    def add_alias(self, id: str, alias: str) -> None:
        if not words(alias) or not alias.isprintable() or len(alias) > MAX_NAME_LENGTH:
            raise InputError(
                f"An alias needs a letter or digit, and at most {MAX_NAME_LENGTH} printable characters."
            )
        with self._session() as session:
            session.add_alias(canonical_id(id), alias)

    def remove_alias(self, id: str, alias: str) -> None:
        with self._session() as session:
            session.remove_alias(canonical_id(id), alias)

    def attach(self, name: str, content: bytes | None) -> None:
        with self._session() as session:
            session.attach(name, content)

    def save_record(self, name: str, text: str | None) -> None:
        save_record(self._folder, name, text)

    def records(self, prefix: str) -> dict[str, str]:
        return read_records(self._folder, prefix)

    def close(self) -> None:
        self._readers.close()

    def _session(self, may_create: bool = False) -> AbstractContextManager[WriteSession]:
        # Imported late: it brings DuckDB and Arrow, which asking has no use for.
        from kbqa.store.sqlite.session import write_session

        if not may_create:
            self._folder.required()
        return write_session(self._folder, self._readers, self._patience)
