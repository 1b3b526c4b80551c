"""Adapts to a graph from questions that kbqa writes about it."""

from kbqa.answering.adaptation import ATTACHMENT
from kbqa.errors import InputError
from kbqa.knowledge_base import KnowledgeBase
from kbqa.suggesting import generated_questions
from kbqa.training.adapting import AdaptationReport, adapt

_STIFFNESS = 600.0
"""Generated questions are worded unlike people's, so they may move a path's meaning only a little."""


def teach(kb: KnowledgeBase) -> AdaptationReport:
    with kb.store.snapshot() as graph:
        if graph.attachment(ATTACHMENT) is not None:
            raise InputError(
                "This knowledge base has been trained, and generated questions would replace that. "
                "Give a file of questions, or run `kbqa train --forget` first."
            )
    return adapt(kb, generated_questions(kb), _STIFFNESS)
