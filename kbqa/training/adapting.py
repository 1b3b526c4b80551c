"""Adapts to one graph from questions with answers. It needs no download.

The networks stay frozen. Each path that has examples gets a vector that shifts its meaning towards the
questions that it answers, and away from those that it does not. Questions beyond one fact also train the
path decoder, and only that needs torch.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from kbqa import names
from kbqa.answering import adaptation
from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.answering.chains import Chain
from kbqa.answering.request import Request
from kbqa.composing.choices import Composition
from kbqa.composing.decoding import decode
from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import Scores, evaluate
from kbqa.extras import require_extra
from kbqa.knowledge_base import KnowledgeBase
from kbqa.parsing.one_fact.readings import Search
from kbqa.progress import track
from kbqa.store.protocol import Snapshot
from kbqa.training.judging import best_of, overlap
from kbqa.training.shifts import Example, fit_shifts

if TYPE_CHECKING:
    from kbqa.training.tutor import Tutor

MIN_QUESTIONS = 10
_HELD_BACK_SHARE = 0.2
_NAMESAKES = 8
_STIFFNESS = 12.0
"""The penalty on a shift's squared length."""
_JUDGED_ANSWERS = 1000
_SAMPLED, _MIN_BEYOND, _MIN_BEYOND_SHARE = 60, 5, 0.08
_SURELY_BEYOND = 2.0
"""The gate's logit."""


class AdaptationReport(BaseModel):
    questions: int
    usable: int = Field(description="Questions that some query answers, or that are to be declined.")
    held_back: int = Field(description="Questions kept out of the trial that `before` and `after` compare.")
    before: Scores
    after: Scores
    kept: bool = Field(description="False if the old model was kept, since the new one was worse.")


def adapt(
    kb: KnowledgeBase, questions: Sequence[GoldQuestion], stiffness: float = _STIFFNESS
) -> AdaptationReport:
    """Learn from four fifths and judge on the rest. Unless that is worse, learn from all and store it."""
    learning, held_back = _split(questions)
    with kb.store.snapshot() as graph:
        current = kb.answerer(graph)
        model = current.model
        plain = Answerer(model, graph, Adaptation({}))
        examples, beyond = _examples(track(learning, "Finding paths"), plain, graph)
        adapted = Answerer(model, graph, Adaptation(fit_shifts(examples, stiffness)))
        tutor = _tutor(adapted, graph) if _has_queries(beyond, len(learning), plain, graph) else None
        if not (examples or tutor):
            raise InputError(
                "No question's answers can be reached from a name in it. "
                "Check that the answers are ids, names or values of this knowledge base."
            )
        if tutor:
            tutor.learn(learning)
        before = _scores(track(held_back, "Scoring the old model"), current, graph)
        after = _scores(track(held_back, "Scoring the new model"), adapted, graph)
        kept = _merit(after) >= _merit(before)
        examples += _examples(held_back, plain, graph)[0]
        composer = tutor.go_on(held_back) if tutor and kept else None
    if kept:
        kb.store.attach(
            adaptation.ATTACHMENT,
            adaptation.pack(Adaptation(fit_shifts(examples, stiffness), composer), model.networks),
        )
    usable = {example.question for example in examples} | (tutor.solved if tutor else set())
    return AdaptationReport(
        questions=len(questions),
        usable=sum(gold.question in usable for gold in questions),
        held_back=len(held_back),
        before=before,
        after=after,
        kept=kept,
    )


def forget(kb: KnowledgeBase) -> None:
    kb.store.attach(adaptation.ATTACHMENT, None)


def _has_queries(beyond: Sequence[GoldQuestion], total: int, answerer: Answerer, graph: Snapshot) -> bool:
    """Whether enough questions need the decoder, going by a sample of those that one fact does not answer."""
    sample, solved = Random(0).sample(beyond, min(len(beyond), _SAMPLED)), 0
    for gold in sample:
        composition = Composition(answerer.search(gold.question, graph), answerer.lexicon)
        drafts = [draft for _, draft in decode(composition, answerer.composer.decoder) if draft.operations]
        solved += any(
            overlap(each.query(), gold.answers, answerer.executor(graph)) == 1
            for each in drafts
            if not each.is_one_fact
        )
    return solved * len(beyond) >= max(_MIN_BEYOND, _MIN_BEYOND_SHARE * total) * max(len(sample), 1)


def _tutor(answerer: Answerer, graph: Snapshot) -> Tutor:
    require_extra("train", "Learning from questions beyond one fact")
    from kbqa.training.tutor import Tutor

    return Tutor(answerer, graph)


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


def _examples(
    questions: Iterable[GoldQuestion], answerer: Answerer, graph: Snapshot
) -> tuple[list[Example], list[GoldQuestion]]:
    """And the questions that seem to go beyond one fact. Their answers may overlap some path's by luck."""
    examples, beyond = [], []
    for gold in questions:
        search = answerer.search(gold.question, graph)
        example, verdict = _example(gold, search), answerer.one_fact(search)
        plain = answerer.plain(search, verdict)
        is_answered = plain and overlap(plain.query, gold.answers, search.executor) == 1
        if gold.answers and not is_answered and (plain is None or plain.gate > 0):
            beyond.append(gold)
            if plain and plain.gate > _SURELY_BEYOND:
                continue
        examples += [example] if example else []
    return examples, beyond


def _example(gold: GoldQuestion, search: Search) -> Example | None:
    """Tries every path from the likeliest mention that has a right one."""
    for span in search.mentions:
        offers = search.paths_from(search.links[span])
        overlaps = [
            max(
                overlap(Chain(link.nodes, path), gold.answers, search.executor)
                for link, _ in links[:_NAMESAKES]
            )
            if path and gold.answers
            else 0.0
            for path, links in offers.items()
        ]
        if offers and (any(right := best_of(overlaps)) or not gold.answers):
            question, paths = search.question, search.paths
            menu = paths.menu(tuple(offers))
            understanding = paths.understand(question, span, menu)
            cosines = paths.score(understanding, menu).transformer
            names_of_paths = [profile.name for profile in menu.profiles]
            meaning, bar = paths.networks.spread(understanding), understanding.strongest.bar
            return Example(gold.question, meaning, bar, names_of_paths, cosines, right)
    return None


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
