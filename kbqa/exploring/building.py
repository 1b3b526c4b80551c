"""What a server builds by itself: the index and the embedding, when they are missing or far behind."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from kbqa.exploring.finding import INDEX, build_index
from kbqa.exploring.reading import check_size
from kbqa.exploring.similarity import EMBEDDING, embed

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

BUILDERS = {INDEX.name: build_index, EMBEDDING.name: embed}


def due(kb: KnowledgeBase) -> list[str]:
    """Names among `BUILDERS`. Raises InputError for a graph that is too large for them."""
    parts = (INDEX, EMBEDDING) if find_spec("faiss") else (EMBEDDING,)
    with kb.store.snapshot() as graph:
        check_size(graph)
        return [part.name for part in parts if part.is_due(kb.store, graph)]
