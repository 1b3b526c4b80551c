"""Runs the exported question generator. It needs no torch."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError
from kbqa.models.generator_inputs import END, SLOT, Lexicon, Style, source_of, stems_of
from kbqa.models.inputs import PathText
from kbqa.models.runtime import session
from kbqa.seq2seq.beam import Continuation, beam_search

ENCODER, DECODER, MANIFEST = "generator-encoder.onnx", "generator-decoder.onnx", "generator.json"
MAX_WORDS = 14
_MARGIN = 6.0


class GeneratorManifest(BaseModel):
    format_version: Literal[1] = 1
    vocabulary: list[str]
    carried: int
    """The width of what the decoder carries from step to step, besides one number for each place."""


class _Draft(NamedTuple):
    words: tuple[str, ...]
    carried: Floats


class Generator:
    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        try:
            self._manifest = GeneratorManifest.model_validate_json((folder / MANIFEST).read_bytes())
            self._encoder, self._decoder = session(folder / ENCODER), session(folder / DECODER)
        except Exception as error:  # ONNX Runtime raises plain Exceptions
            raise ModelError(
                f"The question generator in {folder} cannot be read: {error}. Copy or train it again."
            ) from error
        self._lexicon = lexicon
        self._rows = {word: row for row, word in enumerate(self._manifest.vocabulary)}

    def write(self, text: PathText, style: Style, width: int) -> list[tuple[float, tuple[str, ...]]]:
        """Up to `width` questions with their log chances, the likeliest first. Each has one `SLOT`."""
        source, vectors = source_of(text, style), self._lexicon.vectors
        inputs = {"vectors": vectors(source.words)[None], "roles": np.array([source.roles()], np.int64)}
        (memory,) = self._encoder.run(None, inputs)
        rows = dict(self._rows)
        copied = [rows.setdefault(word, len(rows)) for word in self._lexicon.copies(source)]
        word_of_action, words = np.array([*self._rows.values(), *copied]), list(rows)

        def expand(beam: Sequence[tuple[float, _Draft]]) -> Iterator[Continuation[_Draft]]:
            previous = vectors([(END, *draft.words)[-1] for _, draft in beam])
            carried = np.stack([draft.carried for _, draft in beam])
            steps = self._decoder.run(None, {"previous": previous, "carried": carried, "memory": memory})
            for (so_far, draft), actions, carry in zip(beam, *steps, strict=True):
                chances = np.log(np.bincount(word_of_action, actions) + 1e-12)
                for row in np.argsort(-chances)[: width + 2].tolist():
                    build = partial(_extended, draft.words, words[row], carry)
                    yield Continuation(so_far + float(chances[row]), words[row] == END, build)

        start = _Draft((), np.zeros(self._manifest.carried + len(source.words), np.float32))
        found = beam_search(start, expand, width, MAX_WORDS + 1, _MARGIN)
        return [(log_chance, draft.words[:-1]) for log_chance, draft in found]


def _extended(words: tuple[str, ...], word: str, carried: Floats) -> _Draft | None:
    """A question names its subject once, and says nothing twice."""
    repeats = (
        word in words[-1:] or stems_of([word]) & stems_of(list(words)) or (word == SLOT and word in words)
    )
    if not word or repeats or (word == END and SLOT not in words):
        return None
    return _Draft((*words, word), carried)
