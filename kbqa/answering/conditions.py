"""Turns the other names in a question into conditions on its answers: "who won Drama in 1903"."""

from dataclasses import replace

from kbqa.answering.readings import Reading, Search
from kbqa.linking.english import stem
from kbqa.linking.links import Link
from kbqa.query.execution import execute, leaving
from kbqa.query.query import Condition
from kbqa.store.protocol import Step

MAX_FILTERED = 20_000
"""Conditions are checked answer by answer, so a path with more facts than this takes none."""

_MAX_NAMES = 4


def unused_names(search: Search, reading: Reading) -> list[Link]:
    """The names in the question that the reading makes no use of, the longest first."""
    profile, words = reading.profile, search.question.words
    said = profile.source_type.union(profile.target_type, *profile.wordings)
    unused = [
        other
        for other in search.others(reading.link.span)
        if not any(at in reading.explained or stem(words[at]) in said for at in other.span.places)
    ]
    return sorted(unused, key=lambda other: (-other.span.length, -other.prominence))


def with_conditions(search: Search, reading: Reading) -> Reading:
    """The reading, narrowed by each unused name that some of its answers are joined to."""
    if not reading.query.path or reading.facts > MAX_FILTERED:
        return reading
    answers: list[int] = []
    for other in unused_names(search, reading)[:_MAX_NAMES]:
        if not reading.explained.isdisjoint(other.span.places):
            continue
        answers = answers or [each.node.key for each in execute(reading.query, search.graph).found]
        edges = search.graph.edges_between(other.nodes, answers)
        joining = {step for edge in edges for step, _ in leaving(edge, other.nodes)}
        if joining and (step := _meant_step(search, other, answers, joining)) in joining:
            conditions = (*reading.query.conditions, Condition(other.nodes, step))
            explained = reading.explained | frozenset(other.span.places)
            reading = replace(
                reading, query=reading.query._replace(conditions=conditions), explained=explained
            )
            answers = []
    return reading


def _meant_step(search: Search, other: Link, answers: list[int], joining: set[Step]) -> Step:
    """Of the steps that could join the name to such answers, the one that the question speaks of."""
    arriving = {step for steps in search.graph.steps(answers).values() for step in steps}
    options = sorted(joining.union(step for step in search.steps_of(other) if step.reversed() in arriving))
    paths, question = search.paths, search.question
    paths.schema.learn(search.graph, {step.relation for step in options})
    if len(options) == 1:
        return options[0]
    profiles = [paths.profile((step,)) for step in options]
    scores = paths.score(paths.understand(question, other.span, profiles), profiles)
    return options[int(scores.transformer.argmax())]
