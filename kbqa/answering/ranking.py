"""Puts a question's readings in order, and says how far to trust the first."""

from math import exp
from typing import NamedTuple

import numpy as np

from kbqa.answering.conditions import with_conditions
from kbqa.answering.doubts import Doubts, doubts_about
from kbqa.answering.features import Features
from kbqa.answering.readings import Reading
from kbqa.models.perceptron import Perceptron

_IGNORED_WORDS_FACTOR = 0.2


class Ranking(NamedTuple):
    readings: list[tuple[float, Reading]]
    """The best first, each with p(relation | question) * p(subject | question, relation)."""
    doubts: Doubts

    def confidence(self, calibrator: Perceptron) -> float:
        logit = calibrator(np.array([self.doubts.row], np.float32)).item()
        return (_IGNORED_WORDS_FACTOR if self.doubts.ignored else 1) / (1 + exp(-max(logit, -30)))


def rank(readings: list[Reading], features: Features, ranker: Perceptron) -> Ranking:
    """One softmax gives both factors: a relation's readings sum to the first, and share it by the second."""
    scores = ranker(features.matrix)
    chances = np.exp(scores - scores.max())
    ranked = sorted(zip((chances / chances.sum()).tolist(), readings, strict=True), key=lambda pair: -pair[0])
    ranked[0] = (ranked[0][0], with_conditions(features.search, ranked[0][1]))
    return Ranking(ranked, doubts_about(ranked[0][1], features, ranked))
