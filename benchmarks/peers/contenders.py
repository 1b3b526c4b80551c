"""Time systems in turns, each in a process of its own, so that none warms or slows another."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median, quantiles
from time import perf_counter
from typing import NamedTuple, TypeVar

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import matches
from kbqa.reply import Reply

Ask = Callable[[str], Reply]
T = TypeVar("T")
TURNS = 10


class Contender(NamedTuple):
    start: Callable[[], Ask]
    warming: Sequence[GoldQuestion]
    questions: Sequence[GoldQuestion]


class Outcome(NamedTuple):
    gold: GoldQuestion
    milliseconds: float
    reply: Reply


def start_kbqa(folder: Path) -> Ask:
    kb = KnowledgeBase(folder)
    kb.warm_up(kb.info().relations)
    return kb.ask


def in_turns(names: Iterable[T], rounds: int) -> Iterator[tuple[int, T]]:
    """The order flips each round, so that a drift in the machine's speed falls on all alike."""
    order = list(names)
    for number in range(rounds):
        yield from ((number, name) for name in (order[::-1] if number % 2 else order))


def race(contenders: Mapping[str, Contender]) -> dict[str, list[Outcome]]:
    """A turn is a run of questions, so that each system has the processor's caches to itself."""
    outcomes: dict[str, list[Outcome]] = {name: [] for name in contenders}
    with ExitStack() as stack:
        pools = {}
        for name, (start, warming, questions) in contenders.items():
            require_distinct([*warming, *questions])
            pools[name] = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
            pools[name].submit(_start, start, texts(warming)).result()
        for turn, name in in_turns(contenders, TURNS):
            golds = contenders[name].questions[turn::TURNS]
            timed = pools[name].submit(_timed, texts(golds)).result()
            outcomes[name] += (Outcome(gold, *each) for gold, each in zip(golds, timed, strict=True))
    return outcomes


def pooled(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[Outcome]]:
    """Several races, each with new processes, since a shared machine's speed comes and goes."""
    races = [race(contenders) for _ in range(rounds)]
    return {name: [outcome for each in races for outcome in each[name]] for name in contenders}


def texts(questions: Iterable[GoldQuestion]) -> list[str]:
    return [gold.question for gold in questions]


def require_distinct(questions: Sequence[GoldQuestion]) -> None:
    if len({gold.question.casefold() for gold in questions}) < len(questions):
        raise ValueError("A question comes twice, so a cache could answer it.")


_ask: Ask


def _start(start: Callable[[], Ask], warming: Sequence[str]) -> None:
    global _ask
    _ask = start()
    _timed(warming)


def _timed(questions: Sequence[str]) -> list[tuple[float, Reply]]:
    timed = []
    for question in questions:
        start = perf_counter()
        reply = _ask(question)
        timed.append((1000 * (perf_counter() - start), reply))
    return timed


def median_ms(outcomes: Iterable[Outcome]) -> float:
    return median(outcome.milliseconds for outcome in outcomes)


def p99_ms(outcomes: Iterable[Outcome]) -> float:
    return quantiles((outcome.milliseconds for outcome in outcomes), n=100, method="inclusive")[-1]


def is_right(gold: GoldQuestion, reply: Reply) -> bool:
    """Hits@1. A declined question is not right."""
    return any(matches(each, first.id, first.label) for first in reply.answers[:1] for each in gold.answers)


def share_right(questions: Iterable[GoldQuestion], replies: Iterable[Reply]) -> float:
    return fmean(is_right(gold, reply) for gold, reply in zip(questions, replies, strict=True))


def right(outcomes: Iterable[Outcome]) -> float:
    return fmean(is_right(outcome.gold, outcome.reply) for outcome in outcomes)


def answered(outcomes: Iterable[Outcome]) -> float:
    return fmean(bool(outcome.reply.answers) for outcome in outcomes)
