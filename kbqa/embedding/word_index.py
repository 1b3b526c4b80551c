"""Scores texts against a query as BM25 does, but a word also matches its neighbours in meaning, for less."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import chain
from math import log1p
from operator import itemgetter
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


class Segment:
    """Texts that were packed together."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._words = unpack_lines(arrays["words"])
        self._rows = {word: row for row, word in enumerate(self._words)}
        self._neighbours = Neighbours(arrays["neighbours"])
        self._starts, self._holders, self._weights = arrays["starts"], arrays["holders"], arrays["weights"]
        self.size = int(arrays["size"])
        self.mean_words = len(self._holders) / self.size
        """Different ones in a text."""

    def nearest(self, meaning: Floats) -> dict[str, float]:
        return {
            self._words[row]: cosine for row, cosine in self._neighbours.nearest(meaning, _NEIGHBOURS).items()
        }

    def holders(self, word: str) -> int:
        span = self._span(word)
        return int(span.stop - span.start)

    def scores(self, worths: Mapping[str, float]) -> Floats:
        """For each text, that of the best of these words."""
        best = np.zeros(self.size, np.float32)
        for word, worth in worths.items():
            span = self._span(word)
            np.maximum.at(best, self._holders[span], worth * self._weights[span].astype(np.float32))
        return best

    def _span(self, word: str) -> slice:
        row = self._rows.get(word)
        return slice(0, 0) if row is None else slice(self._starts[row], self._starts[row + 1])


class WordIndex:
    """Its segments are scored as one collection, so texts can be added without packing the others again."""

    def __init__(self, segments: Sequence[Segment], tokeniser: Tokeniser, vectors: WordVectors) -> None:
        self.segments, self._tokeniser, self._vectors = segments, tokeniser, vectors
        self._size = sum(segment.size for segment in segments)
        self._matches = lru_cache(maxsize=10_000)(self._matches_of)

    @staticmethod
    def pack(
        texts: Sequence[str], tokeniser: Tokeniser, vectors: WordVectors, beside: Segment | None = None
    ) -> dict[str, NDArray[Any]]:
        """For each word, the texts that hold it and its weight in each. Words with a meaning come first.

        Texts count as long or short by the measure of the segment that they will stand `beside`.
        """
        bags = [Counter(content_words(text)) for text in texts]
        words = sorted(set(chain.from_iterable(bags)), key=lambda word: (not _has_meaning(word), word))
        rows = {word: row for row, word in enumerate(words)}
        word_rows = np.fromiter(map(rows.__getitem__, chain.from_iterable(bags)), np.int32)
        counts = np.fromiter(chain.from_iterable(map(Counter.values, bags)), np.float32)
        holders = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag) for bag in bags])
        lengths = np.bincount(holders, counts, len(bags))
        usual = beside.mean_words * float(counts.mean()) if beside and len(counts) else lengths.mean()
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(usual, 1))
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
            worths = self._matches(word)
            total += np.concatenate([segment.scores(worths) for segment in self.segments])
        return total

    def _matches_of(self, word: str) -> dict[str, float]:
        cosines: dict[str, float] = {}
        if _has_meaning(word):
            meaning = self._vectors.meaning(self._tokeniser.ids(word))
            near = {
                other: cosine for each in self.segments for other, cosine in each.nearest(meaning).items()
            }
            cosines = dict(nlargest(_NEIGHBOURS, near.items(), key=itemgetter(1)))
        cosines[word] = 1.0
        # A rare neighbour of a common word must not outweigh the word itself.
        most = self._rarity(word)
        return {other: cosine * min(self._rarity(other), most) for other, cosine in cosines.items()}

    def _rarity(self, word: str) -> float:
        holders = sum(segment.holders(word) for segment in self.segments)
        return log1p((self._size - holders + 0.5) / (holders + 0.5))


def pack_lines(lines: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(line.replace("\n", " ") + "\n" for line in lines).encode(), np.uint8)


def unpack_lines(content: NDArray[np.uint8]) -> list[str]:
    return content.tobytes().decode().split("\n")[:-1]


def _has_meaning(word: str) -> bool:
    """Numbers, codes and other scripts match only themselves."""
    return word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD
