"""Arrays that are built on request, kept with the graph, and good for one edition of it."""

import io
import threading
from collections.abc import Callable, Mapping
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


class Stored(Generic[_Loaded]):
    def __init__(self, name: str, command: str, load: Callable[[Arrays], _Loaded]) -> None:
        self._name, self._mend, self._load = name, f"Run `kbqa {command}` on this knowledge base.", load
        self._loaded: dict[str, tuple[str, _Loaded | str]] = {}
        """By edition: the snapshot version that was read, and what it held or else what was wrong."""
        self._lock = threading.Lock()

    def save(self, store: Store, edition: str, arrays: Arrays) -> int:
        """`edition` is the one that was read, so a load that came in between is noticed. Returns the size."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, format_version=FORMAT_VERSION, edition=edition, **arrays)
        store.attach(self._name, content.getvalue())
        return content.getbuffer().nbytes

    def get(self, graph: Snapshot) -> _Loaded:
        with self._lock:
            known = self._loaded.pop(graph.edition, None)
            if known is None or known[0] != graph.version:
                known = graph.version, self._read(graph)
            self._loaded[graph.edition] = known
            if len(self._loaded) > _GRAPHS_IN_MEMORY:
                del self._loaded[next(iter(self._loaded))]
        if isinstance(known[1], str):
            raise NotBuilt(f"{known[1]} {self._mend}")
        return known[1]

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
