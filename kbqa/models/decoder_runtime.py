"""Runs the exported path decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError
from kbqa.models.runtime import session

HIDDEN, HEADS = 128, 2
READ = ("words", "spans")
SCENE = ("memory", "keys", "mentions", "spans", "mention_traits", "paths", "path_traits", "likeness")
CARRIED = ("state", "covered", "attention")
OFFERED = ("last", "draft_traits", "options", "traits")

Arrays = Sequence[NDArray[np.generic]]


@dataclass(frozen=True)
class Decoder:
    """Two ONNX models. They are opened on first use, since most questions never need them."""

    reader: bytes
    stepper: bytes

    def read(self, words: Floats, spans: Floats) -> tuple[Arrays, Arrays]:
        """The first three of the `SCENE`, and what an empty draft has `CARRIED`."""
        state, *scene = self._sessions[0].run(None, dict(zip(READ, (words[None], spans[None]), strict=True)))
        blanks = (np.zeros(shape, np.float32) for shape in ((1, len(words)), (1, HEADS, len(words))))
        return scene, [state, *blanks]

    def step(self, scene: Arrays, carried: Arrays, offered: Arrays) -> tuple[Floats, Arrays]:
        """The log chances of each option's moves, and what each draft carries on."""
        inputs = dict(zip(SCENE + CARRIED + OFFERED, (*scene, *carried, *offered), strict=True))
        chances, *carried = self._sessions[1].run(None, inputs)
        return chances, carried

    @cached_property
    def _sessions(self) -> tuple[onnxruntime.InferenceSession, onnxruntime.InferenceSession]:
        try:
            return session(self.reader), session(self.stepper)
        except Exception as error:  # ONNX Runtime raises plain Exceptions
            raise ModelError(
                f"The path decoder is damaged: {error}. Copy or train the model again."
            ) from error
