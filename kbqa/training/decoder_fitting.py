"""Fits the path decoder to replayed questions, and takes it to ONNX and back."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from kbqa.composing.choices import ACTION_TRAITS, DRAFT_TRAITS
from kbqa.composing.decoding import padded
from kbqa.composing.wording import LIKENESSES, MENTION_TRAITS, PATH_TRAITS, WORD_TRAITS
from kbqa.models import onnx_files
from kbqa.models.decoder_runtime import HEADS, HIDDEN, SCENE, STEP, Decoder
from kbqa.models.networks import WORD_WIDTH
from kbqa.models.path_decoder import MEMORY, PathDecoder, Scene
from kbqa.training.fitting import Run
from kbqa.training.replays import Replay

BATCH = 64
_PATHS_A_SIZE = 48
_NEVER = -1e4


def fit_decoder(network: PathDecoder, replays: Sequence[Replay], run: Run, steps: int, rate: float) -> None:
    by_size: dict[tuple[int, int], list[Replay]] = {}
    for replay in replays:
        by_size.setdefault(_size(replay), []).append(replay)

    def loss_of(_: int, random: Random) -> Tensor:
        group = by_size[_size(random.choice(replays))]
        return _loss(network, random.sample(group, min(BATCH, len(group))), run.device) / BATCH

    replace(run, may_halve=False).fit("decoder", network, loss_of, steps, {"": rate})


def _size(replay: Replay) -> tuple[int, int]:
    """Questions of one length need no padding, and one with hundreds of paths would slow all the others."""
    return len(replay.words), (len(replay.vectors) // _PATHS_A_SIZE).bit_length()


def _loss(network: PathDecoder, batch: list[Replay], device: torch.device) -> Tensor:
    """The longest come first, so that those still running are always the batch's first rows."""
    batch = sorted(batch, key=lambda replay: -len(replay.turns))
    arrays = zip(*((each.words, np.stack(each.vectors), *each.scene) for each in batch), strict=True)
    words, *parts = (_stacked(each).to(device) for each in arrays)
    scene, state = network.stepper.begin(network.reader(words), *parts)
    covered, attention = words.new_zeros(words.shape[:2]), words.new_zeros(len(batch), HEADS, words.shape[1])
    last, total = torch.zeros(len(batch), 3, dtype=torch.int64, device=device), words.new_zeros(())
    for at in range(len(batch[0].turns)):
        turns = [each.turns[at] for each in batch if at < len(each.turns)]
        size = len(turns)
        offers = [torch.from_numpy(each).to(device) for each in padded([turn.offered for turn in turns])]
        logits, state, covered, attention = network.stepper.step(
            Scene(*(each[:size] for each in scene)),
            *(each[:size] for each in (state, covered, attention, last)),
            *offers,
        )
        right = np.zeros(logits.shape, bool)
        for row, turn in enumerate(turns):
            right[row, turn.right] = True
        logits = logits.float().masked_fill(offers[1][..., 0] == 0, _NEVER)
        rightly = logits.masked_fill(torch.from_numpy(~right).to(device), _NEVER)
        total = total + (logits.logsumexp(1) - rightly.logsumexp(1)).sum()
        last = offers[1][range(size), [turn.right[0] for turn in turns]]
    return total


def _stacked(arrays: Sequence[np.ndarray]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True).float()


def exported(network: PathDecoder) -> Decoder:
    words, paths, mentions, beam, actions = 5, 7, 3, 2, 6
    sizes = {words: "words", paths: "paths", mentions: "mentions"}
    scene = [(words, MEMORY), (paths, 2 * WORD_WIDTH), (paths, PATH_TRAITS), (paths, words, LIKENESSES)]
    scene += [(mentions, words), (mentions, MENTION_TRAITS)]
    step = [
        (HIDDEN,),
        (words,),
        (HEADS, words),
        (3,),
        (DRAFT_TRAITS,),
        (actions, 3),
        (actions, ACTION_TRAITS),
    ]
    inputs = {name: torch.zeros(1, *shape) for name, shape in zip(SCENE, scene, strict=True)}
    inputs |= {name: torch.zeros(beam, *shape) for name, shape in zip(STEP, step, strict=True)}
    inputs |= {name: inputs[name].long() for name in ("last", "actions")}
    axes = {name: {at: sizes[n] for at, n in enumerate(inputs[name].shape) if n in sizes} for name in SCENE}
    axes |= {name: {0: "beam"} for name in STEP}
    axes["covered"][1] = axes["attention"][2] = "words"
    axes["actions"][1] = axes["traits"][1] = "offered"
    read = {"words": torch.zeros(1, words, 2 * WORD_WIDTH + WORD_TRAITS)}
    with TemporaryDirectory() as folder:
        reader, stepper = Path(folder) / "reader.onnx", Path(folder) / "stepper.onnx"
        onnx_files.export_traced(network.reader, read, {"words": {1: "count"}}, reader)
        onnx_files.export_traced(network.stepper, inputs, axes, stepper)
        return Decoder(reader.read_bytes(), stepper.read_bytes())


def rebuilt(decoder: Decoder) -> PathDecoder:
    network = PathDecoder()
    onnx_files.rebuild(network.reader, BytesIO(decoder.reader))
    onnx_files.rebuild(network.stepper, BytesIO(decoder.stepper))
    return network
