"""Runs the exported parser."""

from copy import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.embedding.word_vectors import Floats, WordVectors
from kbqa.models.parser_inputs import Encoded
from kbqa.models.runtime import reading, session

ENCODER_FILE, DECODER_FILE = "parser-encoder.onnx", "parser-decoder.onnx"


class Memory(NamedTuple):
    states: Floats
    start: Floats
    keys: Floats
    actions: Floats
    """What each action is read as. The last row starts a sequence."""


class Hidden(NamedTuple):
    """A row for each hypothesis."""

    state: Floats
    output: Floats
    covered: Floats

    def take(self, rows: list[int]) -> "Hidden":
        return Hidden(*(each.take(rows, 0) for each in self))


class ParserModel:
    def __init__(self, folder: Path, words: WordVectors) -> None:
        with reading(folder):
            self._encoder, self._decoder = session(folder / ENCODER_FILE), session(folder / DECODER_FILE)
        self._words = words

    def with_decoder(self, decoder: bytes) -> "ParserModel":
        """A copy with one that was tuned."""
        tuned = copy(self)
        tuned._decoder = session(decoder)
        return tuned

    def encode(self, encoded: Encoded) -> tuple[Memory, Hidden]:
        words, flags, own_edges = encoded
        items, tokens = own_edges.shape
        edges = np.zeros((tokens, tokens), np.int64)
        edges[:items] = own_edges
        places = (np.arange(tokens) - items + 1).clip(0)
        labels = self._mean_vectors(words)
        inputs = {"labels": labels, "flags": flags.astype(np.int64), "edges": edges, "places": places}
        states, start, keys, actions = self._encoder.run(
            None, {name: each[None] for name, each in inputs.items()}
        )
        return Memory(states, start, keys, actions[0]), Hidden(
            start, np.zeros_like(start), np.zeros((1, tokens), np.float32)
        )

    def _mean_vectors(self, words: NDArray[np.uint16]) -> Floats:
        """Of each label's pieces. Most labels have none or one, and `reduceat` is slow on so short runs."""
        pieces = words.reshape(-1, words.shape[2])
        means = np.zeros((len(pieces), self._words.width), np.float32)
        for column in pieces.T:
            if len(rows := column.nonzero()[0]):
                means[rows] += self._words[column[rows].astype(np.int64)]
        means /= np.count_nonzero(pieces, axis=1).clip(1).astype(np.float32)[:, None]
        return means.reshape(*words.shape[:2], -1)

    def step(
        self, memory: Memory, hidden: Hidden, last: list[int], slots: list[int], statuses: NDArray[np.uint8]
    ) -> tuple[Floats, Hidden]:
        inputs = {
            "last": memory.actions.take(last, 0),
            "slots": np.array(slots),
            "statuses": statuses.astype(np.int64),
        }
        log_chances, *after = self._decoder.run(
            None, inputs | hidden._asdict() | {"memory": memory.states, "keys": memory.keys}
        )
        return log_chances, Hidden(*after)
