"""The three SimpleQuestions figures that need no graph, and so compare with published ones."""

from collections.abc import Iterable, Sequence

import numpy as np

from kbqa.embedding.tokeniser import Pieces
from kbqa.embedding.word_vectors import Floats
from kbqa.evaluation.simplequestions import Pool, Tagged
from kbqa.evaluation.simplequestions import Question as SimpleQuestion
from kbqa.linking.question import Question
from kbqa.models.runtime import Networks
from kbqa.query.schema import text_of_id

_MASK = "?"


def mention_hits(networks: Networks, questions: Iterable[Tagged]) -> list[bool]:
    """Exact spans of whole tokens. Each question has one gold span and gets one, so F1 is their mean."""
    hits = []
    for text, mention in questions:
        question = Question(text, networks)
        start, end = question.tagged_characters(question.likeliest[0]) if question.words else (0, len(text))
        hits.append((text.rfind(" ", 0, start) + 1, f"{text} ".index(" ", end)) == mention)
    return hits


class RelationChooser:
    """Chooses among relations that it knows by their ids alone."""

    def __init__(self, networks: Networks, relations: Sequence[str]) -> None:
        self._networks = networks
        self._relations = list(dict.fromkeys(relations))
        self._rows = {relation: row for row, relation in enumerate(self._relations)}
        self._meanings: Floats = np.stack([networks.path_meaning(text_of_id(id)) for id in self._relations])
        self._known = np.array([networks.known_index(id) for id in self._relations])

    def hits_among_all(self, questions: Iterable[SimpleQuestion]) -> list[bool]:
        """The mention is the tagger's likeliest span."""
        hits = []
        for _, relation, text in questions:
            question = Question(text, self._networks)
            mention = question.pieces_of(question.likeliest[0]) if question.words else range(0)
            hits.append(self._relations[self._best(question.pieces, mention, slice(None))] == relation)
        return hits

    def hits_in_pools(self, pools: Iterable[Pool]) -> list[bool]:
        tokeniser, hits = self._networks.tokeniser, []
        for (text, (start, end)), gold, candidates in pools:
            pieces = tokeniser.pieces(text[:start] + _MASK + text[end:])
            mention = pieces.covering(start, start + 1)
            pieces.ids[mention.start] = tokeniser.mask
            hits.append(
                candidates[self._best(pieces, mention, [self._rows[id] for id in candidates])] == gold
            )
        return hits

    def _best(self, pieces: Pieces, mention: range, rows: slice | list[int]) -> int:
        understanding = self._networks.understand(self._networks.embed(pieces), mention, self._known[rows])
        cosines = self._networks.cosines(understanding, self._meanings[rows])
        scores = self._networks.score(
            understanding, cosines, self._known[rows], offered=isinstance(rows, list)
        )
        return int(scores.joined.argmax())
