"""Checking and writing for every store, in terms of a snapshot and of a session as the only writer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from kbqa.errors import InputError
from kbqa.ids import canonical_id
from kbqa.names import MAX_NAME_LENGTH, words
from kbqa.store.checking import check_store
from kbqa.store.protocol import Amendment, CheckReport, Snapshot, WriteMode, WriteReport
from kbqa.store.snapshot import BaseSnapshot

if TYPE_CHECKING:
    import pyarrow

    from kbqa.store.update.session import WriteSession

PATIENCE_SECONDS = 30.0
"""How long a write waits for another to finish."""


class BaseStore(ABC):
    @abstractmethod
    def snapshot(self) -> AbstractContextManager[BaseSnapshot]: ...

    @abstractmethod
    def _session(self, may_create: bool = False) -> AbstractContextManager[WriteSession]:
        """Import the session late: it brings DuckDB and Arrow, which asking has no use for."""

    def check(self) -> CheckReport:
        return check_store(self.snapshot)

    def write(
        self,
        batches: Iterable[pyarrow.RecordBatch],
        mode: WriteMode = "add",
        name_predicates: Collection[str] | None = None,
        removals: Iterable[pyarrow.RecordBatch] = (),
        approve: Callable[[WriteReport], None] | None = None,
    ) -> WriteReport:
        if mode not in ("add", "replace", "remove"):
            raise InputError(f"{mode!r} is not a way to write. Use add, replace or remove.")
        ids = None if name_predicates is None else set(map(canonical_id, name_predicates))
        with self._session(may_create=mode != "remove") as session:
            return session.write(batches, mode, ids, removals, approve)

    def add_alias(self, id: str, alias: str) -> None:
        check_alias(alias)
        self.amend(partial(_with_alias, canonical_id(id), alias))

    def remove_alias(self, id: str, alias: str) -> None:
        self.amend(partial(_without_alias, canonical_id(id), alias))

    def attach(self, name: str, content: bytes | None) -> None:
        self.amend(lambda _: Amendment({name: content}))

    def amend(self, change: Callable[[Snapshot], Amendment]) -> None:
        with self._session() as session:
            session.amend(change)


def check_alias(alias: str) -> None:
    if not words(alias) or not alias.isprintable() or len(alias) > MAX_NAME_LENGTH:
        raise InputError(
            f"An alias needs a letter or digit, and at most {MAX_NAME_LENGTH} printable characters."
        )


def has_id(graph: Snapshot, id: str) -> bool:
    """Of an entity or a relation."""
    return id in graph.relation_keys or bool(graph.node_keys([id]))


def _with_alias(id: str, alias: str, graph: Snapshot) -> Amendment:
    if not has_id(graph, id):
        raise InputError(
            f"The graph has no entity or relation with the id {id!r}. "
            "Give the full id, as `kbqa ask --json` or `kbqa export` shows it."
        )
    return Amendment(aliases={id: {*graph.aliases.get(id, ()), alias}})


def _without_alias(id: str, alias: str, graph: Snapshot) -> Amendment:
    aliases = graph.aliases.get(id, [])
    if alias not in aliases:
        known = f"Its aliases are {aliases}." if aliases else "Check the id."
        raise InputError(f"{id!r} has no added alias {alias!r}. {known}")
    return Amendment(aliases={id: {*aliases} - {alias}})
