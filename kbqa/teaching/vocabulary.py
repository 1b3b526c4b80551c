"""Finds the words by which a corrected question calls its relations, as "birthday" does a date of birth."""

import re
from collections.abc import Iterator
from itertools import groupby

from kbqa import english
from kbqa.glossary.entries import Alias
from kbqa.glossary.hints import is_directed, shows_direction
from kbqa.linking.question import Question, Span
from kbqa.parsing.labels import Labels
from kbqa.parsing.schema import SchemaGraph
from kbqa.query import tree as t
from kbqa.query.schema import label_stems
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
    """None unless each stands for one step and nothing more, and the question says all the rest.

    Else "rejected" would be kept without its value, "headcount" without its count, and "grandfather" as one
    step of two.
    """
    steps = [*outward_steps(query)]
    relations = {step.relation for step in steps}
    if len(relations) < len(steps) or not relations <= schema.relations.keys():
        return []
    if not all(_is_plain(node, steps, account, schema) for node in t.descendants(query)):
        return []
    stems, left = {*question.content.values()}, account.unspelled(query) & question.content.keys()
    unnamed = [step for step in steps if not _is_named(step, stems, schema, labels)]
    own = [step for step in unnamed if not _is_join(step, schema)]
    found = _paired([*_phrases(sorted(left), question)], own, question, labels)
    is_whole = left == {at for span in found for at in span.places} and all(
        step in found.values() or _leads_to_named_type(step, stems, schema) for step in unnamed
    )
    return [
        Alias(
            name=question.as_typed(span).lower(),
            target=BACKWARD * (not step.forward) + schema.relations[step.relation].id,
        )
        for span, step in found.items()
        if is_whole
        and shows_direction(span, step, question, schema)
        # A claim can be written from either of its names.
        and not (isinstance(query, t.Condition) and is_directed(step, schema))
    ]


def _paired(phrases: list[Span], steps: list[Step], question: Question, labels: Labels) -> dict[Span, Step]:
    """A phrase goes with the step that is most like it, or with the only one that is left for it."""
    found = dict[Span, Step]()
    for span in phrases:
        fits = {step: _likeness(question.as_typed(span), step, labels) for step in steps}
        if fits and fits[best := max(fits, key=fits.__getitem__)] > _ALIKE and best not in found.values():
            found[span] = best
    rest = [each for each in phrases if each not in found]
    spare = [each for each in steps if each not in found.values()]
    if len(rest) == len(spare) == 1:
        found[rest[0]] = spare[0]
    return found


def _is_plain(node: t.Query | t.Order, steps: list[Step], account: Account, schema: SchemaGraph) -> bool:
    """In a query that ranks, compares or denies, a word may as well be an operator, as "oldest" is."""
    match node:
        case t.Compare(comparison, _, right):
            return comparison is t.Comparison.EQUAL and isinstance(right, t.Things)
        case t.Follow(_, (step, *_)):
            return not (node.repeats or node.language) and (not node.both_ways or schema.is_mutual(step))
        case t.Instances(classes):
            ends = {(schema.ends[way].type,) for step in steps for way in (step, step.reversed())}
            return classes in ends or account.has_word_for(node)
        case t.Things() | t.Aggregate():
            return account.has_word_for(node)
    return isinstance(node, t.Where | t.This | t.And)


def outward_steps(query: t.Query) -> Iterator[Step]:
    """From the names outwards, also where a condition leads to one."""
    nodes = [*t.descendants(query)]
    tested = {each for node in nodes if isinstance(node, t.Compare) for each in t.descendants(node.left)}
    for walk in nodes:
        if isinstance(walk, t.Follow):
            yield from t.reverse(walk.path) if walk in tested and t.is_correlated(walk) else walk.path


def _is_named(step: Step, stems: set[str], schema: SchemaGraph, labels: Labels) -> bool:
    """The "order" of "order 7" does not name its order date."""
    own = labels.of(labels.text(step.relation)).stems - _type_stems(step.reversed(), schema)
    return not own.isdisjoint(stems)


def _leads_to_named_type(step: Step, stems: set[str], schema: SchemaGraph) -> bool:
    """Such a join goes without saying, as in "the orders of X"."""
    own = _type_stems(step, schema)
    return bool(own) and own <= stems and not schema.is_loop(step.relation)


def _type_stems(step: Step, schema: SchemaGraph) -> frozenset[str]:
    type = schema.ends[step].type
    return frozenset() if type is None else label_stems(schema.type_labels.get(type, ""))


def _is_join(step: Step, schema: SchemaGraph) -> bool:
    return schema.ends[step].are_mediators or schema.ends[step.reversed()].are_mediators


def _phrases(places: list[int], question: Question) -> Iterator[Span]:
    """Not the adjective of "how cheap", whose scale may run either way."""
    for _, run in groupby(enumerate(places), key=lambda each: each[1] - each[0]):
        own = [at for _, at in run]
        words = question.words[own[0] : own[-1] + 1]
        is_adjective = question.words[own[0] - 1 : own[0]] == ["how"]
        if len(own) <= _MAX_WORDS and not is_adjective and all(map(_may_name_a_relation, words)):
            yield Span(own[0], own[-1] + 1)


def _may_name_a_relation(word: str) -> bool:
    return word.isalpha() and not english.compares(word) and not _PREPOSITION.fullmatch(word)


def _likeness(text: str, step: Step, labels: Labels) -> float:
    return float((labels.of(text).vectors @ labels.of(labels.text(step.relation)).vectors.T).max())
