"""The words of a graph's labels, and how well a question's words fit them."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Self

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
_COMPARED_WORDS = 128


class Label:
    def __init__(self, text: str, networks: Networks) -> None:
        self._words, self._networks = _words_of_label(text), networks
        self.pieces = networks.tokeniser.ids(text[:80])[:MAX_LABEL_PIECES]
        self.stems = content_stems(self._words) or frozenset(self._words)

    @cached_property
    def vectors(self) -> Floats:
        """A unit row for each word. Most labels are only shown to the parser, and need none."""
        return np.stack([_vector(word, self._networks) for word in self._words])


def _words_of_label(text: str) -> list[str]:
    return names.words(text)[:MAX_LABEL_PIECES] or ["value"]


def _telling_words(question: Question) -> list[str]:
    """Labels are spelled out, so a question's abbreviations must be too."""
    words = [question.words[at] for at in question.content] or ["what"]
    return words + [word for word in unabbreviated(" ".join(words)).split() if word not in words]


def _new_vector(word: str, networks: Networks) -> Floats:
    vector = networks.words[networks.tokeniser.ids(word) or [networks.tokeniser.mask]].sum(axis=0)
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-6), np.float32)


_label = lru_cache(maxsize=2048)(Label)
_vector = lru_cache(maxsize=2048)(_new_vector)


def _cosines(vectors: Floats, networks: Networks, word: str) -> Floats:
    return vectors @ _vector(word, networks)


class Labels:
    """Of one version of a graph."""

    def __init__(self, schema: SchemaGraph, networks: Networks) -> None:
        self._relations, self._networks = schema.relations, networks
        self._wordings = {key: label_wordings(each) for key, each in schema.relations.items()}
        self.keys = sorted(schema.relations)
        self.place = {key: place for place, key in enumerate(self.keys)}
        own, rows = [_words_of_label(self.text(key)) for key in self.keys], dict[str, int]()
        self._rows = np.array([rows.setdefault(word, len(rows)) for words in own for word in words], np.intp)
        vectors = np.empty((len(rows), networks.words.width), np.float32)
        for word, row in rows.items():
            vectors[row] = _new_vector(word, networks)
        # Questions share most of their words, and a large graph's vectors take milliseconds to read.
        self._cosines = lru_cache(_COMPARED_WORDS)(partial(_cosines, vectors, networks))
        self._sizes = np.array(list(map(len, own)), np.intp)
        self._words = lru_cache(maxsize=8)(self._words_of)

    def beside(self, schema: SchemaGraph) -> Self:
        """A copy that also has the texts of this schema's other relations."""
        labels = copy(self)
        labels._relations = schema.relations
        return labels

    def wordings(self, relation: int) -> tuple[str, ...]:
        return self._wordings.get(relation) or label_wordings(self._relations[relation])

    def text(self, relation: int) -> str:
        return self.wordings(relation)[0]

    def aliases(self, relation: int) -> list[Label]:
        own = map(spelled_out, self._relations[relation].aliases[:MAX_LABEL_PIECES])
        return [*map(self.of, (*own, *self.wordings(relation)[1:]))]

    def of(self, text: str) -> Label:
        return _label(text, self._networks)

    def places(self, relations: Collection[int]) -> list[int]:
        return [self.place[key] for key in relations if key in self.place]

    def fits(self, question: Question) -> Floats:
        """For each relation, from the cosines of its words with the nearest in the question."""
        if not self.keys:
            return np.empty(0, np.float32)
        nearest = np.maximum.reduce([*map(self._cosines, _telling_words(question))])[self._rows]
        firsts = self._sizes.cumsum() - self._sizes
        fits = np.maximum.reduceat(nearest, firsts) + np.add.reduceat(nearest, firsts) / self._sizes
        return np.asarray(fits / 2, np.float32)

    def fit(self, question: Question, text: str) -> float:
        nearest: list[float] = [*map(max, self.of(text).vectors.dot(self._words(question).T).tolist())]
        return (max(nearest) + sum(nearest) / len(nearest)) / 2

    def _words_of(self, question: Question) -> Floats:
        return np.stack([_vector(word, self._networks) for word in _telling_words(question)])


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
