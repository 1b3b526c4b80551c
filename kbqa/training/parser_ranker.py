"""Fits the ranker and the early exit, on questions that neither the parser nor the networks learned from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.answering.answerer import Answerer
from kbqa.embedding.word_vectors import Floats
from kbqa.errors import Unanswerable
from kbqa.evaluation.scoring import f1_of
from kbqa.linking.question import Question
from kbqa.models.perceptron import Perceptron
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.missing import is_complete
from kbqa.parsing.one_fact.ranking import Ranking
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.ranking import CandidateSet, chances_of
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.reply import item_of
from kbqa.store.protocol import Snapshot
from kbqa.training.perceptrons import fit_perceptron

Judge = Callable[[Candidate], bool]

_RANKER_DECAY, _EXIT_DECAY = 5e-4, 2e-4


class RankerExample(NamedTuple):
    rows: Floats
    right: list[bool]
    exits: list[tuple[list[float], int | None]]
    """What the early exit reads of each look at the question, and the candidate with that look's answers."""


def by_query(query: t.Query | None, executor: Executor) -> Judge:
    if query is None or not is_complete(query):
        return lambda _: False
    gold = Candidate(query).run(executor).outcome()
    return lambda candidate: candidate.outcome() == gold


def by_answers(gold: Sequence[str], least: float = 1.0) -> Judge:
    """`least` is the F1 that counts as right. A long list is judged by its first rows."""

    def is_right(candidate: Candidate) -> bool:
        if not (gold and (result := candidate.result) and result.rows):
            return False
        items = [item_of(row.cells[0].node) for row in result.rows if row.cells[0]]
        if result.total == len(items):
            return f1_of(gold, items) >= least
        precision = f1_of(gold, items) * (len(gold) + len(items)) / 2 / max(len(items), 1)
        return 2 * precision * result.total / (len(gold) + result.total) >= least - 1e-6

    return is_right


def ranker_examples(
    questions: Iterable[tuple[str, Judge]], answerer: Answerer, graph: Snapshot
) -> Iterator[RankerExample]:
    for text, is_right in questions:
        try:
            search = answerer.search(text, graph)
            close = None if FOLLOWS in text else answerer.one_fact(search)
            found = answerer.candidates(search, close)
        except Unanswerable:
            continue
        if found.candidates:
            looks = filter(None, (_hasty_look(text, answerer, graph), close))
            exits = [(each.support.row, _place_of(each, found, search.executor)) for each in looks]
            yield RankerExample(found.rows(), list(map(is_right, found.candidates)), exits)


def fit_ranker(examples: Sequence[RankerExample], seed: int) -> Perceptron:
    """Maximises the chance of the right candidates or, where there is none, of no answer."""
    right = torch.tensor([flag for each in examples for flag in each.right])
    owners = torch.repeat_interleave(torch.tensor([len(each.right) for each in examples]))
    is_none = torch.tensor([float(not any(each.right)) for each in examples])

    def loss(scores: Tensor) -> Tensor:
        odds = scores.clamp(max=30).exp()
        everything = torch.ones(len(examples)).index_add(0, owners, odds)
        return (everything / (is_none.index_add(0, owners, odds * right) + 1e-9)).log().mean()

    rows = torch.from_numpy(np.concatenate([each.rows for each in examples]))
    return fit_perceptron(rows, loss, seed, linear_only=0, decay=_RANKER_DECAY)


def fit_early_exit(examples: Sequence[RankerExample], ranker: Perceptron, seed: int) -> Perceptron:
    """Learns the confidence that the whole way through gives a one-fact reading."""
    rows, targets = [], []
    for example in examples:
        chances = chances_of(example.rows, ranker)
        rows += [row for row, _ in example.exits]
        targets += [0.0 if place is None else chances[place] for _, place in example.exits]
    target = torch.tensor(targets)

    def loss(logits: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, target)

    return fit_perceptron(torch.tensor(rows, dtype=torch.float32), loss, seed, 0, _EXIT_DECAY)


def _hasty_look(text: str, answerer: Answerer, graph: Snapshot) -> Ranking | None:
    question = Question(text, answerer.model.networks, may_guess=True)
    if not answerer.is_worth_haste(question):
        return None
    return answerer.one_fact(Search(question, graph, answerer.paths, is_hasty=True))


def _place_of(ranking: Ranking, found: CandidateSet, executor: Executor) -> int | None:
    for place, each in enumerate(found.candidates):
        if each.reading and each.reading.query == ranking.best.query:
            return place
    outcome = Candidate.of_reading(ranking.best, executor).run(executor).outcome()
    return next((place for place, each in enumerate(found.candidates) if each.outcome() == outcome), None)
