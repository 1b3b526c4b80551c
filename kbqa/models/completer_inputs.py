"""What the next-word model reads and predicts. Training and completing both build them here.

It predicts function words and placeholders, so that what it learns holds on any schema.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbqa import names
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.english import EMPTY_WORDS, content_stems, stem
from kbqa.models.generator_inputs import END, SLOT, Lexicon

NUMBER, OTHER = "#", "<other>"
"""With `SLOT` for a name, they stand for any number and for a word outside the vocabulary."""


class Labels(NamedTuple):
    """Of the parts of a schema that a question is about. Any may be empty."""

    type: str = ""
    relation: str = ""
    """What is asked for, measured or compared with a number."""
    condition: str = ""
    """What leads to the thing that the question names."""
    group: str = ""


PLACEHOLDERS = tuple(f"<{field}>" for field in Labels._fields)


class Sentence(NamedTuple):
    labels: Labels
    words: Sequence[str]
    """Folded. A whole question ends with `END`."""

    def tokens(self) -> list[str]:
        """A label becomes one placeholder, however it is inflected, and with the function words inside it."""
        placeholders, tokens = _placeholders(self.labels), list[str]()
        for word in self.words:
            token = NUMBER if word.isdigit() else placeholders.get(stem(word), word)
            if token in (*PLACEHOLDERS, NUMBER) and tokens[-2:] == [token, "of"]:
                tokens.pop()
            if token not in (*PLACEHOLDERS, NUMBER) or tokens[-1:] != [token]:
                tokens.append(token)
        return tokens


@lru_cache(maxsize=1024)
def _placeholders(labels: Labels) -> dict[str, str]:
    """A word of several labels goes to the type."""
    named = reversed([*zip(labels, PLACEHOLDERS, strict=True)])
    return {each: placeholder for label, placeholder in named for each in content_stems(names.words(label))}


def words_around_slot(text: str, token: str = SLOT) -> list[str]:
    before, slot, after = text.partition(SLOT)
    return [*names.words(before), *[token] * bool(slot), *names.words(after)]


def label_vectors(labels: Labels, lexicon: Lexicon) -> Floats:
    """A row for each label. Its last word counts twice, since that is mostly its head."""
    vectors = np.zeros((len(labels), len(lexicon.vector(END))), np.float32)
    for row, label in zip(vectors, labels, strict=True):
        if words := [word for word in names.words(label) if word not in EMPTY_WORDS]:
            row += sum(map(lexicon.vector, [*words, words[-1]]))
            row /= np.linalg.norm(row) + 1e-6
    return vectors


def token_rows(sentences: Sequence[Sequence[str]], rows: dict[str, int]) -> Integers:
    """[sentences, tokens], after an opening `END`, and with -1 as padding."""
    table = np.full((len(sentences), 1 + max(map(len, sentences))), -1, np.int64)
    for row, tokens in zip(table, sentences, strict=True):
        row[: 1 + len(tokens)] = [rows.get(token, rows[OTHER]) for token in (END, *tokens)]
    return table
