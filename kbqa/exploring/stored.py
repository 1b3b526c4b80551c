"""Arrays that are built on request, kept with the graph, and good for one edition of it."""

import io
import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from kbqa.errors import InputError
from kbqa.store.protocol import Snapshot, Store

FORMAT_VERSION = 1
_GRAPHS_IN_MEMORY = 4

Arrays = Mapping[str, NDArray[Any]]
_Loaded = TypeVar("_Loaded")


class NotBuilt(InputError):
    """The index or the embedding is missing, or older than the graph."""


@dataclass
class _Known(Generic[_Loaded]):
    version: str
    """The last snapshot version that it was found to hold for."""
    stamp: bytes | None
    """A small attachment that differs with each build, so that other writes cost no reload."""
    content: _Loaded | str
    """Or else what is wrong."""


class Stored(Generic[_Loaded]):
    def __init__(self, name: str, command: str, load: Callable[[Arrays], _Loaded]) -> None:
        self._name, self._mend, self._load = name, f"Run `kbqa {command}` on this knowledge base.", load
        self._stamp_name = f"{name}.stamp"
        self._known: dict[str, _Known[_Loaded]] = {}
        """By edition."""
        self._loading = threading.Lock()

    def save(self, store: Store, edition: str, arrays: Arrays) -> int:
        """`edition` is the one that was read, so a load that came in between is noticed. Returns the size."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, format_version=FORMAT_VERSION, edition=edition, **arrays)
        store.attach(self._name, content.getvalue())
        # Second, so that whoever sees the new stamp reads the new arrays.
        store.attach(self._stamp_name, secrets.token_bytes(16))
        return content.getbuffer().nbytes

    def get(self, graph: Snapshot) -> _Loaded:
        known = self._known.get(graph.edition)
        if known is None or known.version != graph.version:
            stamp = graph.attachment(self._stamp_name)
            if known is None or known.stamp != stamp:
                known = self._learn(graph, stamp)
            known.version = graph.version
        if isinstance(known.content, str):
            raise NotBuilt(f"{known.content} {self._mend}")
        return known.content

    def _learn(self, graph: Snapshot, stamp: bytes | None) -> _Known[_Loaded]:
        with self._loading:
            known = self._known.get(graph.edition)
            if known is None or known.stamp != stamp:
                known = self._known[graph.edition] = _Known(graph.version, stamp, self._read(graph))
            if len(self._known) > _GRAPHS_IN_MEMORY:
                del self._known[next(iter(self._known))]
            return known

    def _read(self, graph: Snapshot) -> _Loaded | str:
        content = graph.attachment(self._name)
        if content is None:
            return f"The graph has no {self._name} yet."
        with np.load(io.BytesIO(content)) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                return f"The {self._name} was built by another version of kbqa."
            if arrays["edition"] != graph.edition:
                return f"The graph has changed since its {self._name} was built."
            return self._load(arrays)
