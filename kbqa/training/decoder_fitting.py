"""Fits the path decoder to replayed questions, and takes it to ONNX and back."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kbqa.composing.choices import ACTION_TRAITS, DRAFT_TRAITS
from kbqa.composing.likeness import LIKENESSES, PATH_TRAITS
from kbqa.composing.moves import Move
from kbqa.composing.wording import MENTION_TRAITS, WORD_TRAITS
from kbqa.embedding.word_vectors import Integers
from kbqa.models import onnx_files
from kbqa.models.decoder_runtime import CARRIED, HEADS, HIDDEN, OFFERED, READ, SCENE, Decoder
from kbqa.models.networks import WORD_WIDTH
from kbqa.models.path_decoder import NEVER, PathDecoder, Scene, log_totals
from kbqa.training.fitting import Run
from kbqa.training.replays import Replay, Turn

BATCH = 64
# The examples that are traced tell their varying axes by these sizes, which no fixed axis has.
_WORDS, _PATHS, _MENTIONS, _DRAFTS, _OPTIONS = 5, 7, 9, 11, 13
_VARYING = {_WORDS: "length", _PATHS: "known", _MENTIONS: "named", _DRAFTS: "drafts", _OPTIONS: "offered"}


def fit_decoder(network: PathDecoder, replays: Sequence[Replay], run: Run, steps: int, rate: float) -> None:
    """A batch holds questions of one length, which need no padding."""
    by_length: dict[int, list[Replay]] = {}
    for replay in replays:
        by_length.setdefault(len(replay.words), []).append(replay)

    def batch_loss(_: int, random: Random) -> Tensor:
        group = by_length[len(random.choice(replays).words)]
        return loss_of(network, random.sample(group, min(BATCH, len(group))), run.device) / BATCH

    replace(run, may_halve=False).fit("decoder", network, batch_loss, steps, {"": rate})


def loss_of(network: PathDecoder, batch: list[Replay], device: torch.device) -> Tensor:
    """The longest come first, so that those still running are always the batch's first rows."""
    batch = sorted(batch, key=lambda replay: -len(replay.turns))
    scene, state = _scene(network, batch, device)
    mentions, words = len(scene.spans) // len(batch), scene.spans.shape[1]
    # Where each question's paths, mentions and draft start in the batch's tables.
    firsts = np.cumsum([(0, 0, 0, 0), *((0, len(each.vectors), mentions, 1) for each in batch)], axis=0)
    covered, attention = state.new_zeros(len(batch), words), state.new_zeros(len(batch), HEADS, words)
    last, total = np.zeros((len(batch), 3), np.int64), state.new_zeros(())
    for at in range(len(batch[0].turns)):
        turns = [each.turns[at] for each in batch if at < len(each.turns)]
        size, offered = len(turns), [turn.offered for turn in turns]
        options = [_moved(each.rows, first) for each, first in zip(offered, firsts, strict=False)]
        rows = _joined(options, device)
        chances, state, covered, attention = network.step(
            scene._replace(memory=scene.memory[:size], keys=scene.keys[:size]),
            *(state[:size], covered[:size], attention[:size], _joined([last[:size]], device)),
            _joined([each.draft_traits for each in offered], device),
            rows,
            _joined([each.traits for each in offered], device).float(),
        )
        rightly = chances.where(_joined(list(map(_is_right, turns)), device), NEVER)
        total = total - log_totals(rightly, rows[:, 3], size).sum()
        taken = (divmod(turn.right[0], len(Move)) for turn in turns)
        last = np.array([(move, *own[row, 1:3]) for own, (row, move) in zip(options, taken, strict=True)])
    return total


def _scene(network: PathDecoder, batch: list[Replay], device: torch.device) -> tuple[Scene, Tensor]:
    """With the first states."""
    read = zip(*((each.words, each.spans, each.mention_traits) for each in batch), strict=True)
    words, spans, mention_traits = (_padded(each, device) for each in read)
    paths = zip(*((np.array(each.vectors), each.path_traits, each.likeness) for each in batch), strict=True)
    vectors, path_traits, likeness = (_joined(each, device).float() for each in paths)
    state, memory, keys, mentions = network.read(words, spans)
    of_mentions = mentions, spans.flatten(0, 1), mention_traits.flatten(0, 1)
    return Scene(memory, keys, *of_mentions, network.embedded(vectors), path_traits, likeness), state


def _moved(rows: Integers, firsts: Integers) -> Integers:
    """Row 0 stands for no path or no mention, and all questions share it."""
    return np.where(rows >= (0, 1, 1, 0), rows + firsts, 0)


def _is_right(turn: Turn) -> np.ndarray:
    """[options, moves]"""
    table = np.zeros((len(turn.offered.rows), len(Move)), bool)
    table.flat[turn.right] = True
    return table


def _joined(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays)).to(device)


def _padded(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    return pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True).to(device).float()


class _Entry(nn.Module):
    """The exporter traces `forward` alone, and keeps the weights that it uses."""

    def __init__(self, network: PathDecoder, method: Callable[..., Sequence[Tensor]]) -> None:
        super().__init__()
        self.network, self.forward = network, method


def exported(network: PathDecoder) -> Decoder:
    words, spans = torch.zeros(1, _WORDS, 2 * WORD_WIDTH + WORD_TRAITS), torch.zeros(1, _MENTIONS, _WORDS)
    _, *read = (each.detach() for each in network.eval().read(words, spans))
    stepped = [
        *(*read, spans[0], torch.zeros(_MENTIONS, MENTION_TRAITS)),
        torch.zeros(_PATHS, 2 * WORD_WIDTH, dtype=torch.int8),
        *map(torch.zeros, [(_PATHS, PATH_TRAITS), (_PATHS, _WORDS, LIKENESSES)]),
        *map(torch.zeros, [(_DRAFTS, HIDDEN), (_DRAFTS, _WORDS), (_DRAFTS, HEADS, _WORDS)]),
        *(torch.zeros(_DRAFTS, 3, dtype=torch.int64), torch.zeros(_DRAFTS, DRAFT_TRAITS)),
        *(torch.zeros(_OPTIONS, 4, dtype=torch.int64), torch.zeros(_OPTIONS, ACTION_TRAITS)),
    ]
    return Decoder(
        _traced(_Entry(network, network.read), READ, [words, spans]),
        _traced(_Entry(network, network.step_of_beam), SCENE + CARRIED + OFFERED, stepped),
    )


def rebuilt(decoder: Decoder) -> PathDecoder:
    network, both = PathDecoder(), onnx.load_from_string(decoder.reader)
    both.graph.initializer.extend(onnx.load_from_string(decoder.stepper).graph.initializer)
    onnx_files.rebuild(_Entry(network, network.read), BytesIO(both.SerializeToString()))
    return network


def _traced(entry: _Entry, names: Sequence[str], inputs: Sequence[Tensor]) -> bytes:
    """In 32 bits. Layers this small are no quicker in 8, and a draft's scores would vary with its beam."""
    axes = {
        name: {at: _VARYING[size] for at, size in enumerate(each.shape) if size in _VARYING}
        for name, each in zip(names, inputs, strict=True)
    }
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder) / "network.onnx"
        torch.onnx.export(
            entry.eval(),
            tuple(inputs),
            path,
            input_names=list(names),
            dynamic_axes=axes,
            do_constant_folding=False,
            opset_version=20,
            dynamo=False,
        )
        return path.read_bytes()
