"""Runs the small network that says whether a one-fact reading is all that its question asks."""

from enum import IntFlag, auto
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.models.inputs import neighbours
from kbqa.models.runtime import Embedded, reading, session

EARLY_EXIT_FILE = "early-exit.onnx"


class Mark(IntFlag):
    """What a reading makes of a word."""

    MENTION = auto()
    LABEL = auto()
    ANSWER_TYPE = auto()
    CONTEXT = auto()
    """It picked out the subject or the statement."""
    UNEXPLAINED = auto()
    OTHER_NAME = auto()
    TYPE_NAME = auto()
    OTHER_LABEL = auto()
    CAPITAL = auto()


MARK_ROWS = ((np.arange(2 ** len(Mark))[:, None] >> np.arange(len(Mark))) & 1).astype(np.float32)
"""Each combination of marks, as zeros and ones."""


class ExitInputs(NamedTuple):
    row: list[float]
    marks: list[int]
    """For each piece of the question."""
    topics: Floats
    """[width, 2]: the word vectors of the relation's label and of what it leads to."""
    meanings: Floats
    """[2, width]: the transformer's vectors of the question (zeros if it has not run) and of the path."""


class EarlyExit:
    def __init__(self, folder: Path) -> None:
        with reading(folder):
            self._network = session(folder / EARLY_EXIT_FILE)

    def chance(self, question: Embedded, inputs: ExitInputs) -> float:
        """That the reading is right."""
        row, marks, topics, meanings = inputs
        named = {
            "vectors": question.vectors,
            "marks": MARK_ROWS.take(marks, 0)[None],
            "topics": topics[None],
            "meanings": meanings[None],
            "row": np.fromiter(row, np.float32, len(row))[None],
            "neighbours": neighbours(len(marks)),
        }
        (logit,) = self._network.run(None, named)
        return 1 / (1 + exp(-max(logit.item(), -30)))
