"""The words of a graph's labels, and how well a question's words fit them."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from kbqa import names
from kbqa.abbreviations import unabbreviated
from kbqa.embedding.word_vectors import Floats
from kbqa.english import content_stems
from kbqa.linking.question import Question
from kbqa.models.runtime import Networks
from kbqa.parsing.schema import SchemaGraph
from kbqa.query.schema import label_wordings, spelled_out

MAX_LABEL_PIECES = 8


class Label(NamedTuple):
    pieces: list[int]
    stems: frozenset[str]
    vectors: Floats
    """A unit row for each word."""


def _words_of_label(text: str) -> list[str]:
    return names.words(text)[:MAX_LABEL_PIECES] or ["value"]


@lru_cache(maxsize=2048)
def label_of(text: str, networks: Networks) -> Label:
    words = _words_of_label(text)
    vectors = np.stack([_vector(word, networks) for word in words])
    return Label(
        networks.tokeniser.ids(text[:80])[:MAX_LABEL_PIECES],
        content_stems(words) or frozenset(words),
        vectors,
    )


@lru_cache(maxsize=4096)
def _vector(word: str, networks: Networks) -> Floats:
    vector = networks.words[networks.tokeniser.ids(word) or [networks.tokeniser.mask]].sum(axis=0)
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-6), np.float32)


class Labels:
    """Of one version of a graph."""

    def __init__(self, schema: SchemaGraph, networks: Networks) -> None:
        self._relations, self._networks = schema.relations, networks
        self._wordings = {key: label_wordings(each) for key, each in schema.relations.items()}
        self.keys = sorted(schema.relations)
        self.place = {key: place for place, key in enumerate(self.keys)}
        own, rows = [_words_of_label(self.text(key)) for key in self.keys], dict[str, int]()
        self._rows = np.array([rows.setdefault(word, len(rows)) for words in own for word in words], np.intp)
        self._vectors = np.empty((len(rows), networks.words.width), np.float32)
        for word, row in rows.items():
            self._vectors[row] = _vector(word, networks)
        self._sizes = np.array(list(map(len, own)), np.intp)
        self._words = lru_cache(maxsize=8)(self._words_of)

    def beside(self, schema: SchemaGraph) -> Self:
        """A copy that also has the texts of this schema's other relations."""
        labels = copy(self)
        labels._relations = schema.relations
        return labels

    def text(self, relation: int) -> str:
        return self._wordings_of(relation)[0]

    def aliases(self, relation: int) -> list[Label]:
        own = map(spelled_out, self._relations[relation].aliases[:MAX_LABEL_PIECES])
        return [*map(self.of, (*own, *self._wordings_of(relation)[1:]))]

    def of(self, text: str) -> Label:
        return label_of(text, self._networks)

    def places(self, relations: Collection[int]) -> list[int]:
        return [self.place[key] for key in relations if key in self.place]

    def fits(self, question: Question) -> Floats:
        """For each relation, from the cosines of its words with the nearest in the question."""
        if not self.keys:
            return np.empty(0, np.float32)
        nearest = (self._vectors @ self._words(question).T).max(axis=1)[self._rows]
        firsts = self._sizes.cumsum() - self._sizes
        fits = np.maximum.reduceat(nearest, firsts) + np.add.reduceat(nearest, firsts) / self._sizes
        return np.asarray(fits / 2, np.float32)

    def fit(self, question: Question, text: str) -> float:
        nearest = (self.of(text).vectors @ self._words(question).T).max(axis=1)
        return float(nearest.max() + nearest.mean()) / 2

    def _wordings_of(self, relation: int) -> tuple[str, ...]:
        return self._wordings.get(relation) or label_wordings(self._relations[relation])

    def _words_of(self, question: Question) -> Floats:
        """Labels are spelled out, so a question's abbreviations must be too."""
        words = [question.words[at] for at in question.content] or ["what"]
        words += [word for word in unabbreviated(" ".join(words)).split() if word not in words]
        return np.stack([_vector(word, self._networks) for word in words])


class LearnedLabels(Labels):
    """A learned alias counts as one of the graph's own, and a question that spells it fits the relation."""

    def __init__(self, schema: SchemaGraph, networks: Networks, aliases: Mapping[str, Sequence[str]]) -> None:
        super().__init__(schema, networks)
        self._learned = {
            key: [*map(self.of, aliases[each.id])]
            for key, each in schema.relations.items()
            if each.id in aliases
        }
        self._spelled = lru_cache(maxsize=8)(self._spelled_by)

    def aliases(self, relation: int) -> list[Label]:
        return [*super().aliases(relation), *self._learned.get(relation, ())]

    def fits(self, question: Question) -> Floats:
        fits = super().fits(question)
        fits[self.places(self._spelled(question))] = 1
        return fits

    def fit(self, question: Question, text: str) -> float:
        return 1 if text in map(self.text, self._spelled(question)) else super().fit(question, text)

    def _spelled_by(self, question: Question) -> list[int]:
        stems = {*question.content.values()}
        return [key for key, own in self._learned.items() if any(each.stems <= stems for each in own)]
