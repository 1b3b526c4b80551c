"""Puts a question's one-fact readings in order."""

from dataclasses import replace
from math import exp
from operator import itemgetter
from typing import NamedTuple

from kbqa.models.model import Model
from kbqa.models.perceptron import Perceptron
from kbqa.parsing.one_fact.features import Features
from kbqa.parsing.one_fact.qualifiers import at_time
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.parsing.one_fact.support import Support, support_of

_MIN_RIVAL_CHANCE = 0.03
_MAX_COMPARED = 200
_DEFINITION_MARGIN = 0.1
_MAX_DEFINITIONS = 10


class Ranking(NamedTuple):
    readings: list[tuple[float, Reading]]
    """The best first, each with p(relation | question) * p(subject | question, relation)."""
    support: Support
    confidence: float
    """The chance that the first is right, as far as that shows without the parser."""

    @property
    def best(self) -> Reading:
        return self.readings[0][1]


def ranking_of(search: Search, model: Model) -> Ranking | None:
    """One softmax gives both factors: a relation's readings sum to the first, and share it by the second."""
    readings = search.readings()
    if not readings:
        return None
    features = Features(search, readings)
    ranked = _by_chance(readings, features, model.fact_ranker)
    (chance, best), *others = _merged(ranked, search)
    best = with_qualifiers(search, best)
    support = support_of(best, features, [(chance, best), *others])
    if not best.query.path and not features.has_description(best):
        best = _with_definition(search, best, [reading for _, reading in ranked])
    confidence = model.early_exit.chance(search.question.embedded, support.inputs)
    return Ranking([(chance, best), *others], support, confidence)


def with_qualifiers(search: Search, reading: Reading) -> Reading:
    """Held to the Wikidata statements that a second name or a time in the question picks out."""
    ontology, query, explained = search.paths.index.ontology, reading.query, reading.explained
    if not (ontology.has_ranks and query.path):
        return reading
    if (named := search.named_statement(reading.link.span)) and named.claim == query.path[0]:
        query, explained = query._replace(qualified=named.condition), explained.union(named.span.places)
    if timed := at_time(query, search.question, reading.link.span.places, search.graph, ontology):
        query, explained = timed[0], explained.union(timed[1].places)
    return replace(reading, query=query, explained=explained)


def _by_chance(
    readings: list[Reading], features: Features, ranker: Perceptron
) -> list[tuple[float, Reading]]:
    if len(readings) == 1:
        return [(1.0, readings[0])]
    scores = ranker(features.matrix).tolist()
    top = max(scores)
    odds = [exp(score - top) for score in scores]
    total = sum(odds)
    chances = [(each / total, reading) for each, reading in zip(odds, readings, strict=True)]
    return sorted(chances, key=itemgetter(0), reverse=True)


def _with_definition(search: Search, overview: Reading, readings: list[Reading]) -> Reading:
    """An overview of something with no description is headed by what it is: its occupation or its type."""
    for other in readings:
        fits = other.transformer > other.understanding.strongest.bar - _DEFINITION_MARGIN
        is_short = bool(other.query.path) and other.facts <= _MAX_DEFINITIONS
        is_short &= not (other.profile.gives_type and search.paths.schema.sole_type)
        if fits and is_short and other.query.anchors == overview.query.anchors:
            return replace(other, query=other.query._replace(is_overview=True))
    for step in search.steps[overview.query.anchors[0]]:
        if step.reversed() in search.paths.type_steps and not search.paths.schema.sole_type:
            typed = overview.query._replace(path=(step,))
            if search.run(typed, 1).total:
                return replace(overview, query=typed, profile=search.paths.profile((step,)))
    return overview


def _merged(ranked: list[tuple[float, Reading]], search: Search) -> list[tuple[float, Reading]]:
    """Readings that give one subject the same answers, as "borders" and its reverse do, are no rivals."""
    if len(ranked) == 1 or ranked[1][0] < _MIN_RIVAL_CHANCE:
        return ranked
    close = [pair for pair in ranked if pair[0] >= _MIN_RIVAL_CHANCE]
    sizes = [(reading.query.anchors, reading.facts) for _, reading in close]
    # Nor is a fact a rival to the overview that shows it.
    overviews = {
        reading.query.anchors for _, reading in close if not (reading.query.path or close[0][1].query.path)
    }
    merged: dict[object, tuple[float, Reading]] = {}
    for (chance, reading), size in zip(close, sizes, strict=True):
        outcome: object = reading.query
        if reading.query.anchors in overviews:
            outcome = reading.query.anchors
        elif sizes.count(size) > 1 and reading.query.path and reading.facts <= _MAX_COMPARED:
            outcome = size, search.answers(reading.query)
        so_far, first = merged.get(outcome, (0.0, reading))
        merged[outcome] = (so_far + chance, first)
    return sorted(merged.values(), key=lambda pair: -pair[0]) + ranked[len(close) :]
