"""Runs the exported next-word model. It needs no torch."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from kbqa.embedding.word_vectors import Floats
from kbqa.models.completer_inputs import Sentence, label_vectors, token_rows
from kbqa.models.generator_inputs import Lexicon
from kbqa.models.model import load_model
from kbqa.models.runtime import Networks, reading, session

ENCODER, DECODER, MANIFEST = "completer-encoder.onnx", "completer-decoder.onnx", "completer.json"


class CompleterManifest(BaseModel):
    format_version: Literal[1] = 1
    vocabulary: list[str]
    state_width: int


class Completer:
    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        with reading(folder):
            self._manifest = CompleterManifest.model_validate_json((folder / MANIFEST).read_bytes())
            self._encoder, self._decoder = session(folder / ENCODER), session(folder / DECODER)
        self._lexicon = lexicon
        self._rows = {token: row for row, token in enumerate(self._manifest.vocabulary)}

    def log_chances(self, sentences: Sequence[Sentence]) -> Floats:
        """That a question about these labels starts with these words, for each sentence."""
        totals, going = np.zeros(len(sentences), np.float32), np.arange(len(sentences))
        if not sentences:
            return totals
        tokens, memory = token_rows([each.tokens() for each in sentences], self._rows), self._read(sentences)
        state = np.zeros((len(sentences), self._manifest.state_width), np.float32)
        for step in range(1, tokens.shape[1]):
            goes_on = tokens[going, step] >= 0
            going = going[goes_on]
            inputs = {"previous": tokens[going, step - 1], "state": state[goes_on], "memory": memory[going]}
            log_chances, state = self._decoder.run(None, inputs)
            totals[going] += log_chances[np.arange(len(going)), tokens[going, step]]
        return totals

    def _read(self, sentences: Sequence[Sentence]) -> Floats:
        places = {labels: at for at, labels in enumerate(dict.fromkeys(each.labels for each in sentences))}
        vectors = np.stack([label_vectors(labels, self._lexicon) for labels in places])
        (memory,) = self._encoder.run(None, {"vectors": vectors})
        return np.asarray(memory[[places[each.labels] for each in sentences]])


@lru_cache(maxsize=2)
def completer_of(networks: Networks) -> Completer:
    """The shipped one serves a model that has none."""
    if not (networks.folder / MANIFEST).exists():
        networks = load_model().networks
    return Completer(networks.folder, Lexicon(networks.tokeniser, networks.words))
