"""Adapts to one graph from questions with answers, and stores the result with them. It needs no download."""

from collections.abc import Iterable, Sequence
from random import Random

from pydantic import BaseModel, Field, TypeAdapter

from kbqa import names
from kbqa.answering import adaptation
from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import Scores, evaluate
from kbqa.knowledge_base import KnowledgeBase
from kbqa.progress import track
from kbqa.store.protocol import Snapshot
from kbqa.training.learner import Learner

MIN_QUESTIONS = 10
_HELD_BACK_SHARE = 0.2
_STIFFNESS = 12.0
"""The penalty on a shift's squared length."""
_JUDGED_ANSWERS = 1000
_QUESTIONS = TypeAdapter(list[GoldQuestion])


class AdaptationReport(BaseModel):
    questions: int
    usable: int = Field(description="Questions that some query answers, or that are to be declined.")
    held_back: int = Field(description="Questions kept out of the trial that `before` and `after` compare.")
    before: Scores
    after: Scores
    kept: bool = Field(description="False if the old model was kept, since the new one was worse.")


def adapt(
    kb: KnowledgeBase, questions: Sequence[GoldQuestion] | None = None, stiffness: float = _STIFFNESS
) -> AdaptationReport:
    """Learn from four fifths and judge on the rest. Unless that is worse, learn from all and store it.

    Without `questions`, it learns from those that are stored.
    """
    with kb.store.snapshot() as graph:
        questions = _stored_questions(graph) if questions is None else questions
        learning, held_back = _split(questions)
        current = kb.answerer(graph)
        learner = Learner(current.model, graph, stiffness)
        learner.learn(learning)
        if not any(gold.answers for gold in learner.usable()):
            raise InputError(
                "No question's answers can be reached from a name in it. "
                "Check that the answers are ids, names or values of this knowledge base."
            )
        before = _scores(track(held_back, "Scoring the old model"), current, graph)
        after = _scores(track(held_back, "Scoring the new model"), learner.answerer, graph)
        kept = _merit(after) >= _merit(before)
        (learner.learn if kept else learner.search)(held_back)
    if kept:
        examples = _QUESTIONS.dump_json(list(questions), exclude_defaults=True)
        content = adaptation.pack(learner.adaptation, current.model.networks, examples)
        kb.store.attach(adaptation.ATTACHMENT, content)
    return AdaptationReport(
        questions=len(questions),
        usable=len(learner.usable()),
        held_back=len(held_back),
        before=before,
        after=after,
        kept=kept,
    )


def forget(kb: KnowledgeBase) -> None:
    kb.store.attach(adaptation.ATTACHMENT, None)


def _stored_questions(graph: Snapshot) -> list[GoldQuestion]:
    if not (examples := adaptation.stored_examples(graph)):
        raise InputError(
            "This knowledge base stores no examples. "
            "Give a file of questions with their answers: kbqa train QUESTIONS."
        )
    return _QUESTIONS.validate_json(examples)


def _split(questions: Sequence[GoldQuestion]) -> tuple[list[GoldQuestion], list[GoldQuestion]]:
    """A question that is there twice falls on one side."""
    texts = sorted({tuple(names.words(gold.question)) for gold in questions if gold.answers})
    if len(texts) < MIN_QUESTIONS:
        raise InputError(
            f"Training needs {MIN_QUESTIONS} different questions with answers, and there are {len(texts)}. "
            "Add more, or teach single words with `kbqa alias`."
        )
    chosen = set(Random(0).sample(texts, round(_HELD_BACK_SHARE * len(texts))))
    learning: list[GoldQuestion] = []
    held_back: list[GoldQuestion] = []
    for number, gold in enumerate(questions):
        is_held = tuple(names.words(gold.question)) in chosen if gold.answers else number % 5 == 0
        (held_back if is_held else learning).append(gold)
    return learning, held_back


def _scores(questions: Iterable[GoldQuestion], answerer: Answerer, graph: Snapshot) -> Scores:
    return evaluate(
        lambda text: answerer.reply(text, graph, Request(limit=_JUDGED_ANSWERS)), questions
    ).overall


def _merit(scores: Scores) -> float:
    """Right replies less wrong answers, so that neither guessing nor declining passes for progress."""
    right, answered = scores.hits_at_1 or 0, scores.coverage or 0
    return scores.answerable * (2 * right - answered) + scores.unanswerable * (
        scores.unanswerable_declined or 0
    )
