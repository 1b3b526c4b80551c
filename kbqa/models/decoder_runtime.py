"""Runs the exported path decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime

from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.errors import ModelError
from kbqa.models.runtime import session

HIDDEN, HEADS = 128, 2
SCENE = ("memory", "vectors", "path_traits", "likeness", "spans", "mention_traits")
STEP = ("state", "covered", "attention", "last", "draft_traits", "actions", "traits")

Memory = tuple[Floats, ...]
"""What one hypothesis carries from step to step: its state, coverage and attention."""


@dataclass(frozen=True)
class Decoder:
    """Two ONNX models. They are opened on first use, since most questions never need them."""

    reader: bytes
    stepper: bytes

    def read(self, words: Floats) -> Floats:
        memory: Floats = self._sessions[0].run(None, {"words": words[None]})[0][0]
        return memory

    def blank(self, words: int) -> Memory:
        return tuple(np.zeros(shape, np.float32) for shape in (HIDDEN, words, (HEADS, words)))

    def step(
        self, scene: Sequence[Floats], memories: Sequence[Memory], *offers: Floats | Integers
    ) -> tuple[Floats, list[Memory]]:
        """The logits of each hypothesis's actions, and its new memory."""
        arrays = [*(each[None] for each in scene), *map(np.stack, zip(*memories, strict=True)), *offers]
        logits, *carried = self._sessions[1].run(None, dict(zip(SCENE + STEP, arrays, strict=True)))
        return logits, list(zip(*carried, strict=True))

    @cached_property
    def _sessions(self) -> tuple[onnxruntime.InferenceSession, onnxruntime.InferenceSession]:
        try:
            return session(self.reader), session(self.stepper)
        except Exception as error:  # ONNX Runtime raises plain Exceptions
            raise ModelError(
                f"The path decoder is damaged: {error}. Copy or train the model again."
            ) from error
