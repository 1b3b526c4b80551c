"""Finds the words by which a corrected question calls its relations, as "birthday" does a date of birth."""

import re
from collections.abc import Iterator
from itertools import groupby

from kbqa import english
from kbqa.glossary.entries import Alias
from kbqa.linking.question import Question, Span
from kbqa.parsing.labels import Labels
from kbqa.parsing.schema import SchemaGraph
from kbqa.query import tree as t
from kbqa.store.protocol import Step
from kbqa.teaching.accounting import Account
from kbqa.tree_json.writing import BACKWARD

_ALIKE = 0.35
_MAX_WORDS = 2
_PREPOSITION = re.compile("over|under(neath)?|above|below|beneath|behind|ahead|(in|out)side|within|up|down")
"""Which way these lead depends on where the name stands."""


def words_in(
    query: t.Query, question: Question, account: Account, schema: SchemaGraph, labels: Labels
) -> list[Alias]:
    """A word goes with the relation that is most like it, or with the only one that is left for it.

    In a query that ranks, compares or denies, a word may as well be an operator, as "oldest" is.
    """
    if not all(map(_is_plain, t.descendants(query))):
        return []
    stems, left = {*question.content.values()}, account.unspelled(query) & question.content.keys()
    steps = [
        step
        for step in dict.fromkeys(_steps(query))
        if step.relation in schema.relations and not _is_join(step, schema)
    ]
    unnamed = [step for step in steps if not labels.of(labels.text(step.relation)).stems & stems]
    phrases, found = [*_phrases(sorted(left), question)], dict[Span, Step]()
    for span in phrases:
        fits = {step: _likeness(question.as_typed(span), step, labels) for step in steps}
        if fits and max(fits.values()) > _ALIKE:
            found[span] = max(fits, key=fits.__getitem__)
    rest = [each for each in phrases if each not in found]
    spare = [each for each in unnamed if each not in found.values()]
    if len(rest) == len(spare) == 1:
        found[rest[0]] = spare[0]
    return [
        Alias(
            name=question.as_typed(span).lower(),
            target=BACKWARD * (not step.forward) + schema.relations[step.relation].id,
        )
        for span, step in found.items()
    ]


def _is_plain(node: t.Query | t.Order) -> bool:
    if isinstance(node, t.Compare):
        return node.comparison is t.Comparison.EQUAL and isinstance(node.right, t.Things)
    return isinstance(node, t.Follow | t.Things | t.Instances | t.Where | t.This | t.And | t.Aggregate)


def _steps(query: t.Query) -> Iterator[Step]:
    """From the names outwards, also where a condition leads to one."""
    walks = [node for node in t.descendants(query) if isinstance(node, t.Follow)]
    tested = {
        node.left
        for node in t.descendants(query)
        if isinstance(node, t.Compare) and isinstance(node.right, t.Things)
    }
    for walk in walks:
        if len(walk.path) == 1 and not walk.repeats:
            yield walk.path[0].reversed() if walk in tested and t.is_correlated(walk) else walk.path[0]


def _is_join(step: Step, schema: SchemaGraph) -> bool:
    return schema.ends[step].are_mediators or schema.ends[step.reversed()].are_mediators


def _phrases(places: list[int], question: Question) -> Iterator[Span]:
    for _, run in groupby(enumerate(places), key=lambda each: each[1] - each[0]):
        own = [at for _, at in run]
        words = question.words[own[0] : own[-1] + 1]
        if len(own) <= _MAX_WORDS and all(map(_may_name_a_relation, words)):
            yield Span(own[0], own[-1] + 1)


def _may_name_a_relation(word: str) -> bool:
    return word.isalpha() and not english.compares(word) and not _PREPOSITION.fullmatch(word)


def _likeness(text: str, step: Step, labels: Labels) -> float:
    return float((labels.of(text).vectors @ labels.of(labels.text(step.relation)).vectors.T).max())
