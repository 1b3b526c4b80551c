"""The trained vectors of a graph, and those that are worked out for nodes that have changed since."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.changes import Changes
from kbqa.embedding.graph_vectors import GraphVectors
from kbqa.embedding.neighbours import highest, unit
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.errors import InputError
from kbqa.exploring.naming import Meant
from kbqa.exploring.reading import NAMED, walks_from
from kbqa.exploring.stored import Arrays
from kbqa.store.protocol import Node, Snapshot, Step

_LEAST_SHARE = 0.05
"""A node keeps its vector if fewer of its facts have changed."""


class _Nodes(NamedTuple):
    keys: Integers
    """Sorted."""
    directions: Floats
    lengths: Floats

    def rows(self, keys: Iterable[int]) -> Integers:
        """-1 for a key that is not here."""
        wanted = np.fromiter(keys, np.int64)
        if not len(self.keys):
            return np.full_like(wanted, -1)
        rows = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        return np.where(self.keys[rows] == wanted, rows, -1)


class Embedding(NamedTuple):
    """Its rows are the trained nodes, and then the changed ones, which take their place."""

    trained: _Nodes
    changed: _Nodes
    is_entity: NDArray[np.bool_]
    relations: Integers
    steps: Floats

    @classmethod
    def of(cls, arrays: Arrays) -> Embedding:
        vectors = arrays["nodes"].astype(np.float32)
        trained = _Nodes(arrays["keys"], unit(vectors), np.linalg.norm(vectors, axis=1))
        changed = _Nodes(trained.keys[:0], trained.directions[:0], trained.lengths[:0])
        return cls(
            trained, changed, arrays["is_entity"], arrays["relations"], arrays["steps"].astype(np.float32)
        )

    def after(self, graph: Snapshot, changes: Changes) -> Embedding | None:
        """Each changed node moves towards where its facts lead, by the share of them that has changed."""
        nodes = {key: node for key, node in graph.nodes(changes.touched).items() if node.prominence}
        shares = {key: min(changes.touched[key] / node.prominence, 1) for key, node in nodes.items()}
        moving = [key for key, share in shares.items() if share >= _LEAST_SHARE]
        if (walks := walks_from(graph, moving)) is None:
            return None
        ends = graph.nodes({end for *_, end in walks})
        new_ends = np.array([*ends], np.int64)[self._rows(ends) < 0].tolist()
        keys = np.array(sorted({*moving, *new_ends}), np.int64)
        changed = self._moved(keys, np.array([shares.get(key, 0) for key in keys.tolist()]), walks, ends)
        was_entity = self.is_entity & ~np.isin(self.trained.keys, [*keys, *(changes.touched.keys() - nodes)])
        are_entities = np.array([(nodes.get(key) or ends[key]).kind in NAMED for key in keys.tolist()], bool)
        return self._replace(changed=changed, is_entity=np.concatenate([was_entity, are_entities]))

    def _moved(
        self, keys: Integers, shares: Floats, walks: list[tuple[int, Step, int]], ends: dict[int, Node]
    ) -> _Nodes:
        pointers = self._leading_to([end for *_, end in walks], [step.reversed() for _, step, _ in walks])
        # A value that no other node has likens it to none.
        weights = np.array([1 if ends[end].prominence > 1 else 0.1 for *_, end in walks], np.float32)
        led_to = np.zeros((len(keys), self.steps.shape[1]), np.float32)
        np.add.at(led_to, np.searchsorted(keys, [start for start, *_ in walks]), pointers * weights[:, None])
        share = shares.astype(np.float32)[:, None]
        directions = unit((1 - share) * self._directions(keys.tolist()) + share * unit(led_to))
        return _Nodes(keys, directions, np.full(len(keys), np.median(self.trained.lengths)))

    def direction(self, graph: Snapshot, meant: Meant) -> Floats:
        keys = [key for key, node in graph.nodes(meant.keys(graph)).items() if node.prominence]
        if not keys:
            raise InputError(
                f'"{meant.entity.label}" takes part in no fact, so nothing can be likened to it.'
            )
        return unit(self._directions(keys).sum(axis=0))

    def likeness(self, direction: Floats) -> Floats:
        return np.concatenate([self.trained.directions @ direction, self.changed.directions @ direction])

    def fit(self, starts: Collection[int], step: Step) -> Floats:
        """How well each node would fit at the end of this step."""
        pointer = self._leading_to(starts, [step] * len(starts)).mean(axis=0)
        lengths: Floats = np.concatenate([self.trained.lengths, self.changed.lengths])
        return self.likeness(pointer) * lengths

    def best(
        self, scores: Floats, limit: int, without: Collection[int], among: Collection[int] | None = None
    ) -> dict[int, float]:
        """The scores of the best entities, or of the best of `among`, by key."""
        rows = np.flatnonzero(self.is_entity) if among is None else self._rows(sorted(among))
        rows = rows[(rows >= 0) & ~np.isin(rows, self._rows(without))]
        rows = rows[highest(scores[rows], limit)]
        keys = np.concatenate([self.trained.keys, self.changed.keys])
        return dict(zip(keys[rows].tolist(), scores[rows].tolist(), strict=True))

    def _leading_to(self, starts: Collection[int], steps: list[Step]) -> Floats:
        """For each start, the direction in which its step ends."""
        places = {step: place for place, step in enumerate(dict.fromkeys(steps))}
        table = np.array([*map(self._step, places)], np.float32).reshape(-1, self.steps.shape[1])
        step_rows = np.array([places[step] for step in steps], np.int64)
        return unit(GraphVectors(self._directions(starts), table).ends(np.arange(len(starts)), step_rows))

    def _step(self, step: Step) -> Floats:
        (rows,) = np.nonzero(self.relations == step.relation)
        vector: Floats = self.steps[2 * rows[0] + (not step.forward)] if len(rows) else self._random(*step)
        return vector

    def _directions(self, keys: Collection[int]) -> Floats:
        rows, changed_rows = self.trained.rows(keys), self.changed.rows(keys)
        directions: Floats = self.trained.directions[rows]
        directions[changed_rows >= 0] = self.changed.directions[changed_rows[changed_rows >= 0]]
        for place, key in enumerate(keys):
            if rows[place] < 0 and changed_rows[place] < 0:
                directions[place] = self._random(key)
        return directions

    def _random(self, *seed: int) -> Floats:
        """Stands in for what training has not met, so that nodes that share it still come out alike."""
        random = np.random.default_rng([len(seed), *map(int, seed)])
        return unit(random.standard_normal(len(self.steps[0]), np.float32))

    def _rows(self, keys: Collection[int]) -> Integers:
        changed = self.changed.rows(keys)
        return np.where(changed < 0, self.trained.rows(keys), len(self.trained.keys) + changed)
