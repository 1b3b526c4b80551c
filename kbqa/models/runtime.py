"""Runs the exported networks. It needs neither torch nor a network connection."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from pydantic import BaseModel

from kbqa.embedding.tokeniser import Pieces, Tokeniser
from kbqa.embedding.word_vectors import Floats, Integers, WordVectors
from kbqa.errors import ModelError
from kbqa.models.inputs import COSINE_SCALE, PathText, mark_mention, mark_path

FORMAT_VERSION = 1

_UNKNOWN_RELATION = -12.0
"""The log probability, by its id, of a relation that had no training questions."""
_WORDS_WEIGHT = 0.5


class Manifest(BaseModel):
    format_version: int
    fingerprint: str = ""
    """A hash of the relation networks. An adaptation fits only the networks that it was trained on."""
    base_model: str
    seed: int
    versions: dict[str, str]
    known_relations: list[str]


class Understanding(NamedTuple):
    """What the two relation networks make of a question with one mention marked."""

    meanings: Floats
    """The BiGRU's unit vector, then the transformer's."""
    known: Floats
    """Log probabilities of the known relations, averaged over both; last, that of any other."""
    bar: float
    """The transformer's cosine above which a path is likelier right than wrong."""
    beyond: float
    """The logit that no single fact answers the question."""


class Scores(NamedTuple):
    """One number for each path."""

    gru: Floats
    transformer: Floats
    """Cosines of the question and the path's words."""
    by_id: Floats

    @property
    def joined(self) -> Floats:
        """log p(relation | question), up to a constant."""
        return self.by_id + np.float32(_WORDS_WEIGHT * COSINE_SCALE / 2) * (self.gru + self.transformer)


class Networks:
    max_pieces = 512

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        try:
            self.tokeniser = Tokeniser(folder / "tokeniser.json")
            self.words = WordVectors.load(folder / "words.npz")
            self._tagger, self._gru, self._transformer = (
                _session(folder / f"{name}.onnx") for name in ("tagger", "gru", "transformer")
            )
        except Exception as error:  # the libraries that read these files raise plain Exceptions
            raise ModelError(f"The model in {folder} is damaged: {error}. Copy or train it again.") from error
        self.known = {name: index for index, name in enumerate(self.manifest.known_relations)}
        self.path_meaning = lru_cache(maxsize=20_000)(self._path_meaning)

    def span_scores(self, pieces: Pieces) -> tuple[Floats, Floats]:
        """The span from piece i to piece j scores the first's [i] plus the second's [j]."""
        (scores,) = self._tagger.run(None, {"vectors": self.words[pieces.ids][None]})
        return scores[0, :, 0], scores[0, :, 1]

    def understand(self, pieces: Pieces, mentions: Sequence[range]) -> list[Understanding]:
        vectors = self.words[pieces.ids][None].repeat(len(mentions), axis=0)
        roles = np.array([mark_mention(pieces, mention).roles for mention in mentions], np.int64)
        inputs = {"vectors": vectors, "roles": roles}
        gru_meanings, gru_known, _ = self._gru.run(None, inputs)
        meanings, known, doubts = self._transformer.run(None, inputs)
        both = np.full((len(mentions), len(self.known) + 1), _UNKNOWN_RELATION, np.float32)
        np.maximum((gru_known + known) / 2, _UNKNOWN_RELATION, out=both[:, :-1])
        meanings = np.concatenate((gru_meanings, meanings), axis=1)
        return [
            Understanding(meanings[at], both[at], 0.5 + none / COSINE_SCALE, beyond)
            for at, (none, beyond) in enumerate(doubts.tolist())
        ]

    def score(self, question: Understanding, paths: Floats, known: Sequence[int] | Integers) -> Scores:
        """`paths` holds a `path_meaning` a row, and `known` each one's `known_index`."""
        cut = paths.shape[1] - self.words.width
        return Scores(
            paths[:, :cut] @ question.meanings[:cut],
            paths[:, cut:] @ question.meanings[cut:],
            question.known.take(known),
        )

    def known_index(self, path_name: str) -> int:
        return self.known.get(path_name, -1)

    def _path_meaning(self, text: PathText) -> Floats:
        # One at a time: 8-bit arithmetic is scaled by batch, which would make the vector vary.
        ids, roles = mark_path(text, self.tokeniser)
        inputs = {"vectors": self.words[ids][None], "roles": np.array([roles], np.int64)}
        return np.concatenate([network.run(None, inputs)[0][0] for network in (self._gru, self._transformer)])


class _Versioned(BaseModel):
    format_version: int


def read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / "model.json").read_bytes()
        version = _Versioned.model_validate_json(content).format_version
        if version > FORMAT_VERSION:
            raise ModelError(
                f"The model in {folder} has format {version}, and this kbqa reads up to {FORMAT_VERSION}. "
                "Upgrade kbqa."
            )
        return Manifest.model_validate_json(content)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{folder} holds no readable model.json. Give a folder written by `kbqa train-model`, "
            "or leave the option out to use the shipped model."
        ) from error


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One question is too small to share out; questions run in parallel instead.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
