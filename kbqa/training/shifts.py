"""Learns a vector for each path, which shifts its meaning towards the questions that it answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.models.inputs import COSINE_SCALE

_STEPS = 150
_RATE = 0.002


class Example(NamedTuple):
    question: str
    meanings: Floats
    bar: float
    paths: list[str]
    cosines: list[float]
    right: list[bool]


def fit_shifts(examples: Sequence[Example], stiffness: float) -> Mapping[str, Floats]:
    """The loss that the networks were trained with: the right path first, and alone above the bar."""
    if not examples:
        return {}
    paths = sorted({path for example in examples for path in example.paths})
    rows = {path: row for row, path in enumerate(paths)}
    sizes = [len(example.paths) for example in examples]
    owner, starts = np.repeat(np.arange(len(examples)), sizes), np.cumsum([0, *sizes[:-1]])
    column = np.array([rows[path] for example in examples for path in example.paths])
    right = np.concatenate([example.right for example in examples])
    base = np.concatenate([np.array(example.cosines) - example.bar for example in examples])
    questions = np.stack([example.meanings for example in examples])
    answerable = np.array([any(example.right) for example in examples])[owner]
    shifts = np.zeros((len(paths), questions.shape[1]), np.float32)
    mean, square = np.zeros_like(shifts), np.zeros_like(shifts)
    for step in range(1, _STEPS + 1):
        odds = np.exp(np.clip(COSINE_SCALE * (base + (questions @ shifts.T)[owner, column]), -30, 30))
        rightly, wrongly = (np.add.reduceat(odds * side, starts)[owner] + 1e-20 for side in (right, ~right))
        first = answerable * (odds / (rightly + wrongly) - right * odds / rightly)
        above = np.where(right, -odds / rightly / (1 + rightly), odds / (1 + wrongly))
        slopes = np.zeros((len(examples), len(paths)), np.float32)
        slopes[owner, column] = (first + above / 2) * COSINE_SCALE
        gradient = slopes.T @ questions + 2 * stiffness * shifts
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        scale = np.sqrt(square.mean(axis=1, keepdims=True) / (1 - 0.99**step)) + 1e-3
        shifts -= np.float32(_RATE * (1 - step / _STEPS)) * mean / scale
    return dict(zip(paths, shifts, strict=True))
