"""Declines a node whose fields make no sense. The evaluator declines one that stands in the wrong place."""

import re

from kbqa.errors import Unanswerable
from kbqa.query import tree as t
from kbqa.query.ontology import IS_A, SUBCLASS_OF, Ontology
from kbqa.store.protocol import UNLIMITED, Step

_MAX_UNITS_OF_TIME = 10**9
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*")


def validate(tree: t.Query | t.Order, ontology: Ontology) -> None:
    """Of the node itself, and not of those below it."""
    if fault := _fault(tree, ontology):
        raise Unanswerable(f"The query {fault}.")


def _fault(tree: t.Query | t.Order, ontology: Ontology) -> str | None:
    match tree:
        case t.Follow():
            return _of_walk(tree, ontology)
        case t.Things() | t.Instances():
            keys = tree.keys if isinstance(tree, t.Things) else tree.classes
            if keys and not 0 < min(keys) <= max(keys) <= UNLIMITED:
                return "names something that the graph does not hold"
        case t.Compare():
            if tree.comparison in t.TEXT_TESTS and isinstance(tree.right, t.Period):
                return "looks for a period in a text"
        case t.Owners():
            return _of_step(tree.step, ontology)
        case t.Top():
            return _of_places(tree)
        case t.Select():
            return _of_places(tree) if tree.columns else "asks for no column"
        case t.Period():
            if not (0 < tree.length < _MAX_UNITS_OF_TIME and abs(tree.offset) < _MAX_UNITS_OF_TIME):
                return "has a period that is empty or out of reach"
    return None


def _of_walk(walk: t.Follow, ontology: Ontology) -> str | None:
    if not 1 <= len(walk.path) <= 2:
        return "has a path that is not of one step or two"
    if walk.language is not None and not _LANGUAGE_TAG.fullmatch(walk.language):
        return 'has a language that is no tag, such as "de" or "pt-BR"'
    first, last = walk.path[0], walk.path[-1]
    if first.relation in ontology.ids and ontology.is_note(first.relation):
        is_plain = len(walk.path) == 1 and not (walk.through or walk.both_ways or walk.repeats)
        if first.forward and is_plain:
            return None
    return _of_step(first, ontology) or _of_step(last, ontology)


def _of_step(step: Step, ontology: Ontology) -> str | None:
    if step.relation not in ontology.ids and step.relation not in (IS_A, SUBCLASS_OF):
        return "follows a relation that the graph does not hold"
    if ontology.is_note(step.relation):
        return "uses names or descriptions as facts, but they only lead from a thing to its text"
    return None


def _of_places(ranking: t.Top | t.Select) -> str | None:
    if ranking.limit is None:
        return "skips rows, but does not say how many to keep" if ranking.offset else None
    if not ranking.order:
        return "keeps the first rows, but does not say in what order"
    is_possible = 1 <= ranking.limit <= UNLIMITED and 0 <= ranking.offset <= UNLIMITED
    return None if is_possible else "asks for places that no ranking has"
