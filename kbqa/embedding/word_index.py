"""Scores texts against a query as BM25 does, but a word also matches its neighbours in meaning, for less."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbqa.embedding.neighbours import Neighbours
from kbqa.embedding.tokeniser import Tokeniser
from kbqa.embedding.word_vectors import Floats, WordVectors
from kbqa.english import content_words

_SATURATION, _LENGTH_WEIGHT = 0.5, 0.5
"""BM25's k1 and b."""
_NEIGHBOURS = 10
_LONGEST_WORD = 30


class WordIndex:
    def __init__(
        self, arrays: Mapping[str, NDArray[Any]], tokeniser: Tokeniser, vectors: WordVectors
    ) -> None:
        self._tokeniser, self._vectors = tokeniser, vectors
        self._rows = {word: row for row, word in enumerate(unpack_lines(arrays["words"]))}
        self._neighbours = Neighbours(arrays["neighbours"])
        self._starts, self._holders, self._weights = arrays["starts"], arrays["holders"], arrays["weights"]
        self._size = int(arrays["size"])
        holders = np.diff(self._starts)
        self._rarity = np.log1p((self._size - holders + 0.5) / (holders + 0.5)).astype(np.float32)

    @staticmethod
    def pack(texts: Sequence[str], tokeniser: Tokeniser, vectors: WordVectors) -> dict[str, NDArray[Any]]:
        """For each word, the texts that hold it and its weight in each. Words with a meaning come first."""
        bags = [Counter(content_words(text)) for text in texts]
        words = sorted(set(chain.from_iterable(bags)), key=lambda word: (not _has_meaning(word), word))
        rows = {word: row for row, word in enumerate(words)}
        word_rows = np.fromiter(map(rows.__getitem__, chain.from_iterable(bags)), np.int32)
        counts = np.fromiter(chain.from_iterable(map(Counter.values, bags)), np.float32)
        holders = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag) for bag in bags])
        lengths = np.bincount(holders, counts, len(bags))
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))
        weights = counts * (_SATURATION + 1) / (counts + damping[holders])
        meanings = [vectors.meaning(tokeniser.ids(word)) for word in words if _has_meaning(word)]
        by_word = np.argsort(word_rows, kind="stable")
        return {
            "words": pack_lines(words),
            "neighbours": Neighbours.pack(np.array(meanings, np.float32).reshape(-1, vectors.width)),
            "starts": np.searchsorted(word_rows[by_word], np.arange(len(words) + 1)),
            "holders": holders[by_word],
            "weights": weights[by_word].astype(np.float16),
            "size": np.array(len(texts)),
        }

    def scores(self, query: str) -> Floats:
        """One for each text. Each word of the query counts once, by its best match in that text."""
        total = np.zeros(self._size, np.float32)
        for word in dict.fromkeys(content_words(query)):
            best = np.zeros_like(total)
            for row, worth in self._matches(word).items():
                span = slice(self._starts[row], self._starts[row + 1])
                np.maximum.at(best, self._holders[span], worth * self._weights[span].astype(np.float32))
            total += best
        return total

    def _matches(self, word: str) -> dict[int, float]:
        cosines = {}
        if _has_meaning(word):
            cosines = self._neighbours.nearest(self._vectors.meaning(self._tokeniser.ids(word)), _NEIGHBOURS)
        # A rare neighbour of a common word must not outweigh the word itself.
        most = np.inf
        if (own := self._rows.get(word)) is not None:
            cosines[own], most = 1.0, self._rarity[own]
        return {row: cosine * float(min(self._rarity[row], most)) for row, cosine in cosines.items()}


def pack_lines(lines: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(line.replace("\n", " ") + "\n" for line in lines).encode(), np.uint8)


def unpack_lines(content: NDArray[np.uint8]) -> list[str]:
    return content.tobytes().decode().split("\n")[:-1]


def _has_meaning(word: str) -> bool:
    """Numbers, codes and other scripts match only themselves."""
    return word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD
