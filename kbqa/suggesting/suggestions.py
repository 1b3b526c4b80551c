"""Suggests questions that kbqa answers rightly from a graph."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from random import Random

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.knowledge_base import KnowledgeBase
from kbqa.limits import check_range
from kbqa.reply import Item, Triple, item_of
from kbqa.store.protocol import Relation, Snapshot
from kbqa.suggesting.facts import Fact, commonest_relations, facts_of
from kbqa.suggesting.results import DEFAULT_COUNT, MAX_COUNT, Suggestion, Suggestions
from kbqa.suggesting.wordings import question_about, wordings

_LEAST_RELATIONS, _RELATIONS_PER_QUESTION = 24, 2
_MAX_MISSES = 3
"""A relation is given up after this many facts in a row whose questions kbqa gets wrong."""
_MAX_ANSWERS = 20


def suggest(kb: KnowledgeBase, count: int = DEFAULT_COUNT, seed: int = 0) -> Suggestions:
    """Up to `count` questions, taking the commonest relations in turn. A seed always gives the same ones."""
    check_range("count", count, 1, MAX_COUNT)
    with kb.store.snapshot() as graph:
        answerer, random = kb.answerer(graph), Random(seed)
        relations = commonest_relations(graph, max(_LEAST_RELATIONS, _RELATIONS_PER_QUESTION * count))
        relations.sort(key=lambda relation: random.expovariate(relation.facts**0.5))
        streams = deque(_about(relation, graph, answerer, random) for relation in relations)
        return Suggestions(suggestions=list(islice(_in_turn(streams), count)))


def _in_turn(streams: deque[Iterator[Suggestion]]) -> Iterator[Suggestion]:
    seen = set()
    while streams:
        stream = streams.popleft()
        if suggestion := next((each for each in stream if each.question not in seen), None):
            seen.add(suggestion.question)
            streams.append(stream)
            yield suggestion


def _about(relation: Relation, graph: Snapshot, answerer: Answerer, random: Random) -> Iterator[Suggestion]:
    misses = 0
    for fact in facts_of(relation, graph, answerer.paths.schema, random):
        suggestion = _first_answered(fact, graph, answerer)
        misses = 0 if suggestion else misses + 1
        if suggestion:
            yield suggestion
        elif misses == _MAX_MISSES:
            return


def _first_answered(fact: Fact, graph: Snapshot, answerer: Answerer) -> Suggestion | None:
    """The likeliest wording whose reply cites the fact."""
    relation = Item(id=fact.relation.id, label=fact.relation.label)
    triple = Triple(subject=item_of(fact.subject), relation=relation, object=item_of(fact.object))
    for wording in wordings(fact.text):
        question = question_about(fact.subject_name, fact.subject_type, wording)
        reply = answerer.reply(question, graph, Request(limit=_MAX_ANSWERS))
        if any(answer.label == fact.object.label and triple in answer.triples for answer in reply.answers):
            return Suggestion(question=question, fact=triple, confidence=reply.confidence)
    return None
