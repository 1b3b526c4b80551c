"""Questions with answers, written from a graph alone, to adapt the model to it."""

from collections.abc import Iterator
from random import Random

from kbqa.evaluation.questions import GoldQuestion
from kbqa.knowledge_base import KnowledgeBase
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.suggesting.facts import Fact, commonest_relations, facts_of
from kbqa.suggesting.wordings import question_about, wordings

_RELATIONS, _FACTS_PER_WORDING, _MAX_ANSWERS = 100, 2, 100


def generated_questions(kb: KnowledgeBase, seed: int = 0) -> list[GoldQuestion]:
    """A few for each direction of the commonest relations. Unlike suggestions, kbqa may get them wrong."""
    with kb.store.snapshot() as graph:
        schema, random = kb.answerer(graph).paths.schema, Random(seed)
        return [
            question
            for relation in commonest_relations(graph, _RELATIONS)
            if (facts := facts_of(relation, graph, schema, random))
            for forward in (True, False)
            for question in _questions(facts, forward, graph, random)
        ]


def _questions(facts: list[Fact], forward: bool, graph: Snapshot, random: Random) -> Iterator[GoldQuestion]:
    text = facts[0].text if forward else facts[0].text.reversed()
    for wording in wordings(text) * _FACTS_PER_WORDING:
        fact = random.choice(facts)
        start = fact.subject if forward else fact.object
        reached = graph.follow([start.key], [Step(fact.relation.key, forward)], _MAX_ANSWERS)
        if reached.total <= _MAX_ANSWERS:
            answers = [
                node.label if node.kind == NodeKind.VALUE else node.term.text for node in reached.nodes
            ]
            yield GoldQuestion(question=question_about(start.label, "", wording), answers=answers)
