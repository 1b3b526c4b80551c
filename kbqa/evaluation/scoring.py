"""Score replies against gold answers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from kbqa.errors import QuestionError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.ids import canonical_id
from kbqa.reply import Interpretation, Item, Reply

ANSWERS_KEPT = 10
"""How many of its answers a failure lists."""

Cause = Literal["wrong", "inexact", "declined", "not declined"]
_Key = tuple[str, str | Decimal]
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,4})?")
_MIDNIGHT = re.compile(r"\+?(-?\d{4}-\d\d-\d\d)t00:00:00z?")


class Scores(BaseModel):
    """Shares run from 0 to 1, and are null when there is nothing to take a share of."""

    answerable: int = Field(description="Questions with gold answers. The next five figures are over these.")
    hits_at_1: float | None = Field(description="The first answer is a gold one.")
    exact: float | None = Field(description="The answers are the gold set.")
    f1: float | None = Field(description="The mean F1 of the answers against the gold set.")
    coverage: float | None = Field(description="Not declined.")
    precision: float | None = Field(description="Hits@1 among those not declined.")
    unanswerable: int = Field(description="Questions without gold answers.")
    unanswerable_declined: float | None


class Failure(BaseModel):
    question: str
    kind: str | None
    cause: Cause
    expected: list[str]
    got: list[str] = Field(description="The labels of the first answers.")
    confidence: float
    reading: Interpretation | None
    reason: str | None


class Report(BaseModel):
    overall: Scores
    by_kind: dict[str, Scores]
    failures: list[Failure]


class _Result(NamedTuple):
    gold: GoldQuestion
    answered: bool
    hit: bool
    f1: float
    failure: Failure | None


def matches(gold: str, id: str | None, label: str) -> bool:
    """Whether an answer is `gold`, which may be an id in any spelling, a name or a value."""
    return not _gold_keys(gold).isdisjoint(_answer_keys(id, label))


def evaluate(ask: Callable[[str], Reply], questions: Iterable[GoldQuestion]) -> Report:
    """Ask every question. `ask` must give all the answers, or the set figures come out too low."""
    results = [_judge(gold, _reply(ask, gold.question)) for gold in questions]
    kinds = sorted({result.gold.kind for result in results if result.gold.kind})
    return Report(
        overall=_scores(results),
        by_kind={kind: _scores([r for r in results if r.gold.kind == kind]) for kind in kinds},
        failures=[result.failure for result in results if result.failure],
    )


def _text_key(text: str) -> _Key:
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _NUMBER.fullmatch(folded):
        return "number", Decimal(folded)
    # Wikidata writes a date as its first moment.
    date = _MIDNIGHT.fullmatch(folded)
    return "text", date[1] if date else folded


def _gold_keys(gold: str) -> frozenset[_Key]:
    return frozenset({_text_key(gold), ("id", gold), ("id", canonical_id(gold))})


def _answer_keys(id: str | None, label: str) -> frozenset[_Key]:
    return frozenset({_text_key(label)} if id is None else {_text_key(label), ("id", id)})


def _reply(ask: Callable[[str], Reply], question: str) -> Reply:
    """A question that cannot be asked counts as declined, so that none is dropped."""
    try:
        return ask(question)
    except QuestionError as error:
        return Reply.declined(question, str(error))


def _judge(gold: GoldQuestion, reply: Reply) -> _Result:
    answered = bool(reply.answers)
    hit = answered and any(matches(g, reply.answers[0].id, reply.answers[0].label) for g in gold.answers)
    f1 = f1_of(gold.answers, reply.answers)
    cause = _cause(bool(gold.answers), answered, hit, f1)
    return _Result(gold, answered, hit, f1, _failure(gold, reply, cause) if cause else None)


def f1_of(gold: Sequence[str], answers: Sequence[Item]) -> float:
    expected = {_gold_keys(answer) for answer in gold}
    given = [_answer_keys(answer.id, answer.label) for answer in answers]
    precision, recall = _share_found(given, expected), _share_found(expected, given)
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def _share_found(sought: Iterable[frozenset[_Key]], among: Iterable[frozenset[_Key]]) -> float | None:
    keys = frozenset[_Key]().union(*among)
    return _mean([not keys.isdisjoint(item) for item in sought])


def _cause(answerable: bool, answered: bool, hit: bool, f1: float) -> Cause | None:
    if not answerable:
        return "not declined" if answered else None
    if not answered:
        return "declined"
    if not hit:
        return "wrong"
    return "inexact" if f1 < 1 else None


def _failure(gold: GoldQuestion, reply: Reply, cause: Cause) -> Failure:
    return Failure(
        question=gold.question,
        kind=gold.kind,
        cause=cause,
        expected=gold.answers,
        got=[answer.label for answer in reply.answers[:ANSWERS_KEPT]],
        confidence=reply.confidence,
        reading=reply.reading,
        reason=reply.reason,
    )


def _scores(results: Sequence[_Result]) -> Scores:
    answerable = [result for result in results if result.gold.answers]
    return Scores(
        answerable=len(answerable),
        hits_at_1=_mean([result.hit for result in answerable]),
        exact=_mean([result.f1 == 1 for result in answerable]),
        f1=_mean([result.f1 for result in answerable]),
        coverage=_mean([result.answered for result in answerable]),
        precision=_mean([result.hit for result in answerable if result.answered]),
        unanswerable=len(results) - len(answerable),
        unanswerable_declined=_mean([not result.answered for result in results if not result.gold.answers]),
    )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
