"""Beam search for the likeliest queries, over the actions that the graph offers at each point."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kbqa.composing.choices import MAX_ACTIONS, Choices, Composition
from kbqa.composing.drafts import Draft
from kbqa.composing.moves import Action, Move
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.models.decoder_runtime import Decoder, Memory
from kbqa.seq2seq.beam import Continuation, beam_search

WIDTH, MARGIN = 5, 5.0


class Decoded(NamedTuple):
    log_chance: float
    draft: Draft


class _Hypothesis(NamedTuple):
    draft: Draft
    memory: Memory
    last: Integers


def decode(
    composition: Composition, decoder: Decoder, width: int = WIDTH, margin: float = MARGIN
) -> list[Decoded]:
    """The likeliest first."""
    wording = composition.wording
    encoded = decoder.read(wording.words)

    def extended(draft: Draft, action: Action, memory: Memory, last: Integers) -> _Hypothesis:
        composition.search.check_time()
        return _Hypothesis(composition.drafter.extend(draft, action), memory, last)

    def expand(beam: Sequence[tuple[float, _Hypothesis]]) -> Iterator[Continuation[_Hypothesis]]:
        choices = [composition.choices(each.draft) for _, each in beam]
        lasts, memories = np.stack([each.last for _, each in beam]), [each.memory for _, each in beam]
        logits, memories = decoder.step((encoded, *wording.arrays()), memories, lasts, *padded(choices))
        for (so_far, hypothesis), offered, row, memory in zip(beam, choices, logits, memories, strict=True):
            chances = _log_softmax(row[: len(offered.actions)])
            for at in np.argsort(-chances)[: width + 1].tolist():
                action = offered.actions[at]
                build = partial(extended, hypothesis.draft, action, memory, offered.indices[at])
                yield Continuation(so_far + float(chances[at]), action.is_last, build)

    start = _Hypothesis(Draft(), decoder.blank(len(wording.words)), np.array([Move.START, 0, 0], np.int64))
    return [
        Decoded(chance, each.draft) for chance, each in beam_search(start, expand, width, MAX_ACTIONS, margin)
    ]


def padded(choices: Sequence[Choices]) -> tuple[Floats, Integers, Floats]:
    """The drafts' traits, and their actions' indices and traits, as one batch."""
    size = max(len(each.indices) for each in choices)
    indices = np.zeros((len(choices), size, 3), np.int64)
    traits = np.zeros((len(choices), size, choices[0].traits.shape[1]), np.float32)
    for row, each in enumerate(choices):
        indices[row, : len(each.indices)], traits[row, : len(each.indices)] = each.indices, each.traits
    return np.stack([each.draft_traits for each in choices]), indices, traits


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    chances: Floats = shifted - np.log(np.exp(shifted).sum())
    return chances
