"""Batches of parser examples, with near misses made by taking things out of the graph."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kbqa.models.parser_inputs import (
    FLAGS,
    KEYWORDS,
    LABEL_PIECES,
    LABELS,
    SORT_FLAG,
    Edge,
    Keyword,
    Sort,
    Status,
    pointer,
)
from kbqa.training.parser_examples import Example

_DELETED, _LACKED = 0.17, 0.25
_PADDING = 4
"""A CPU compiles its 16-bit kernels for each shape, so shapes must recur."""
_HIDDEN_LABEL, _HIDDEN_MATCH, _HIDDEN_CONTEXT, _HIDDEN_NAME, _HIDDEN_WORD = 0.1, 0.1, 0.15, 0.25, 0.02
_UNKNOWN_PIECE = 100
_MANY_TYPES = 3
_FACT_EDGES = {
    (Sort.NAME, True): Edge.NAME_HAS,
    (Sort.NAME, False): Edge.NAME_IS_END,
    (Sort.RELATION, True): Edge.LEADS_ON,
    (Sort.RELATION, False): Edge.SAME_END,
}
"""From an item to a relation that leaves it, or that arrives at it."""


class Batch(NamedTuple):
    words: Tensor
    flags: Tensor
    edges: Tensor
    places: Tensor
    present: Tensor
    actions: Tensor
    slots: Tensor
    statuses: Tensor
    counts: Tensor
    """1 for each step that is no padding."""

    def inputs(self, table: Tensor) -> tuple[Tensor, ...]:
        """`table` has the word vectors, with zeros for the padding."""
        sums = torch.nn.functional.embedding_bag(self.words.flatten(0, 2), table, mode="sum")
        labels = sums.view(*self.words.shape[:3], -1) / (self.words > 0).sum(3, keepdim=True).clamp(min=1)
        return labels, self.flags, self.edges, self.places, self.present


def batch_of(examples: Sequence[Example], random: Random | None, device: torch.device) -> Batch:
    """Without `random` the examples stay as they are."""
    size, tokens = len(examples), max(len(each.encoded.words) for each in examples)
    tokens += -tokens % _PADDING
    steps = max(len(each.actions) for each in examples)
    shapes = [(tokens, LABELS, LABEL_PIECES), (tokens, FLAGS), (tokens, tokens), (tokens,), (tokens,)]
    shapes += [(steps,), (steps,), (steps, KEYWORDS + 2 * tokens), (steps,)]
    arrays = [
        np.zeros((size, *shape), np.uint8 if at in (2, 7) else np.int16) for at, shape in enumerate(shapes)
    ]
    for row, example in enumerate(examples):
        _fill([each[row] for each in arrays], example, random)
    if random:
        _hide(arrays[0], arrays[1], arrays[2], arrays[3], np.random.default_rng(random.getrandbits(32)))
    tensors = [torch.from_numpy(each).to(device).long() for each in arrays]
    return Batch(*(each.float() if at in (4, 8) else each for at, each in enumerate(tensors)))


def _fill(rows: list[NDArray[Any]], example: Example, random: Random | None) -> None:
    words, flags, edges, places, present, actions, slots, statuses, counts = rows
    (items, tokens), steps = example.encoded.edges.shape, len(example.actions)
    words[:tokens], flags[:tokens], edges[:items, :tokens] = example.encoded
    places[items:tokens], present[:tokens] = np.arange(1, tokens - items + 1), 1
    actions[:steps], slots[:steps], counts[:steps] = example.actions, example.slots, 1
    statuses[:steps, : example.statuses.shape[1]] = example.statuses
    if random and random.random() < _LACKED:
        _take_fact(example, edges, statuses, random)
    if random and random.random() < _DELETED and (gone := _deletion(example, random)):
        first = next(step for step, action in enumerate(example.actions) if (action - KEYWORDS) // 2 in gone)
        if statuses[first, Keyword.MISSING]:
            present[gone], edges[gone], edges[:, gone] = 0, 0, 0
            statuses[:, KEYWORDS:].reshape(len(statuses), -1, 2)[:, gone] = 0
            actions[first], counts[first + 1 :] = Keyword.MISSING, 0


def _take_fact(example: Example, edges: NDArray[Any], statuses: NDArray[Any], random: Random) -> None:
    """As if no fact stood where a step is asked for, which is no reason to take another."""
    actions, count = example.actions.tolist(), len(example.encoded.edges)
    sorts = example.encoded.flags[:count, 0] - SORT_FLAG
    tokens = [(action - KEYWORDS) // 2 for action in actions]
    steps = [at for at, token in enumerate(tokens) if 0 <= token < count and sorts[token] == Sort.RELATION]
    if not steps:
        return
    step = random.choice(steps)
    relation, is_forward = tokens[step], actions[step] == pointer(tokens[step])
    # What the step starts from or, in a condition, the name that it is compared with.
    others = [(tokens[step - 1], is_forward)] if step and tokens[step - 1] >= 0 else []
    others += [(token, not is_forward) for token in tokens[step + 3 : step + 4] if token >= 0]
    is_loop = edges[relation, relation] == Edge.LEADS_ON
    for other, leaves in others:
        if other < count and edges[other, relation] == _FACT_EDGES.get((sorts[other], leaves or is_loop)):
            edges[other, relation] = 0
    if statuses[step, actions[step]] == Status.FITS and Sort.TYPE not in sorts:
        ways = statuses[step, pointer(relation) : pointer(relation) + 2]
        ways[ways == Status.FITS] = Status.ALLOWED
    after = statuses[step + 3 : step + 4, actions[min(step + 3, len(actions) - 1)]]
    after[(after == Status.FITS) & (Sort.TYPE not in sorts)] = Status.ALLOWED


def _deletion(example: Example, random: Random) -> list[int]:
    """An item that the query needs, with those that could not be there without it."""
    edges = example.encoded.edges
    sorts = example.encoded.flags[: len(edges), 0] - SORT_FLAG
    deletable = [Sort.RELATION, Sort.NAME, *[Sort.TYPE] * int((sorts == Sort.TYPE).sum() >= _MANY_TYPES)]
    needed = {(action - KEYWORDS) // 2 for action in example.actions.tolist()}
    if not (
        options := [
            token for token in sorted(needed) if 0 <= token < len(edges) and sorts[token] in deletable
        ]
    ):
        return []
    token, among = random.choice(options), edges[:, : len(edges)]
    if sorts[token] == Sort.NAME:
        bound = (among[token] == Edge.SAME_SPAN) | (among[:, token] == Edge.HOLDS)
    elif sorts[token] == Sort.TYPE:
        bound = (among[token] == Edge.HAS) | np.isin(among[:, token], (Edge.IS_A, Edge.LEADS_TO))
    else:
        is_end, has = among == Edge.NAME_IS_END, (among == Edge.NAME_HAS).any(1)
        bound = is_end[:, token] & (is_end.sum(1) == 1) & ~has
    return [token, *bound.nonzero()[0].tolist()]


def _hide(
    words: NDArray[Any],
    flags: NDArray[Any],
    edges: NDArray[Any],
    places: NDArray[Any],
    random: np.random.Generator,
) -> None:
    """So that the parser leans on no one clue, and learns no graph's names."""
    is_item, draws = places == 0, random.random((4, *places.shape))
    spells = (edges == Edge.SPELLS) | (edges == Edge.SPELLS_PART)
    is_spelled, is_name = (edges == Edge.SPELLS).any(2), flags[:, :, 0] == SORT_FLAG + Sort.NAME
    words[is_item & (draws[0] < np.where(is_name, _HIDDEN_NAME, _HIDDEN_LABEL * is_spelled)), 0] = 0
    edges[spells & (draws[0] > 1 - _HIDDEN_MATCH)[:, :, None]] = 0
    words[is_item & (draws[1] < _HIDDEN_CONTEXT), 2] = 0
    is_named = (edges == Edge.NAMES).any(1) & ~spells.any(1)
    words[
        ~is_item & (draws[2] < np.where(is_named, _HIDDEN_NAME / 2, _HIDDEN_WORD * spells.any(1))), 0, 0
    ] = _UNKNOWN_PIECE
