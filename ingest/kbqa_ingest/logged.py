"""Writes to a store, and notes in `kbqa.changes` which nodes a small write has touched."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

import pyarrow as pa

from kbqa import changes
from kbqa.errors import StoreError
from kbqa.store.protocol import Snapshot, Store, WriteMode, WriteReport

_MAX_TRIPLES = 20_000


def logged_write(
    store: Store,
    batches: Iterable[pa.RecordBatch],
    mode: WriteMode,
    name_predicates: Collection[str] | None = None,
    removals: Iterable[pa.RecordBatch] = (),
    approve: Callable[[WriteReport], None] = lambda _: None,
) -> WriteReport:
    """As `Store.write`."""
    if mode == "replace" or name_predicates or not changes.is_logged(store):
        return store.write(batches, mode, name_predicates, removals, approve)
    tally = _Tally(store)

    def look_and_approve(report: WriteReport) -> None:
        if report.before:
            tally.look_before()
        approve(report)

    report = store.write(tally.counting(batches), mode, None, tally.counting(removals), look_and_approve)
    with suppress(StoreError):  # the write stands, and a gap in the log only costs a new build
        tally.log(report)
    return report


class _Tally:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._triples, self._ids = 0, Counter[str]()
        self._edition: str | None = None
        self._before: dict[int, tuple[str, str]] = {}

    def counting(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            self._triples += len(batch)
            if self._triples <= _MAX_TRIPLES:
                self._ids.update(batch["subject"].to_pylist())
                self._ids.update(batch["object"].filter(batch["datatype"].is_null()).to_pylist())
            yield batch

    def look_before(self) -> None:
        """Under the writer's lock, when a snapshot still shows the old graph."""
        if self._triples <= _MAX_TRIPLES and len(self._ids) <= changes.MAX_WEIGHT:
            with self._store.snapshot() as graph:
                self._edition, self._before = graph.edition, self._ids_and_labels(graph)

    def log(self, report: WriteReport) -> None:
        if self._edition is None:
            return
        with self._store.snapshot() as graph:
            # Nothing has changed, or the next writer has been quicker.
            if graph.edition == self._edition or graph.info().triples != report.total:
                return
            edition, before, after = graph.edition, self._before, self._ids_and_labels(graph)
        write = changes.Write(
            before=self._edition,
            after=edition,
            touched={key: self._ids[id] for key, (id, _) in (before | after).items()},
            renamed=[key for key in before.keys() & after.keys() if before[key] != after[key]],
        )
        changes.log_write(self._store, write)

    def _ids_and_labels(self, graph: Snapshot) -> dict[int, tuple[str, str]]:
        nodes = graph.nodes(graph.node_keys(self._ids).values())
        return {key: (node.term.text, node.label) for key, node in nodes.items()}
