"""Beam search for the likeliest queries, over the actions that the graph offers at each point."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kbqa.composing.choices import MAX_ACTIONS, Choices, Composition
from kbqa.composing.drafts import Draft
from kbqa.composing.moves import Move
from kbqa.models.decoder_runtime import Decoder
from kbqa.seq2seq.beam import Continuation, beam_search

WIDTH, MARGIN, _GRACE = 5, 3.5, 1.5
"""A draft that is that margin behind, in nats, has 3% of the best one's chance."""

_MOVES = len(Move)


class Decoded(NamedTuple):
    log_chance: float
    draft: Draft


class _Hypothesis(NamedTuple):
    draft: Draft
    parent: int
    """Its row in the beam before."""
    last: tuple[int, int, int]
    """The move that it took, and the rows of that move's path and mention."""


def decode(
    composition: Composition, decoder: Decoder, width: int = WIDTH, margin: float = MARGIN
) -> list[Decoded]:
    """The likeliest first."""
    wording = composition.wording
    read, carried = decoder.read(wording.words, wording.spans)

    def extended(drafts: list[Draft], choices: Choices, place: int) -> _Hypothesis:
        composition.search.check_time()
        action, (_, path, mention, parent) = choices.action(place), choices.rows[place // _MOVES].tolist()
        draft = composition.drafter.extend(drafts[parent], action)
        return _Hypothesis(draft, parent, (action.move, path, mention))

    def expand(beam: Sequence[tuple[float, _Hypothesis]]) -> Iterator[Continuation[_Hypothesis]]:
        nonlocal carried
        drafts, parents, lasts = map(list, zip(*(each for _, each in beam), strict=True))
        choices = composition.choices(drafts)
        chances, carried = decoder.step(
            (*read, wording.spans, wording.mention_traits, *composition.table.arrays()),
            [each.take(parents, axis=0) for each in carried],
            (np.array(lasts, np.int64), choices.draft_traits, choices.rows, choices.traits),
        )
        chances += np.array([so_far for so_far, _ in beam], np.float32)[choices.rows[:, 3:]]
        for place in (chances.ravel() >= chances.max() - margin - _GRACE).nonzero()[0].tolist():
            build = partial(extended, drafts, choices, place)
            yield Continuation(chances.item(place), place % _MOVES >= Move.STOP, build)

    start = _Hypothesis(Draft(), 0, (Move.START, 0, 0))
    found = beam_search(start, expand, width, MAX_ACTIONS, margin, _GRACE)
    return [Decoded(chance, each.draft) for chance, each in found]
