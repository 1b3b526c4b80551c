"""Fits the early exit: how sure a one-fact reading is by itself, among questions of every kind."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from kbqa.answering.answerer import Answerer
from kbqa.linking.question import Question
from kbqa.models.perceptron import Perceptron
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.readings import Search
from kbqa.store.protocol import Snapshot
from kbqa.training.parser_ranker import Judge
from kbqa.training.perceptrons import fit_perceptron

_DECAY = 1.5e-4


class ExitExample(NamedTuple):
    row: list[float]
    is_right: bool


def exit_examples(
    questions: Iterable[tuple[str, Judge]], answerer: Answerer, graph: Snapshot
) -> Iterator[ExitExample]:
    """One for each look that a question gets."""
    for text, is_right in questions:
        guessed = Question(text, answerer.model.networks, may_guess=True)
        if FOLLOWS in text or not guessed.words:
            continue
        searches = [answerer.search(text, graph)]
        if answerer.is_worth_haste(guessed):
            searches.append(Search(guessed, graph, answerer.paths, is_hasty=True))
        for search in searches:
            if ranking := answerer.one_fact(search):
                candidate = Candidate.of_reading(ranking.best, search.executor).run(search.executor)
                yield ExitExample(ranking.support.row, is_right(candidate))


def fit_early_exit(examples: Sequence[ExitExample], seed: int) -> Perceptron:
    rows = torch.tensor([each.row for each in examples], dtype=torch.float32)
    targets = torch.tensor([float(each.is_right) for each in examples])

    def loss(logits: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, targets)

    return fit_perceptron(rows, loss, seed, linear_only=0, decay=_DECAY)
