"""Score replies against gold answers."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from kbqa.errors import QuestionError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.matching import Normaliser, of_answers, of_rows
from kbqa.reply import Interpretation, Item, Reply

ANSWERS_KEPT = 10
"""How many of its answers a failure lists."""

Cause = Literal["wrong", "inexact", "declined", "not declined"]


class Scores(BaseModel):
    """Shares run from 0 to 1, and are null when there is nothing to take a share of."""

    answerable: int = Field(description="Questions with gold answers. The next five figures are over these.")
    hits_at_1: float | None = Field(description="The first answer is a gold one.")
    exact: float | None = Field(description="The answers are the gold set, in order if that is asked for.")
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
    exact: bool
    f1: float
    failure: Failure | None


def matches(gold: str, id: str | None, label: str) -> bool:
    """Whether an answer is `gold`, which may be an id in any spelling, a name or a value."""
    return of_answers([gold], [Item(id=id, label=label)]).is_hit


def f1_of(gold: Sequence[str], answers: Sequence[Item], normalise: Normaliser | None = None) -> float:
    return of_answers(gold, answers, normalise).f1


def evaluate(
    ask: Callable[[str], Reply], questions: Iterable[GoldQuestion], normalise: Normaliser | None = None
) -> Report:
    """Ask every question. `ask` must give all the answers, or the set figures come out too low."""
    results = [_judge(gold, _reply(ask, gold.question), normalise) for gold in questions]
    kinds = sorted({result.gold.kind for result in results if result.gold.kind})
    return Report(
        overall=_scores(results),
        by_kind={kind: _scores([r for r in results if r.gold.kind == kind]) for kind in kinds},
        failures=[result.failure for result in results if result.failure],
    )


def _reply(ask: Callable[[str], Reply], question: str) -> Reply:
    """A question that cannot be asked counts as declined, so that none is dropped."""
    try:
        return ask(question)
    except QuestionError as error:
        return Reply.declined(question, str(error))


def _judge(gold: GoldQuestion, reply: Reply, normalise: Normaliser | None) -> _Result:
    answered = bool(reply.answers)
    agreement = (
        of_rows(gold.rows, reply.answers) if gold.rows else of_answers(gold.answers, reply.answers, normalise)
    )
    f1, hit, is_in_order = agreement
    exact = f1 == 1 and (is_in_order or not gold.ordered)
    cause = _cause(bool(gold.answers), answered, hit, exact)
    return _Result(gold, answered, hit, exact, f1, _failure(gold, reply, cause) if cause else None)


def _cause(answerable: bool, answered: bool, hit: bool, exact: bool) -> Cause | None:
    if not answerable:
        return "not declined" if answered else None
    if not answered:
        return "declined"
    if not hit:
        return "wrong"
    return None if exact else "inexact"


def _failure(gold: GoldQuestion, reply: Reply, cause: Cause) -> Failure:
    return Failure(
        question=gold.question,
        kind=gold.kind,
        cause=cause,
        expected=[", ".join(cell or "" for cell in row) for row in gold.rows] or gold.answers,
        got=[
            ", ".join(cell.label if cell else "" for cell in answer.cells or [answer])
            for answer in reply.answers[:ANSWERS_KEPT]
        ],
        confidence=reply.confidence,
        reading=reply.reading,
        reason=reply.reason,
    )


def _scores(results: Sequence[_Result]) -> Scores:
    answerable = [result for result in results if result.gold.answers]
    return Scores(
        answerable=len(answerable),
        hits_at_1=_mean([result.hit for result in answerable]),
        exact=_mean([result.exact for result in answerable]),
        f1=_mean([result.f1 for result in answerable]),
        coverage=_mean([result.answered for result in answerable]),
        precision=_mean([result.hit for result in answerable if result.answered]),
        unanswerable=len(results) - len(answerable),
        unanswerable_declined=_mean([not result.answered for result in results if not result.gold.answers]),
    )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
