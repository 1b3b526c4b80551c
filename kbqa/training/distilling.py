"""Teaches the two students to read questions as the exported tagger and transformer do."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.embedding.word_vectors import Floats, WordVectors
from kbqa.models.everyday import Everyday
from kbqa.models.inputs import Marked, neighbours
from kbqa.models.runtime import session
from kbqa.models.students import Student, TaggerStudent
from kbqa.progress import track
from kbqa.training.fitting import Run

_BATCH, _ROUND, _TAUGHT_AT_ONCE = 384, 50_000, 24
_RATES = {"": 3e-3}
_DOUBT_WEIGHT, _TAIL_WEIGHT, _TAIL = 0.1, 0.1, -20.0


class Batch(NamedTuple):
    """Questions of one length, with the teachers' outputs. A million take 1 GB."""

    texts: Tensor
    """[questions, 2, pieces]: the ids and the roles."""
    meanings: Tensor
    doubts: Tensor
    marks: Tensor


class School:
    def __init__(self, folder: Path, run: Run) -> None:
        """`folder` holds the teachers, and the meanings of everyday relations."""
        self._folder, self._run = folder, run
        self._words = WordVectors.load(folder / "words.npz")
        self._table = torch.from_numpy(self._words[range(len(self._words))]).to(run.device, run.precision())

    def batches(self, question: Callable[[Random], Marked], count: int) -> list[Batch]:
        """`question` makes up a new question with its mention marked."""
        transformer, tagger = (session(self._folder / f"{name}.onnx") for name in ("transformer", "tagger"))

        def taught(texts: list[Marked]) -> Batch:
            both, outputs = np.array(texts, np.int64), []
            for part in np.array_split(both, -(-len(both) // _TAUGHT_AT_ONCE)):
                vectors = {"vectors": self._words[part[:, 0]]}
                meanings, _, doubts, _ = transformer.run(None, vectors | {"roles": part[:, 1].copy()})
                outputs.append((meanings, doubts, *tagger.run(None, vectors)))
            return Batch(torch.from_numpy(both).short(), *map(_halved, zip(*outputs, strict=True)))

        random, rounds = Random(self._run.seed), track(range(0, count, _ROUND), "Asking the teachers")
        drawn = ([question(random) for _ in range(min(_ROUND, count - done))] for done in rounds)
        return [taught(alike) for texts in drawn for alike in _of_one_length(texts)]

    def student(self, batches: Sequence[Batch], steps: int) -> Student:
        # A miss matters most along the directions that tell relations apart.
        spread = torch.from_numpy(Everyday.load(self._folder).meanings).T.cov()
        metric = (torch.eye(len(spread)) + spread / spread.diag().mean()).to(self._run.device) / 2
        torch.manual_seed(self._run.seed)
        student = Student()

        def loss(_: int, random: Random) -> Tensor:
            vectors, (texts, meanings, doubts, _marks) = self._some(batches, random)
            guessed = student(vectors, texts[:, 1].long(), _neighbours(vectors))
            guessed_meanings, guessed_doubts = guessed[:, :-2], guessed[:, -2:]
            misses = guessed_meanings - meanings
            total = (misses @ metric * misses).sum()
            total = total + _DOUBT_WEIGHT * functional.smooth_l1_loss(
                guessed_doubts, doubts.float(), reduction="sum"
            )
            return torch.as_tensor(total / _BATCH)

        self._run.fit("student", student, loss, steps, _RATES)
        return student

    def tagger_student(self, batches: Sequence[Batch], steps: int) -> TaggerStudent:
        torch.manual_seed(self._run.seed)
        student = TaggerStudent()

        def loss(_: int, random: Random) -> Tensor:
            vectors, batch = self._some(batches, random)
            guessed, taught = (
                _log_chances(student(vectors, _neighbours(vectors))),
                _log_chances(batch.marks.float()),
            )
            # Linking also asks how unlikely the unlikely spans are.
            tail = functional.smooth_l1_loss(
                guessed.clamp(min=_TAIL), taught.clamp(min=_TAIL), reduction="none"
            )
            return ((taught.exp() * (taught - guessed)).sum() + _TAIL_WEIGHT * tail.mean(1).sum()) / _BATCH

        self._run.fit("tagger-student", student, loss, steps, _RATES)
        return student

    def _some(self, batches: Sequence[Batch], random: Random) -> tuple[Tensor, Batch]:
        batch = Batch(*(each.to(self._run.device) for each in random.choice(batches)))
        return functional.embedding(batch.texts[:, 0].long(), self._table), batch


def _of_one_length(texts: list[Marked]) -> list[list[Marked]]:
    """Such batches need no padding. Where some are full, the rest are left out, so that shapes recur."""
    texts.sort(key=lambda text: len(text.ids))
    groups = [list(group) for _, group in groupby(texts, key=lambda text: len(text.ids))]
    batches = [group[at : at + _BATCH] for group in groups for at in range(0, len(group), _BATCH)]
    return [batch for batch in batches if len(batch) == _BATCH] or batches


def _neighbours(vectors: Tensor) -> Tensor:
    return torch.from_numpy(neighbours(vectors.shape[1])).to(vectors)


def _halved(parts: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).half()


def _log_chances(marks: Tensor) -> Tensor:
    """Of every span between the start and end markers."""
    inner = marks.shape[1] - 2
    firsts, lasts = torch.triu_indices(inner, inner, device=marks.device) + 1
    return (marks[:, firsts, 0] + marks[:, lasts, 1]).log_softmax(1)
