"""Puts a question's readings in order, and says how far to trust the first."""

from dataclasses import replace
from math import exp
from typing import NamedTuple

import numpy as np

from kbqa.answering.conditions import with_conditions
from kbqa.answering.doubts import Doubts, doubts_about
from kbqa.answering.features import Features
from kbqa.answering.readings import Reading
from kbqa.models.perceptron import Perceptron
from kbqa.query.execution import execute
from kbqa.query.query import Ending
from kbqa.store.protocol import Snapshot

_DECISIVE_DOUBT_FACTOR = 0.2
_MIN_RIVAL_CHANCE = 0.03
_MAX_COMPARED = 200
_DEFINITION_MARGIN = 0.1
_MAX_DEFINITIONS = 10


class Ranking(NamedTuple):
    readings: list[tuple[float, Reading]]
    """The best first, each with p(relation | question) * p(subject | question, relation)."""
    doubts: Doubts

    def confidence(self, calibrator: Perceptron) -> float:
        logit = calibrator(np.array([self.doubts.row], np.float32)).item()
        return (_DECISIVE_DOUBT_FACTOR if self.doubts.are_decisive else 1) / (1 + exp(-max(logit, -30)))


def rank(readings: list[Reading], features: Features, ranker: Perceptron) -> Ranking:
    """One softmax gives both factors: a relation's readings sum to the first, and share it by the second."""
    scores = ranker(features.matrix)
    chances = np.exp(scores - scores.max())
    ranked = sorted(zip((chances / chances.sum()).tolist(), readings, strict=True), key=lambda pair: -pair[0])
    ranked = _merged(ranked, features.search.graph)
    ranked[0] = (ranked[0][0], with_conditions(features.search, ranked[0][1]))
    doubts = doubts_about(ranked[0][1], features, ranked)
    if not ranked[0][1].query.path and not features.has_description(ranked[0][1]):
        ranked = _with_definition(ranked)
    return Ranking(ranked, doubts)


def _with_definition(ranked: list[tuple[float, Reading]]) -> list[tuple[float, Reading]]:
    """An overview of something with no description is headed by what it is, such as its occupation."""
    (chance, overview), *others = ranked
    for at, (_, other) in enumerate(others):
        fits = other.transformer > other.understanding.strongest.bar - _DEFINITION_MARGIN
        if fits and other.query.anchors == overview.query.anchors and other.facts <= _MAX_DEFINITIONS:
            headed = replace(other, query=other.query._replace(ending=Ending.OVERVIEW))
            return [(chance, headed), *others[:at], *others[at + 1 :]]
    return ranked


def _merged(ranked: list[tuple[float, Reading]], graph: Snapshot) -> list[tuple[float, Reading]]:
    """Readings that give one subject the same answers, as "borders" and its reverse do, are no rivals."""
    close = [pair for pair in ranked if pair[0] >= _MIN_RIVAL_CHANCE]
    sizes = [(reading.query.anchors, reading.facts) for _, reading in close]
    merged: dict[object, tuple[float, Reading]] = {}
    for (chance, reading), size in zip(close, sizes, strict=True):
        outcome: object = reading.query
        if sizes.count(size) > 1 and reading.query.path and reading.facts <= _MAX_COMPARED:
            outcome = size, frozenset(each.node.key for each in execute(reading.query, graph).found)
        so_far, first = merged.get(outcome, (0.0, reading))
        merged[outcome] = (so_far + chance, first)
    return sorted(merged.values(), key=lambda pair: -pair[0]) + ranked[len(close) :]
