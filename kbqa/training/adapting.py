"""Adapts to one graph from questions with answers, and stores the result with them. It needs no download."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from kbqa import names
from kbqa.answering import adaptation
from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import Report, Scores, evaluate
from kbqa.glossary.entries import Document
from kbqa.knowledge_base import KnowledgeBase
from kbqa.progress import track
from kbqa.store.protocol import Snapshot
from kbqa.training.example_corrections import corrections_of
from kbqa.training.learner import Learner

MIN_QUESTIONS = 10
_HELD_BACK_SHARE = 0.2
_MIN_MENDED = 3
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
    kept: bool = Field(description="False if the old model was kept: the new one was worse, or had too few.")
    corrections: int = Field(description="Examples that were still wrong, and are now kept as corrections.")
    wrong: int = Field(description="Examples that are wrong all the same.")


class _Trial(NamedTuple):
    before: Scores
    after: Scores
    held_back: int = 0
    usable: int = 0
    adaptation: Adaptation | None = None
    """None if the old model is to stay."""


def adapt(
    kb: KnowledgeBase, questions: Sequence[GoldQuestion] | None = None, stiffness: float = _STIFFNESS
) -> AdaptationReport:
    """Fit a model to the questions if they are enough, and correct those that it still gets wrong.

    Without `questions`, it learns from those that are stored.
    """
    with kb.store.snapshot() as graph:
        questions, current = _stored_questions(graph) if questions is None else questions, kb.answerer(graph)
        trial = _trial(questions, current, graph, stiffness)
        fitted = Answerer(current.model, graph, trial.adaptation) if trial.adaptation else current
        corrections, right = corrections_of(questions, fitted, graph)
    if not any(gold.answers for gold in right) and any(gold.answers for gold in questions):
        raise InputError(
            "No question's answers can be reached from a name in it. "
            "Check that the answers are ids, names or values of this knowledge base."
        )
    if trial.adaptation:
        examples = _QUESTIONS.dump_json(list(questions), exclude_defaults=True)
        kb.store.attach(
            adaptation.ATTACHMENT, adaptation.pack(trial.adaptation, current.model.networks, examples)
        )
    if corrections:
        kb.teacher().add(Document(corrections=corrections))
    return AdaptationReport(
        questions=len(questions),
        usable=max(trial.usable, len(right)),
        held_back=trial.held_back,
        before=trial.before,
        after=trial.after,
        kept=trial.adaptation is not None,
        corrections=len(corrections),
        wrong=len(questions) - len(right),
    )


def forget(kb: KnowledgeBase) -> None:
    """The fitted model and its examples, and the corrections that came from examples."""
    kb.store.attach(adaptation.ATTACHMENT, None)
    kb.teacher().change(
        lambda glossary, _: glossary.model_copy(
            update={"corrections": [each for each in glossary.corrections if not each.trained]}
        )
    )


def _trial(questions: Sequence[GoldQuestion], current: Answerer, graph: Snapshot, stiffness: float) -> _Trial:
    """Learn from four fifths and judge on the rest. Unless that is worse, learn from all."""
    learning, held_back = _split(questions)
    before = _report(track(held_back, "Scoring the old model"), current, graph)
    if not held_back:
        return _Trial(before.overall, before.overall)
    learner = Learner(current.model, graph, stiffness)
    learner.learn(learning)
    after, defers = _judged(held_back, learner, graph)
    kept = _merit(after) >= _merit(before.overall) and any(gold.answers for gold in learner.usable())
    (learner.learn if kept else learner.search)(held_back)
    fitted = learner.adaptation._replace(defers=defers) if kept else None
    return _Trial(before.overall, after, len(held_back), len(learner.usable()), fitted)


def _judged(held_back: Sequence[GoldQuestion], learner: Learner, graph: Snapshot) -> tuple[Scores, bool]:
    """The new model may overrule the plain one's answers only if that mends several, and loses none."""
    deferring = Answerer(learner.answerer.model, graph, learner.adaptation._replace(defers=True))
    careful, bold = (
        _report(track(held_back, "Scoring the new model"), each, graph)
        for each in (deferring, learner.answerer)
    )
    failed, failed_boldly = ({each.question for each in own.failures} for own in (careful, bold))
    overrules = failed_boldly <= failed and len(failed - failed_boldly) >= _MIN_MENDED
    return (bold if overrules else careful).overall, not overrules


def _stored_questions(graph: Snapshot) -> list[GoldQuestion]:
    if not (examples := adaptation.stored_examples(graph)):
        raise InputError(
            "This knowledge base stores no examples. "
            "Give a file of questions with their answers: kbqa train QUESTIONS."
        )
    return _QUESTIONS.validate_json(examples)


def _split(questions: Sequence[GoldQuestion]) -> tuple[list[GoldQuestion], list[GoldQuestion]]:
    """A question that is there twice falls on one side. Of too few to fit a model to, none is held back."""
    texts = sorted({tuple(names.words(gold.question)) for gold in questions if gold.answers})
    if len(texts) < MIN_QUESTIONS:
        return [*questions], []
    chosen = set(Random(0).sample(texts, round(_HELD_BACK_SHARE * len(texts))))
    learning: list[GoldQuestion] = []
    held_back: list[GoldQuestion] = []
    for number, gold in enumerate(questions):
        is_held = tuple(names.words(gold.question)) in chosen if gold.answers else number % 5 == 0
        (held_back if is_held else learning).append(gold)
    return learning, held_back


def _report(questions: Iterable[GoldQuestion], answerer: Answerer, graph: Snapshot) -> Report:
    return evaluate(lambda text: answerer.reply(text, graph, Request(limit=_JUDGED_ANSWERS)), questions)


def _merit(scores: Scores) -> float:
    """Right replies less wrong answers, so that neither guessing nor declining passes for progress."""
    right, answered = scores.hits_at_1 or 0, scores.coverage or 0
    return scores.answerable * (2 * right - answered) + scores.unanswerable * (
        scores.unanswerable_declined or 0
    )
