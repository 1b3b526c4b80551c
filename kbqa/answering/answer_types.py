"""Narrows readings to a type that the question names, as in "lakes in Chile"."""

from collections.abc import Collection
from dataclasses import replace

from kbqa.answering.conditions import MAX_FILTERED
from kbqa.answering.paths import stems_of
from kbqa.answering.readings import Reading, Search
from kbqa.linking.english import EMPTY_WORDS
from kbqa.linking.links import Link, Match
from kbqa.query.execution import leaving
from kbqa.query.query import Operation, Verb
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import Edge, Step

_READINGS_TRIED = 5


def with_types(search: Search, readings: list[Reading]) -> list[Reading]:
    if not search.paths.type_steps:
        return readings
    types = {span: _named_types(search, search.others(span)) for span in search.mentions}
    tried = [at for at, each in enumerate(readings) if types[each.link.span] and each.query.path]
    tried.sort(key=lambda at: -readings[at].transformer)
    wanted = {
        at: its_types
        for at in tried[:_READINGS_TRIED]
        if (its_types := _of_answers(readings[at], types[readings[at].link.span]))
    }
    if not wanted:
        return readings
    # One call to the store serves all the readings.
    edges = search.graph.edges_between(
        {node for its_types in wanted.values() for type, _ in its_types for node in type.nodes},
        {node for at in wanted for node in search.answers(readings[at].query)},
    )
    return _without_misses(
        search,
        [
            _narrowed(search, each, wanted[at], edges) if at in wanted else each
            for at, each in enumerate(readings)
        ],
    )


def _without_misses(search: Search, readings: list[Reading]) -> list[Reading]:
    """In "rivers in Texas" the type is all that tells the relation, so one without rivers is no rival."""
    words = search.question.words
    content = {at for at, word in enumerate(words) if word not in EMPTY_WORDS}
    # Only a plural surely speaks of the answers.
    plurals = {
        span.start
        for span, links in search.links.items()
        if links[0].match == Match.INFLECTED and search.is_type(links[0])
    }
    is_bare = any(
        not plurals.isdisjoint(each.explained) and content <= each.explained.union(each.link.span.places)
        for each in readings
        if not each.misses_type
    )
    return [each for each in readings if not (is_bare and each.misses_type)]


def _named_types(search: Search, links: list[Link]) -> list[tuple[Link, Step]]:
    links = sorted(links, key=lambda link: (link.span.start, -link.span.length))
    return [
        (link, step) for link in links for step in search.steps_of(link) if step in search.paths.type_steps
    ]


def _of_answers(reading: Reading, types: list[tuple[Link, Step]]) -> list[tuple[Link, Step]]:
    """Those that are not the subject's own, where the answers are few enough to check."""
    if reading.facts > MAX_FILTERED:
        return []
    return [(type, step) for type, step in types if type.span != reading.context.type_beside]


def _narrowed(search: Search, reading: Reading, types: list[tuple[Link, Step]], edges: list[Edge]) -> Reading:
    answers = search.answers(reading.query)
    for type, step in types:
        members = answers & {end for edge in edges for each, end in leaving(edge, type.nodes) if each == step}
        if members:
            is_needed = are_surely_other(search, answers - members, type)
            operations = (Operation(Verb.WITH, (step.reversed(),), type.nodes),) if is_needed else ()
            search.paths.schema.learn(search.graph, [step.relation])
            return _rescored(
                search, replace(reading, query=reading.query._replace(operations=operations)), type
            )
    said = reading.profile.label_stems | reading.profile.target_type
    return replace(reading, misses_type=any(said.isdisjoint(stems_of(type.name)) for type, _ in types))


def are_surely_other(search: Search, answers: Collection[int], type: Link) -> bool:
    """An answer with no type may belong all the same, and so may a "short film" among films."""
    if not answers:
        return False
    details, wanted = search.graph.details(answers), stems_of(type.name)
    types = [details[key].types if key in details else () for key in answers]
    return all(labels and not any(wanted <= stems_of(each) for each in labels) for labels in types)


def _rescored(search: Search, reading: Reading, type: Link) -> Reading:
    profile = search.paths.profile(reading.query.path, spelled_out(type.name))
    scores = search.paths.score(reading.understanding, [profile])
    return replace(
        reading,
        profile=profile,
        gru=scores.gru.item(),
        transformer=scores.transformer.item(),
        joined=scores.joined.item(),
        explained=reading.explained | frozenset(type.span.places),
    )
