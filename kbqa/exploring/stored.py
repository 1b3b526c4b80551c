"""Arrays that are built from one edition of the graph and kept with it. They catch up with small writes."""

from __future__ import annotations

import io
import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from kbqa.changes import MAX_WEIGHT, Changes, changes_between
from kbqa.errors import InputError
from kbqa.messages import either
from kbqa.store.protocol import Snapshot, Store

FORMAT_VERSION = 1
_BUILDS_IN_MEMORY = 4
_WEIGHT_TO_BUILD_AT = MAX_WEIGHT // 3
"""Well before the log loses the writes since the last build."""
_SHARE_TO_BUILD_AT = 0.1

Arrays = Mapping[str, NDArray[Any]]
_Loaded = TypeVar("_Loaded")


class NotBuilt(InputError):
    """The index or the embedding is missing, or too far behind the graph. `what` says which."""

    def __init__(self, message: str, what: str) -> None:
        super().__init__(message)
        self.what = what


@dataclass
class _Build(Generic[_Loaded]):
    edition: str | None
    """None if another version of kbqa built it."""
    content: _Loaded | None = None
    """It is read when it is first used."""
    latest: tuple[str, _Loaded] | None = None
    """The last edition that it was used with, and the content for that."""
    is_outrun: bool = False
    """Whether it has failed to catch up."""


class Stored(Generic[_Loaded]):
    def __init__(
        self,
        name: str,
        command: str,
        load: Callable[[Arrays], _Loaded],
        catch_up: Callable[[_Loaded, Snapshot, Changes], _Loaded | None],
    ) -> None:
        """`catch_up` leaves what it is given as it is. It gives None if too much has changed."""
        self.name, self._command, self._load, self._catch_up = name, command, load, catch_up
        self._stamp_name = f"{name}.stamp"
        self._builds: dict[bytes, _Build[_Loaded]] = {}
        """By stamp: a small attachment that differs with each build, so that other writes cost no reload."""
        self._loading = threading.Lock()

    def save(self, store: Store, edition: str, arrays: Arrays) -> int:
        """`edition` is the one that was read, so a load that came in between is noticed. Returns the size."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, format_version=FORMAT_VERSION, edition=edition, **arrays)
        store.attach(self.name, content.getvalue())
        # Second, so that whoever sees the new stamp reads the new arrays.
        store.attach(self._stamp_name, secrets.token_bytes(16))
        return content.getbuffer().nbytes

    def get(self, store: Store, graph: Snapshot) -> _Loaded:
        build = self._build(graph)
        if build is None:
            raise self._not_built(f"The graph has no {self.name} yet.")
        if build.edition is None:
            raise self._not_built(f"The {self.name} was built by another version of kbqa.")
        if (latest := build.latest) and latest[0] == graph.edition:
            return latest[1]
        with self._loading:
            if (latest := build.latest) is None or latest[0] != graph.edition:
                latest = build.latest = graph.edition, self._current(build, store, graph)
            return latest[1]

    def is_due(self, store: Store, graph: Snapshot) -> bool:
        """Whether it is missing, or so much has changed that a new build is worth its cost."""
        build = self._build(graph)
        changes = build and build.edition and changes_between(store, build.edition, graph.edition)
        if not (build and changes) or build.is_outrun:
            return True
        is_much = len(changes.touched) > _SHARE_TO_BUILD_AT * graph.info().entities
        return is_much or changes.weight > _WEIGHT_TO_BUILD_AT

    def _current(self, build: _Build[_Loaded], store: Store, graph: Snapshot) -> _Loaded:
        if changes := changes_between(store, build.edition or "", graph.edition):
            if build.content is None:
                with self._arrays(graph) as arrays:
                    build.content = self._load(arrays)
            content = self._catch_up(build.content, graph, changes) if changes.touched else build.content
            if content is not None:
                return content
            build.is_outrun = True
        raise self._not_built(f"The graph has changed since its {self.name} was built.")

    def _build(self, graph: Snapshot) -> _Build[_Loaded] | None:
        stamp = graph.attachment(self._stamp_name)
        if stamp is None:
            return None
        if build := self._builds.get(stamp):
            return build
        with self._arrays(graph) as arrays:
            is_known = arrays["format_version"] == FORMAT_VERSION
            build = _Build(str(arrays["edition"]) if is_known else None)
        self._builds = dict([*self._builds.items(), (stamp, build)][-_BUILDS_IN_MEMORY:])
        return build

    def _arrays(self, graph: Snapshot) -> Any:
        return np.load(io.BytesIO(graph.attachment(self.name) or b""))

    def _not_built(self, cause: str) -> NotBuilt:
        mend = either(
            f" Run `kbqa {self._command}` on this knowledge base.",
            " Ask whoever runs this server to build it.",
        )
        return NotBuilt(cause + mend, self.name)
