"""The small network behind both the ranker and the calibrator."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError


class Perceptron(NamedTuple):
    """A linear score, plus one hidden layer for how the features bear on each other."""

    linear: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        if rows.shape[1] != len(self.linear):
            raise ModelError("The model was trained by a release with other features. Train it again.")
        scores: Floats = (
            rows @ self.linear + np.maximum(rows @ self.hidden + self.hidden_bias, 0) @ self.output
        )
        return scores + self.bias

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                return cls(**arrays)
        except Exception as error:  # a damaged archive can fail in many ways
            raise ModelError(f"Cannot read {path}: {error}. Copy or train the model again.") from error

    def save(self, path: Path) -> None:
        np.savez(path, allow_pickle=False, **self._asdict())
