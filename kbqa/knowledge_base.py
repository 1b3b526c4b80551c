"""The library's front door."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from kbqa import ntriples
from kbqa.ids import canonical_id
from kbqa.store import open_store
from kbqa.store.protocol import GraphInfo


class KnowledgeBase:
    """A graph to ask. Nothing is created on disk until triples are loaded into it."""

    def __init__(self, location: str | Path, model: str | Path | None = None) -> None:
        self.store = open_store(location)

    def info(self) -> GraphInfo:
        with self.store.snapshot() as graph:
            return graph.info()

    def export(self) -> Iterator[str]:
        """Every triple, as a line of N-Triples."""
        with self.store.snapshot() as graph:
            for triple in graph.triples():
                yield ntriples.line(*triple)

    def add_alias(self, id: str, alias: str) -> None:
        """Give an entity or a relation another name. It applies from the next question on."""
        self.store.add_alias(canonical_id(id), alias)

    def remove_alias(self, id: str, alias: str) -> None:
        self.store.remove_alias(canonical_id(id), alias)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
