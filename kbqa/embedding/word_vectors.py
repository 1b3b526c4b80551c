"""The one table of word-piece vectors that all networks read. It is kept in 8 bits and never trained."""

from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class WordVectors:
    def __init__(self, codes: NDArray[np.int8], scales: Floats) -> None:
        self._codes = codes
        self._scales = scales
        self.width: int = codes.shape[1]
        self.word_meaning = lru_cache(maxsize=4096)(self.meaning)
        """`meaning`, kept for the words that come up again and again. It takes a tuple."""

    @classmethod
    def quantised(cls, table: Floats) -> Self:
        scales = np.abs(table).max(axis=1, keepdims=True) / 127
        return cls(np.rint(table / scales).astype(np.int8), scales)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(arrays["codes"], arrays["scales"])

    def save(self, path: Path) -> None:
        np.savez(path, codes=self._codes, scales=self._scales)

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, ids: Sequence[int] | Integers) -> Floats:
        rows = np.asarray(ids, np.int64)
        vectors = self._codes.take(rows, 0).astype(np.float32)
        vectors *= self._scales.take(rows, 0)
        return vectors

    def meaning(self, ids: Sequence[int]) -> Floats:
        """One unit vector for a word or a short phrase; zero for no pieces."""
        total: Floats = self[ids].sum(axis=0)
        return total / np.float32(max(sqrt(total.dot(total)), 1e-6))
