"""One turn as the only writer: decides between changing the current generation and building a new one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain

import duckdb
import pyarrow as pa

from kbqa.errors import StoreError
from kbqa.store.background import tuned_for_bulk_work
from kbqa.store.coding import FORMAT_VERSION
from kbqa.store.protocol import Amendment, Snapshot, WriteMode, WriteReport
from kbqa.store.reading import in_pages
from kbqa.store.staging import BATCH_SCHEMA
from kbqa.store.tables import Tables
from kbqa.store.update.ports import Stored
from kbqa.store.update.triples import Change
from kbqa.store.versions import new_edition, revised

_COPY_ROWS = 50_000


class WriteSession(ABC):
    @abstractmethod
    def _attach(self, name: str, content: bytes | None) -> None: ...

    @abstractmethod
    def _snapshot(self) -> AbstractContextManager[Snapshot]:
        """Of the published graph."""

    @abstractmethod
    def _stored(self) -> AbstractContextManager[Stored]:
        """The published graph."""

    @abstractmethod
    def _read_tables(self) -> Tables | None:
        """Those of the published graph, if there is one."""

    @abstractmethod
    def _start_generation(self) -> None:
        """Send the changes that follow to a new, empty graph, with the attachments of the published one."""

    @abstractmethod
    def _apply(self, change: Change) -> WriteReport: ...

    @abstractmethod
    def _publish(self, version: str) -> None:
        """After this, readers see all that was applied."""

    def write(
        self,
        batches: Iterable[pa.RecordBatch],
        mode: WriteMode,
        name_predicates: set[str] | None,
        removals: Iterable[pa.RecordBatch],
        approve: Callable[[WriteReport], None] | None,
    ) -> WriteReport:
        published = self._read_tables()
        before = published.triples if published else 0
        tables, is_rebuilt = self._prepare(published, mode, name_predicates)
        report = self._apply(Change(tables, batches, sign=-1 if mode == "remove" else 1))
        report.removed = self._remove(tables, iter(removals))
        report.before, report.total = before, tables.triples
        report.name_predicates = sorted(tables.name_predicates & tables.relation_ids)
        if approve:
            approve(report)
        is_new = is_rebuilt or report.changed or report.removed
        self._publish(new_edition() if is_new else self._next_version())
        return report

    def _prepare(
        self, published: Tables | None, mode: WriteMode, name_predicates: set[str] | None
    ) -> tuple[Tables, bool]:
        """The tables of the generation to change, and whether that is a new edition in any case."""
        tables = published or Tables()
        added = name_predicates - tables.name_predicates if name_predicates and mode == "add" else set()
        tables.name_predicates |= added
        if mode == "replace" and name_predicates is not None:
            tables.name_predicates = name_predicates
        if published is None or mode == "replace":
            self._start_generation()
            return tables.emptied(), True
        if not added.isdisjoint(tables.relation_ids):  # facts that turn into names alter any count
            return self._copied(tables), True
        return self._migrated(tables), False

    def _remove(self, tables: Tables, batches: Iterator[pa.RecordBatch]) -> int:
        if (first := next(filter(len, batches), None)) is None:
            return 0
        return self._apply(Change(tables, chain([first], batches), sign=-1)).changed

    def amend(self, change: Callable[[Snapshot], Amendment]) -> None:
        with self._snapshot() as graph:
            attachments, aliases = change(graph)
        tables = self._migrated(self._read_tables() or Tables())
        if aliases:
            tables.aliases |= {id: sorted(own) for id, own in aliases.items()}
            self._apply(Change(tables, [], renamed=[*aliases]))
        for name, content in attachments.items():
            self._attach(name, content)
        self._publish(self._next_version())

    def _next_version(self) -> str:
        with self._snapshot() as graph:
            return revised(graph.version)

    def _migrated(self, tables: Tables) -> Tables:
        return tables if tables.format_version == FORMAT_VERSION else self._copied(tables)

    def _copied(self, tables: Tables) -> Tables:
        """Index the triples afresh in a new generation. It keeps the keys, on which attachments rely."""
        self._start_generation()
        copy = tables.for_a_copy()
        with self._stored() as original:
            self._apply(Change(copy, self._stored_batches(), original=(original, tables.last_key)))
        return copy

    def _stored_batches(self) -> Iterator[pa.RecordBatch]:
        with self._snapshot() as snapshot:
            rows = ((subject.text, relation, *object) for subject, relation, object in snapshot.triples())
            for chunk in in_pages(rows, _COPY_ROWS):
                yield pa.record_batch(list(zip(*chunk, strict=True)), schema=BATCH_SCHEMA)


@contextmanager
def bulk_work() -> Iterator[None]:
    """What a session runs in."""
    try:
        with tuned_for_bulk_work():
            yield
    except duckdb.OutOfMemoryException as error:
        raise StoreError(
            "This load is too large to sort in memory and on the free disk space. Nothing was changed. "
            "Free some space, or load it as several smaller files."
        ) from error
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise OSError(str(error).partition("\n")[0]) from error  # DuckDB's scratch files have failed
