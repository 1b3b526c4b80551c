"""What earlier loads read, so that a new version of a file can be told from another file of its name.

It is kept beside the graph and not in it, since the graph holds only what the sources say.
"""

from contextlib import suppress
from functools import cached_property

from pydantic import BaseModel, ValidationError

from kbqa.errors import StoreError
from kbqa.store.protocol import Store

_RECORD = "sources"


class Version(BaseModel):
    digest: str
    triples: int = 0
    """Counted only for a property graph."""


class Sources(BaseModel):
    folders: dict[str, str] = {}
    """For each part of a table, the name of the folder that it was last loaded from."""
    versions: dict[str, list[Version]] = {}
    """By name, the stored sources whose nodes have no ids of their own."""
    as_written: set[str] = set()
    """The documents, each with its folder, whose ids such as `<#me>` are stored as they are written."""


class History:
    """A load changes `sources`, and calls `save` once it is committed."""

    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self._stored = Sources()

    @cached_property
    def sources(self) -> Sources:
        """Read on first use, which is under the writer's lock."""
        if self._store and (text := self._store.records(_RECORD).get(_RECORD)):
            with suppress(ValidationError):
                self._stored = Sources.model_validate_json(text)
        return self._stored.model_copy(deep=True)

    def forget_triples(self) -> None:
        """For a replace. The folders stay, since a table that is loaded again keeps its parts."""
        self.sources.versions.clear()
        self.sources.as_written.clear()

    def save(self) -> None:
        if self._store and "sources" in vars(self) and self.sources != self._stored:
            with suppress(StoreError):  # the load stands, and must not be reported as failed
                self._store.save_record(_RECORD, self.sources.model_dump_json(exclude_defaults=True))
