"""The transformer's meanings of everyday relations, to notice when a graph lacks the one that is asked."""

from pathlib import Path
from typing import Self

import numpy as np

from kbqa.embedding.word_vectors import Floats

_FILE = "everyday.npz"
_AXES, _SLACK = 80, 0.08


class Everyday:
    def __init__(self, meanings: Floats, axes: Floats) -> None:
        """`axes` are the main directions of the meanings."""
        self.meanings, self._axes = meanings.astype(np.float32), axes.astype(np.float32)
        self._sketches = self.meanings @ self._axes.T

    @classmethod
    def of(cls, meanings: Floats) -> Self:
        return cls(meanings, np.linalg.svd(meanings, full_matrices=False).Vh[:_AXES])

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / _FILE) as arrays:
            return cls(**arrays)

    def save(self, folder: Path) -> None:
        np.savez(
            folder / _FILE, meanings=self.meanings.astype(np.float16), axes=self._axes.astype(np.float16)
        )

    def nearest(self, meaning: Floats) -> Floats:
        """The main directions give a short list, since all the meanings would flush the processor's cache."""
        rough = self._sketches.dot(self._axes.dot(meaning))
        close = self.meanings.compress(rough > rough[rough.argmax()] - _SLACK, axis=0)
        nearest: Floats = close[close.dot(meaning).argmax()]
        return nearest
