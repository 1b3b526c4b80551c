"""Nearest neighbours among unit vectors."""

from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.errors import MissingExtraError


class Neighbours:
    """A faiss index that keeps its vectors in 8 bits."""

    def __init__(self, content: NDArray[np.uint8]) -> None:
        self._index = import_faiss().deserialize_index(content)

    @staticmethod
    def pack(vectors: Floats) -> NDArray[np.uint8]:
        faiss = import_faiss()
        index = faiss.index_factory(vectors.shape[1], "SQ8", faiss.METRIC_INNER_PRODUCT)
        index.train(np.pad(vectors, ((0, 1), (0, 0))))  # it refuses to train on no rows
        index.add(vectors)
        content: NDArray[np.uint8] = faiss.serialize_index(index)
        return content

    def nearest(self, vector: Floats, count: int) -> dict[int, float]:
        """The cosines of the nearest rows, by row."""
        (cosines,), (rows,) = self._index.search(vector[None], count)
        return {row: cosine for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True) if row >= 0}


def import_faiss() -> ModuleType:
    try:
        import faiss
    except ImportError:
        raise MissingExtraError("Finding by description", "find") from None
    module: ModuleType = faiss
    return module


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return scaled


def highest(scores: Floats, count: int) -> Integers:
    """The places of the highest scores, in falling order. Of equal ones, the earlier comes first."""
    bar = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= bar)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
