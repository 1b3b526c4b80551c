"""Stops a changed source whose nodes have no ids of their own, since it would be stored beside its old self.

Blank nodes are all new once a byte has changed. A property graph may grow, but any other change doubles a
node, an edge or a value.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa_ingest.batches import batch_from, chunks, joined
from kbqa_ingest.filters import filtered
from kbqa_ingest.history import History, Version
from kbqa_ingest.options import Intent
from kbqa_ingest.reading import REPLACE_OR_APPEND, Reading
from kbqa_ingest.relational.load import OpenGraph
from kbqa_ingest.sources import without_copy_mark

_PROPERTY_GRAPHS = ("neo4j", "graphml")


class _Watched:
    """One source of the load."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._anchor: str | None = None
        self._hashes: list[NDArray[np.int64]] = []
        self._relations: set[str] = set()

    def note(self, batch: pa.RecordBatch) -> None:
        reading = self.reading
        if reading.report.format in _PROPERTY_GRAPHS:
            reading.version = f"{reading.source.stem} {reading.source.digest}"  # its ids depend on both
            kept = filtered(batch, reading.options)
            self._hashes.append(_hashes(kept))
            self._relations.update(kept["relation"].unique().to_pylist())
        elif reading.is_unnamed and reading.version and not self._anchor:
            self._anchor = _anchor(batch)

    @property
    def name(self) -> str | None:
        """By which it is known again. For one without a name, what its blank nodes hang on stands in."""
        reading = self.reading
        if reading.report.format == "sparql":
            return f"{reading.source.name} {reading.options.graph or ''}"
        return self._anchor if reading.is_unnamed else without_copy_mark(reading.source.stem)

    def version(self) -> Version:
        triples = len(np.unique(np.concatenate(self._hashes))) if self._hashes else 0
        return Version(digest=self.reading.version or "", triples=triples)

    def has_grown_from(self, old: Version, open_graph: OpenGraph) -> bool:
        """Whether the graph already holds as many of its triples as the old version had."""
        if not old.triples or not self._hashes:
            return False
        with open_graph() as graph:
            stored = graph.triples(self._relations & graph.relation_keys.keys()) if graph else ()
            rows = ((subject.text, relation, *object) for subject, relation, object in stored)
            held = [_hashes(batch_from(some)) for some in chunks(rows)]
        shared = np.intersect1d(np.concatenate(held), np.concatenate(self._hashes)) if held else ()
        return len(shared) >= old.triples


class Versions:
    def __init__(self, history: History, intent: Intent) -> None:
        self._history, self._intent = history, intent
        self._sources: list[_Watched] = []

    def watching(self, batches: Iterable[pa.RecordBatch], reading: Reading) -> Iterator[pa.RecordBatch]:
        self._sources.append(source := _Watched(reading))
        for batch in batches:
            source.note(batch)
            yield batch

    def settle(self, open_graph: OpenGraph) -> list[str]:
        """Once all are read: notes them in the history, and gives the refusals."""
        loaded: defaultdict[str, list[_Watched]] = defaultdict(list)
        for source in self._sources:
            if source.reading.version and source.name:
                loaded[source.name].append(source)
        if self._intent == "remove":
            self._forget({source.reading.version for source in self._sources})
            return []
        return [*chain.from_iterable(self._add(*each, open_graph) for each in loaded.items())]

    def _forget(self, digests: set[str | None]) -> None:
        for versions in self._history.sources.versions.values():
            versions[:] = [each for each in versions if each.digest not in digests]

    def _add(self, name: str, sources: list[_Watched], open_graph: OpenGraph) -> Iterator[str]:
        stored = self._history.sources.versions.setdefault(name, [])
        digests = {source.reading.version for source in sources}
        # One that is loaded again as it was has not become another.
        absent = sorted(
            (each for each in stored if each.digest not in digests), key=lambda each: each.triples
        )
        for source in sources:
            if any(each.digest == source.reading.version for each in stored):
                continue
            if absent and source.has_grown_from(absent[-1], open_graph):
                stored.remove(absent.pop())
            elif absent and self._intent != "append":
                yield source.reading.placed(
                    "an earlier version of it seems to be stored. Its nodes have no ids of their own, so "
                    "they cannot be updated and would count twice. " + REPLACE_OR_APPEND
                )
            stored.append(source.version())


def _hashes(batch: pa.RecordBatch) -> NDArray[np.int64]:
    """They hold only within one process."""
    lines = joined(*(column.fill_null("") for column in batch.columns), between="\x1f")
    return np.fromiter(map(hash, lines.to_numpy(zero_copy_only=False)), np.int64, len(lines))


def _anchor(batch: pa.RecordBatch) -> str | None:
    """The first subject with an id, and its relation, that lead to a blank node."""
    leads = batch.filter(pc.and_not(*(pc.starts_with(batch[end], "_:") for end in ("object", "subject"))))
    first: str | None = pc.min(joined(leads["subject"], leads["relation"], between=" ")).as_py()
    return first
