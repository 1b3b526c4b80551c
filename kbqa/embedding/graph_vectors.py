"""Vectors of a graph's nodes and relations: ComplEx with the N3 penalty (Lacroix, Usunier, Obozinski 2018).

The gradients are a few lines, so they are written out, and training needs no torch.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.progress import track

_BATCH = 1000
_RANDOM_RIVALS = 500
_LEAST_BATCHES = 200
"""A small graph is gone through more often, since a few updates teach nothing."""


@dataclass(frozen=True)
class Recipe:
    width: int = 128
    epochs: int = 6
    rate: float = 0.1
    penalty: float = 0.02
    seed: int = 0


class GraphVectors(NamedTuple):
    nodes: Floats
    steps: Floats
    """Row 2r leads along relation r, and row 2r + 1 against it."""

    def ends(self, starts: Integers, steps: Integers) -> Floats:
        """For each start and step, a vector whose product with a node's says how well it fits at the end."""
        return _floats(_complex(self.nodes[starts]) * _complex(self.steps[steps]))


def both_ways(facts: Integers) -> Integers:
    """Rows of (subject, relation, object) as rows of (start, step, end)."""
    subjects, relations, objects = facts.T
    return np.block([[subjects, objects], [2 * relations, 2 * relations + 1], [objects, subjects]]).T


def train(facts: Integers, nodes: int, relations: int, recipe: Recipe) -> GraphVectors:
    """`facts` holds a row of (subject, relation, object), numbered from 0, for each fact."""
    random = np.random.default_rng(recipe.seed)
    walks = both_ways(facts)
    node_table, step_table = (_Table(rows, recipe, random) for rows in (nodes, 2 * relations))
    log_chances = _log_chances_as_rival(walks[:, 2], nodes)
    batches = ceil(len(walks) / _BATCH)
    for _ in track(range(max(recipe.epochs, _LEAST_BATCHES // batches)), "Embedding the graph"):
        for batch in np.array_split(random.permutation(len(walks)), batches):
            rivals = random.integers(nodes, size=_RANDOM_RIVALS)
            _learn(walks[batch], rivals, log_chances, node_table, step_table)
    return GraphVectors(node_table.vectors, step_table.vectors)


class _Table:
    """Vectors under Adagrad. An update touches only the rows that were used."""

    def __init__(self, rows: int, recipe: Recipe, random: np.random.Generator) -> None:
        self.vectors = random.standard_normal((rows, recipe.width), np.float32) * np.float32(1e-3)
        self._squares = np.full_like(self.vectors, 1e-16)
        self._recipe = recipe

    def update(self, rows: Integers, gradients: Floats, uses: Integers) -> None:
        """`rows` may repeat. The penalty falls on a row once for each of its `uses` in a fact."""
        distinct, places = np.unique(rows, return_inverse=True)
        vectors = self.vectors[distinct]
        weights = (3 * self._recipe.penalty * np.bincount(places, uses)).astype(np.float32)[:, None]
        total = _floats(_complex(vectors) * (weights * np.abs(_complex(vectors))))
        # Flat, since numpy adds at repeated places quickly in one dimension only.
        cells = places[:, None] * vectors.shape[1] + np.arange(vectors.shape[1])
        np.add.at(total.ravel(), cells.ravel(), gradients.ravel())
        squares = self._squares[distinct] = self._squares[distinct] + total * total
        self.vectors[distinct] = vectors - self._recipe.rate * total / np.sqrt(squares)


def _learn(walks: Integers, rivals: Integers, log_chances: Floats, nodes: _Table, steps: _Table) -> None:
    """One update under a softmax over the batch's own ends and some random nodes, shared by all its walks."""
    starts, step_rows, ends = walks.T
    offered = np.union1d(ends, rivals)
    right = np.searchsorted(offered, ends)
    start, step, offers = (
        _complex(nodes.vectors[starts]),
        _complex(steps.vectors[step_rows]),
        nodes.vectors[offered],
    )
    queries = _floats(start * step)

    errors = queries @ offers.T
    errors -= log_chances[offered]
    errors -= errors.max(axis=1, keepdims=True)
    np.exp(errors, out=errors)
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(walks)), right] -= 1

    by_query, once = _complex(errors @ offers), np.ones_like(starts)
    steps.update(step_rows, _floats(by_query * start.conj()), once)
    nodes.update(
        np.concatenate([starts, offered]),
        np.concatenate([_floats(by_query * step.conj()), errors.T @ queries]),
        np.concatenate([once, np.bincount(right, minlength=len(offered))]),
    )


def _log_chances_as_rival(ends: Integers, nodes: int) -> Floats:
    """Common nodes are on offer in more batches. Taking this off their scores keeps the softmax fair."""
    draws = np.bincount(ends, minlength=nodes) * min(1, _BATCH / len(ends)) + _RANDOM_RIVALS / nodes
    chances: Floats = np.log(-np.expm1(-draws)).astype(np.float32)
    return chances


def _complex(vectors: Floats) -> NDArray[np.complex64]:
    return vectors.view(np.complex64)


def _floats(vectors: NDArray[np.complexfloating]) -> Floats:
    return vectors.view(np.float32)
