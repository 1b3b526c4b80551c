"""Fits the ranker, on questions that neither the parser nor the networks learned from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kbqa.answering.answerer import Answerer
from kbqa.embedding.word_vectors import Floats
from kbqa.errors import Unanswerable
from kbqa.evaluation.scoring import f1_of
from kbqa.matching import Normaliser
from kbqa.models.perceptron import Perceptron
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.missing import is_complete
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.reply import item_of
from kbqa.store.protocol import Snapshot
from kbqa.training.perceptrons import fit_perceptron

Judge = Callable[[Candidate], bool]

_DECAY = 5e-4


class RankerExample(NamedTuple):
    rows: Floats
    right: list[bool]


def by_query(query: t.Query | None, executor: Executor) -> Judge:
    if query is None or not is_complete(query):
        return lambda _: False
    gold = Candidate(query).run(executor).outcome()
    return lambda candidate: candidate.outcome() == gold


def by_answers(gold: Sequence[str], least: float = 1.0, normalise: Normaliser | None = None) -> Judge:
    """`least` is the F1 that counts as right. A long list is judged by its first rows."""

    def is_right(candidate: Candidate) -> bool:
        if not (gold and (result := candidate.result) and result.rows):
            return False
        items = [item_of(row.cells[0].node) for row in result.rows if row.cells[0]]
        f1 = f1_of(gold, items, normalise)
        if result.total == len(items):
            return f1 >= least
        precision = f1 * (len(gold) + len(items)) / 2 / max(len(items), 1)
        return 2 * precision * result.total / (len(gold) + result.total) >= least - 1e-6

    return is_right


def ranker_examples(
    questions: Iterable[tuple[str, Judge]], answerer: Answerer, graph: Snapshot
) -> Iterator[RankerExample]:
    """The ranker never sees a question that takes the early exit."""
    for text, is_right in questions:
        try:
            found = answerer.analysis(text, graph).parsed
        except Unanswerable:
            continue
        if found and found.candidates:
            yield RankerExample(found.rows(), list(map(is_right, found.candidates)))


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
    return fit_perceptron(rows, loss, seed, linear_only=0, decay=_DECAY)
