"""The small network behind the rankers."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Self

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError


@dataclass(frozen=True)
class Perceptron:
    """A linear score, plus one hidden layer for how the features bear on each other."""

    linear: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        if rows.shape[1] != len(self.linear):
            raise ModelError("The model was trained by a release with other features. Train it again.")
        weights, floors, output, bias = self._folded
        scores: Floats = np.maximum(rows.dot(weights), floors).dot(output) + bias
        return scores

    @cached_property
    def _folded(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Half as many numpy calls: the linear score is a unit with no floor, and a bias moves a floor."""
        floors, output = np.append(-self.hidden_bias, -np.inf), np.append(self.output, 1)
        weights, bias = (
            np.column_stack([self.hidden, self.linear]),
            self.bias + self.hidden_bias @ self.output,
        )
        return weights, floors.astype(np.float32), output.astype(np.float32), bias

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                return cls(**arrays)
        except Exception as error:  # a damaged archive can fail in many ways
            raise ModelError(f"Cannot read {path}: {error}. Copy or train the model again.") from error

    def save(self, file: Path | IO[bytes]) -> None:
        np.savez(file, allow_pickle=False, **asdict(self))
