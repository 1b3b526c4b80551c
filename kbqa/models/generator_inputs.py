"""What the question generator reads and writes: whole words. Training and suggesting both build them here."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbqa.embedding.tokeniser import Tokeniser
from kbqa.embedding.word_vectors import Floats, WordVectors
from kbqa.english import EMPTY_WORDS, content_stems
from kbqa.models.inputs import PathText
from kbqa.phrasing import with_s

SLOT, END = "{}", "?"
"""The subject's place in a question, and the word that ends it."""

COPY_FORMS = 3

_WORD = re.compile(r"\{\}|'s\b|[^\W_]+(?:-[^\W_]+)*")
_MAX_END_WORDS, _MAX_LABEL_WORDS = 4, 8
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", ""), ("ed", "e"))
_SIGNS = ("ed", "ing", "s")
_SAME_WORD = 0.28
"""The least cosine of a word and its base form. "News" is no plural of "new"."""


class Style(IntEnum):
    PLAIN = 0
    """Only words of the fact, and function words."""
    FREE = 1
    CROWD = 2
    """As people wrote them for SimpleQuestions."""


class Part(IntEnum):
    STYLE = 0
    """One for each style, so the next starts at 3."""
    SOURCE_TYPE = 3
    SOURCE_EXAMPLE = 4
    FORWARD = 5
    BACKWARD = 6
    TARGET_TYPE = 7
    TARGET_EXAMPLE = 8
    CLOSE = 9


ROLES = (max(Part) + 1) * (len(_SIGNS) + 1)


class Source(NamedTuple):
    words: list[str]
    parts: list[int]

    def copyable(self) -> list[str]:
        """The words of the relation and its types, with "" in the other places."""
        named = (Part.SOURCE_TYPE, Part.FORWARD, Part.BACKWARD, Part.TARGET_TYPE)
        return [word if part in named else "" for word, part in zip(self.words, self.parts, strict=True)]

    def roles(self) -> list[int]:
        """Each place's part, and its word's ending: the surest sign of what grammar an unseen word needs."""
        endings = (
            next((at + 1 for at, each in enumerate(_SIGNS) if word.endswith(each)), 0) for word in self.words
        )
        return [part * (len(_SIGNS) + 1) + ending for part, ending in zip(self.parts, endings, strict=True)]

    def stems(self) -> frozenset[str]:
        return content_stems([word for word in self.copyable() if word])


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def stems_of(words: list[str]) -> frozenset[str]:
    return content_stems([word for word in words if word not in (SLOT, END, "'s")])


def source_of(text: PathText, style: Style) -> Source:
    pieces = [
        ([END], Part.STYLE + style),
        _end(text.source, Part.SOURCE_TYPE, Part.SOURCE_EXAMPLE),
        *(
            (words_of(label)[:_MAX_LABEL_WORDS], Part.FORWARD if forward else Part.BACKWARD)
            for label, forward in text.labels
        ),
        _end(text.target, Part.TARGET_TYPE, Part.TARGET_EXAMPLE),
        ([END], Part.CLOSE),
    ]
    return Source([w for words, _ in pieces for w in words], [part for words, part in pieces for _ in words])


def _end(text: str, as_type: Part, as_example: Part) -> tuple[list[str], int]:
    is_type = text.islower() and "," not in text
    return words_of(text)[:_MAX_END_WORDS], as_type if is_type else as_example


class Lexicon:
    """Whole words over the shared table of word pieces."""

    def __init__(self, tokeniser: Tokeniser, words: WordVectors) -> None:
        self._tokeniser, self._words = tokeniser, words
        self.vector = lru_cache(maxsize=50_000)(self._vector)
        self.forms = lru_cache(maxsize=50_000)(self._forms)

    def vectors(self, words: list[str]) -> Floats:
        return np.stack([self.vector(word) for word in words])

    def copies(self, source: Source) -> list[str]:
        """What each copying action writes: every place as it is, then in base form, then with an -s."""
        forms = [self.forms(word) for word in source.copyable()]
        return [word for form in zip(*forms, strict=True) for word in form]

    def _vector(self, word: str) -> Floats:
        return self._words.meaning([self._tokeniser.mask] if word == SLOT else self._tokeniser.ids(word))

    def _forms(self, word: str) -> tuple[str, str, str]:
        if not word or word in EMPTY_WORDS:
            return word, "", ""
        bases = [word.removesuffix(ending) + mend for ending, mend in _ENDINGS if word.endswith(ending)]
        bases += [base[:-1] for base in bases if base[-2:] == 2 * base[-1:]]
        likeness = {base: float(self.vector(base) @ self.vector(word)) for base in bases}
        base = max(likeness, key=likeness.__getitem__, default="")
        if likeness.get(base, 0) < _SAME_WORD:
            return word, "", "" if word.endswith("s") else with_s(word)
        return word, base, "" if word.endswith("s") else with_s(base)
