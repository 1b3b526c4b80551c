"""Runs the exported networks. It needs neither torch nor a network connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from pydantic import BaseModel

from kbqa.embedding.tokeniser import Pieces, Tokeniser
from kbqa.embedding.word_vectors import Floats, Integers, WordVectors
from kbqa.errors import ModelError
from kbqa.ids import FREEBASE
from kbqa.models.everyday import Everyday
from kbqa.models.inputs import COSINE_SCALE, OVERVIEW, PathText, Role, mark_path, neighbours

FORMAT_VERSION = 3
_OLDEST_FORMAT = 2

# Chosen on SimpleQuestions' validation split.
_LEAST_KNOWN, UNKNOWN = -12.0, -15.0
"""Log probabilities by id: the lowest of a known relation, and that of one without training questions."""
_NONE_KNOWN = np.array([UNKNOWN], np.float32)
_GRU_WEIGHT, _TRANSFORMER_WEIGHT, _OFFER_WEIGHT = 12.0, 16.0, 1.25
"""Beside the log probability by id: of the two cosines, and of the log of how many subjects have the path."""
_COSINES_WEIGHT = _GRU_WEIGHT + _TRANSFORMER_WEIGHT
_OFFER_SMOOTHING = 5
_SURE, _SURE_LEAD = log(0.35), 2.0


class Manifest(BaseModel):
    format_version: int
    fingerprint: str
    """A hash of the relation networks. An adaptation fits only the networks that it was trained on."""
    base_model: str
    seed: int
    versions: dict[str, str]
    known_relations: list[str]
    offer_counts: list[int]
    """For each known relation, the training questions whose subject had it."""
    inverses: dict[str, str]
    """Known relations that mirror each other."""


class Output(NamedTuple):
    """What one relation network makes of a question with its mention marked."""

    meaning: Floats
    known: Floats
    """Log probabilities of the known relations; last, that of any other."""
    bar: float
    """The cosine above which a path is likelier right than wrong."""
    beyond: float
    """The logit that no single fact answers the question."""


class Understanding(NamedTuple):
    """At least one network has read the question. It stands in for the other, if that has not."""

    gru: Output | None
    transformer: Output | None
    strongest: Output


class Embedded(NamedTuple):
    """A text as the networks take it."""

    vectors: Floats
    """[1, pieces, width]"""
    close_readings: dict[range, list[Floats]]
    guesses: dict[range, "Understanding"]
    """The transformer's and the student's outputs so far, by the marked pieces."""


class Scores(NamedTuple):
    """One number for each path."""

    gru: Floats
    transformer: Floats
    """Cosines of the question and the path's words."""
    by_id: Floats
    joined: Floats
    """log p(relation | question), up to a constant."""


class Networks:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        with reading(folder):
            self.tokeniser = Tokeniser(folder / "tokeniser.json")
            self.words = WordVectors.load(folder / "words.npz")
            self._tagger, self._gru, self._transformer = (
                session(folder / f"{name}.onnx") for name in ("tagger", "gru", "transformer")
            )
        self.known = {name: index for index, name in enumerate(self.manifest.known_relations)}
        self._commonness = commonness([*self.manifest.offer_counts, 0])
        self._unknown_joined = UNKNOWN - self._commonness.item(-1)
        self.path_meaning = lru_cache(maxsize=8000)(self._path_meaning)

    @cached_property
    def everyday(self) -> Everyday:
        with reading(self.folder):
            return Everyday.load(self.folder)

    @cached_property
    def _students(self) -> list[onnxruntime.InferenceSession]:
        """Of the tagger and of the transformer. In training they come after their teachers."""
        with reading(self.folder):
            return [session(self.folder / f"{name}.onnx") for name in ("tagger-student", "student")]

    def load_the_rest(self) -> None:
        """So that a damaged file shows before the first question."""
        _ = self.everyday, self._students

    def embed(self, pieces: Pieces) -> Embedded:
        return Embedded(self.words[pieces.ids][None], {}, {})

    def span_scores(self, text: Embedded, guess: bool = False) -> tuple[list[float], list[float]]:
        """The span from piece i to piece j scores the first's [i] plus the second's [j]."""
        inputs = {"vectors": text.vectors}
        if guess:
            inputs["neighbours"] = neighbours(text.vectors.shape[1])
        (scores,) = (self._students[0] if guess else self._tagger).run(None, inputs)
        opens, closes = scores[0].T.tolist()
        return opens, closes

    def understand(
        self, text: Embedded, mention: range, known: Sequence[int] | Integers = ()
    ) -> Understanding:
        """`known` holds the `known_index` of each path on offer, or nothing if none has one.

        Reading a network's weights is most of a question's time, so each runs only where it helps: the
        BiGRU on relations that it knows, and the transformer unless the BiGRU is sure of one of them.
        """
        gru = None
        if len(known) and max(known) >= 0:
            gru = _output(*self._gru.run(None, _inputs(text, mention)))
            if self._is_sure(gru, known):
                return Understanding(gru, None, gru)
        meaning, by_id, doubts, _ = self._close_reading(text, mention)
        transformer = _output(meaning, by_id if gru else None, doubts)
        return Understanding(gru, transformer, transformer)

    def guess(self, text: Embedded, mention: range) -> Understanding:
        """With the student in the transformer's place."""
        if mention not in text.guesses:
            inputs = _inputs(text, mention)
            inputs["neighbours"] = neighbours(text.vectors.shape[1])
            (guessed,) = self._students[1].run(None, inputs)
            output = _output(guessed[:, :-2], None, guessed[:, -2:])
            text.guesses[mention] = Understanding(None, output, output)
        return text.guesses[mention]

    def _close_reading(self, text: Embedded, mention: range) -> list[Floats]:
        if mention not in text.close_readings:
            text.close_readings[mention] = self._transformer.run(None, _inputs(text, mention))
        return text.close_readings[mention]

    def _is_sure(self, gru: Output, known: Sequence[int] | Integers) -> bool:
        by_id = gru.known.take(known)
        best = np.sort(by_id - self._commonness.take(known))[-2:].tolist()
        return bool(by_id.max() > _SURE) and (len(best) == 1 or best[1] - best[0] > _SURE_LEAD)

    def cosines(self, question: Understanding, paths: Floats) -> tuple[Floats, Floats]:
        """The BiGRU's and the transformer's. `paths` holds a `path_meaning` a row."""
        if question.transformer is None:
            gru = paths[:, : -self.words.width] @ question.strongest.meaning
            return gru, gru
        transformer = paths[:, -self.words.width :] @ question.transformer.meaning
        gru = paths[:, : -self.words.width] @ question.gru.meaning if question.gru else transformer
        return gru, transformer

    def spread(self, question: Understanding) -> Floats:
        """A vector whose product with a `path_meaning` is the stronger network's cosine."""
        meaning, spare = (
            question.strongest.meaning,
            len(self.path_meaning(OVERVIEW)) - len(question.strongest.meaning),
        )
        return np.pad(meaning, (spare, 0) if question.transformer else (0, spare))

    def score(
        self,
        question: Understanding,
        cosines: tuple[Floats, Floats],
        known: Sequence[int] | Integers,
        offered: bool = True,
    ) -> Scores:
        """`offered` says that the subject has these paths. Having a rare one is evidence that it is meant."""
        by_id = (
            (question.gru or question.strongest).known.take(known) + question.strongest.known.take(known)
        ) / 2
        joined = by_id + _GRU_WEIGHT * cosines[0] + _TRANSFORMER_WEIGHT * cosines[1]
        return Scores(*cosines, by_id, joined - self._commonness.take(known) if offered else joined)

    def joined_by_words(self, cosines: list[float]) -> list[float]:
        """The joined scores where no path is known by its id."""
        return [_COSINES_WEIGHT * each + self._unknown_joined for each in cosines]

    def known_index(self, path_name: str) -> int:
        """Two Freebase steps through a mediator are known by the one id that FB15k-237 gives them."""
        return self.known.get(path_name.replace(f" {FREEBASE}", ".."), -1)

    def _path_meaning(self, text: PathText) -> Floats:
        # One at a time: 8-bit arithmetic is scaled by batch, which would make the vector vary.
        ids, roles = mark_path(text, self.tokeniser)
        inputs = {"vectors": self.words[ids][None], "roles": np.array([roles], np.int64)}
        return np.concatenate([network.run(None, inputs)[0][0] for network in (self._gru, self._transformer)])


def commonness(offer_counts: Sequence[int]) -> Floats:
    """What comes off each relation's score, given that the subject has it."""
    return np.array([_OFFER_WEIGHT * log(count + _OFFER_SMOOTHING) for count in offer_counts], np.float32)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries that read these files raise plain Exceptions
        raise ModelError(f"The model in {folder} is damaged: {error}. Copy or train it again.") from error


def _inputs(text: Embedded, mention: range) -> dict[str, Floats | Integers]:
    return {"vectors": text.vectors, "roles": _roles(text.vectors.shape[1], mention)}


@lru_cache(maxsize=2048)
def _roles(pieces: int, mention: range) -> Integers:
    roles = np.full((1, pieces), Role.PLAIN, np.int64)
    roles[0, mention.start : mention.stop] = Role.MENTION
    return roles


def _output(meaning: Floats, by_id: Floats | None, doubts: Floats, *_: Floats) -> Output:
    known = _NONE_KNOWN if by_id is None else np.concatenate([by_id[0].clip(_LEAST_KNOWN), _NONE_KNOWN])
    ((none, beyond),) = doubts.tolist()
    return Output(meaning[0], known, 0.5 + none / COSINE_SCALE, beyond)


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
        if version < _OLDEST_FORMAT:
            raise ModelError(f"The model in {folder} has the older format {version}. Train it again.")
        return Manifest.model_validate_json(content)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{folder} holds no readable model.json. Give a folder written by `kbqa train-model`, "
            "or leave the option out to use the shipped model."
        ) from error


def session(path: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One question is too small to share out; questions run in parallel instead.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
