"""Fits the early exit: how sure a one-fact reading is by itself, among questions of every kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.answering.answerer import Answerer
from kbqa.embedding.word_vectors import WordVectors
from kbqa.linking.question import Question
from kbqa.models.early_exit import EARLY_EXIT_FILE, MARK_ROWS, ExitInputs, Mark
from kbqa.models.early_exit_network import EarlyExitNetwork
from kbqa.models.inputs import neighbours
from kbqa.models.onnx_files import export_traced
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.readings import Search
from kbqa.store.protocol import Snapshot
from kbqa.training.fitting import Run
from kbqa.training.parser_ranker import Judge

_BATCH, _RATE = 128, 3e-3
_HIDDEN_WORD = 0.25
"""Telling words are now and then hidden, so that it learns no graph's own, and leans on their marks."""
_TELLING = ~(Mark.MENTION | Mark.CONTEXT | Mark.CAPITAL)


class ExitExample(NamedTuple):
    pieces: list[int]
    inputs: ExitInputs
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
        if answerer.has_students(guessed) and answerer.seems_one_fact(guessed):
            searches.append(Search(guessed, graph, answerer.paths, is_hasty=True))
        for search in searches:
            if ranking := answerer.one_fact(search):
                candidate = Candidate.of_reading(ranking.best, search.executor).run(search.executor)
                yield ExitExample(guessed.pieces.ids, ranking.support.inputs, is_right(candidate))


def fit_early_exit(
    examples: Sequence[ExitExample], words: WordVectors, run: Run, steps: int
) -> EarlyExitNetwork:
    """A batch holds questions of one length."""
    torch.manual_seed(run.seed)
    network, by_length = EarlyExitNetwork(len(examples[0].inputs.row)), defaultdict(list)
    for each in examples:
        by_length[len(each.pieces)].append(each)

    def loss(_: int, random: Random) -> Tensor:
        batch = random.choices(by_length[len(random.choice(examples).pieces)], k=_BATCH)
        inputs = {name: each.to(run.device) for name, each in inputs_of(batch, words, _HIDDEN_WORD).items()}
        targets = torch.tensor([float(each.is_right) for each in batch], device=run.device)
        return functional.binary_cross_entropy_with_logits(network(**inputs).float(), targets)

    run.fit("early exit", network, loss, steps, {"": _RATE})
    return network


def export_early_exit(
    network: EarlyExitNetwork, example: ExitExample, words: WordVectors, folder: Path
) -> None:
    axes = {"vectors": {1: "pieces"}, "marks": {1: "pieces"}, "neighbours": {0: "slots", 1: "pieces"}}
    export_traced(network, inputs_of([example], words), axes, folder / EARLY_EXIT_FILE)


def inputs_of(batch: Sequence[ExitExample], words: WordVectors, hidden: float = 0) -> dict[str, Tensor]:
    pieces, marks = np.array([each.pieces for each in batch]), np.array([each.inputs.marks for each in batch])
    is_shown = (torch.rand(marks.shape) >= hidden) | torch.from_numpy(marks & _TELLING == 0)
    return {
        "vectors": torch.from_numpy(words[pieces]) * is_shown[..., None],
        "marks": torch.from_numpy(MARK_ROWS[marks]),
        "topics": torch.from_numpy(np.stack([each.inputs.topics for each in batch])),
        "meanings": torch.from_numpy(np.stack([each.inputs.meanings for each in batch])),
        "row": torch.from_numpy(np.array([each.inputs.row for each in batch], np.float32)),
        "neighbours": torch.from_numpy(neighbours(pieces.shape[1])),
    }
