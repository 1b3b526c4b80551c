"""Teaches the student to read questions as the exported transformer does."""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor
from torch.nn import functional

from kbqa.embedding.text_encoder import TextEncoder
from kbqa.embedding.word_vectors import Floats, Integers, WordVectors
from kbqa.models import onnx_files
from kbqa.models.inputs import Marked
from kbqa.models.networks import Student, transformer_network
from kbqa.models.runtime import read_manifest, session
from kbqa.training.fitting import Run

_BATCH = 64
_ROUND_BATCHES = 125
_READINGS = 2
"""How often the student reads each batch. The teacher's reading of it costs about as much as one."""
_DOUBT_WEIGHT = 0.03


class _Batch(NamedTuple):
    """Questions of one length, with the teacher's outputs."""

    ids: Integers
    roles: Integers
    meanings: Floats
    doubts: Floats


def distil(folder: Path, question: Callable[[Random], Marked], run: Run, steps: int) -> Student:
    """`folder` holds the teacher. `question` makes up a new question with its mention marked."""
    words, teacher = WordVectors.load(folder / "words.npz"), session(folder / "transformer.onnx")
    torch.manual_seed(run.seed)
    student = _from_first_layers(folder)

    @lru_cache(maxsize=1)
    def round_of(number: int) -> list[_Batch]:
        random = Random(f"{run.seed} {number}")
        alike = _of_one_length(question, min(_ROUND_BATCHES, steps), random)
        return [_taught(texts, teacher, words) for texts in alike]

    def loss(step: int, _: Random) -> Tensor:
        batches = round_of(step // (_READINGS * _ROUND_BATCHES))
        batch = batches[step % len(batches)]
        vectors, roles, meanings, doubts = (
            torch.from_numpy(each).to(run.device) for each in (words[batch.ids], *batch[1:])
        )
        guessed_meanings, guessed_doubts = student(vectors, roles)
        misses = (guessed_meanings - meanings).square().sum()
        misses += _DOUBT_WEIGHT * functional.smooth_l1_loss(guessed_doubts, doubts, reduction="sum")
        return torch.as_tensor(misses / _BATCH)

    run.fit("student", student, loss, steps, {"": 1e-3})
    return student


def _from_first_layers(folder: Path) -> Student:
    student, teacher = Student(), transformer_network(len(read_manifest(folder).known_relations))
    onnx_files.rebuild(teacher, folder / "transformer.onnx")
    assert isinstance(teacher.encoder, TextEncoder)
    student.encoder.load_start_of(teacher.encoder)
    student.roles.data.copy_(teacher.roles)
    torch.nn.init.eye_(student.project.weight)
    return student


def _of_one_length(question: Callable[[Random], Marked], count: int, random: Random) -> list[list[Marked]]:
    """Such batches need no padding. The smallest, of the rarest lengths, are left out."""
    texts = sorted((question(random) for _ in range(count * _BATCH)), key=lambda text: len(text.ids))
    groups = [list(group) for _, group in groupby(texts, key=lambda text: len(text.ids))]
    batches = [group[at : at + _BATCH] for group in groups for at in range(0, len(group), _BATCH)]
    return random.sample(sorted(batches, key=len)[-count:], count)


def _taught(texts: list[Marked], teacher: InferenceSession, words: WordVectors) -> _Batch:
    ids, roles = (np.array(rows, np.int64) for rows in zip(*texts, strict=True))
    meanings, _, doubts, _ = teacher.run(None, {"vectors": words[ids], "roles": roles})
    return _Batch(ids, roles, meanings, doubts)
