"""Text to word pieces."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

MAX_PIECES = 512
"""The longest text that the encoder has positions for."""

# Typographic marks become the plain ones that the training data has. Offsets stay as they are.
_PLAIN_MARKS = str.maketrans("‘’`“”–—_", "'''\"\"-- ")
_ASCII_WORD = re.compile(r"[a-z0-9]+|[^ _]")


class Pieces(NamedTuple):
    """The pieces of a text, between a start and an end marker, and the characters that each covers."""

    ids: list[int]
    offsets: list[tuple[int, int]]

    def covering(self, start: int, end: int) -> range:
        """The positions of the pieces that overlap these characters."""
        inside = [index for index, (first, last) in enumerate(self.offsets) if first < end and last > start]
        return range(inside[0], inside[-1] + 1) if inside else range(0)


class Tokeniser:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.start, self.mask, self.end = self._tokenizer.encode("[MASK]").ids
        self._model = self._tokenizer.model
        self._of_word = lru_cache(maxsize=8192)(self._split)

    def pieces(self, text: str) -> Pieces:
        if text.isascii() and text.isprintable():
            return self._of_plain(text.lower().replace("`", "'"))
        # Lower-casing first keeps a typed "[SEP]" from being read as a marker; "İ" would grow by it.
        encoding = self._tokenizer.encode(text.replace("İ", "I").lower().translate(_PLAIN_MARKS))
        return Pieces(encoding.ids, encoding.offsets)

    def _of_plain(self, text: str) -> Pieces:
        """Such text needs none of the library's normalising, which takes four fifths of its time."""
        ids, offsets = [self.start], [(0, 0)]
        for word in _ASCII_WORD.finditer(text):
            at = word.start()
            for id, start, end in self._of_word(word[0]):
                ids.append(id)
                offsets.append((at + start, at + end))
        ids.append(self.end)
        offsets.append((0, 0))
        return Pieces(ids, offsets)

    def _split(self, word: str) -> list[tuple[int, int, int]]:
        return [(piece.id, *piece.offsets) for piece in self._model.tokenize(word)]

    def ids(self, text: str) -> list[int]:
        """The pieces alone, without markers."""
        return self.pieces(text).ids[1:-1]

    def vocabulary(self) -> list[str]:
        """Every piece, in the order of their ids."""
        ids = self._tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)

    def save(self, path: Path) -> None:
        self._tokenizer.save(str(path), pretty=False)
