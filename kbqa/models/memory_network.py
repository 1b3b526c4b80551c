"""An end-to-end memory network (Sukhbaatar et al. 2015): the baseline that CFO was measured against."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_GAP_CHANCE = 0.1


class Recalled(NamedTuple):
    state: Tensor
    """[questions, width], after the last hop."""
    matches: Tensor
    """[questions, hops, memories]: the logits of each hop's attention."""


class MemoryNetwork(nn.Module):
    """Symbol 0 pads. Each hop reads from the table that the next one matches against."""

    def __init__(self, symbols: int, width: int, hops: int, story_length: int = 0) -> None:
        """With a `story_length`, the order of words and of memories counts. Without, both are bags."""
        super().__init__()
        self.is_ordered = story_length > 0
        self.tables = nn.ParameterList(0.1 * torch.randn(symbols, width) for _ in range(hops + 1))
        self.ages = nn.Parameter(0.1 * torch.randn(2 * story_length + 1, (hops + 1) * width))

    def forward(self, memories: Tensor, question: Tensor, linear: bool = False) -> Recalled:
        """`memories` is [questions, memories, symbols], the newest first. `linear` drops the softmax."""
        present = memories[..., 0] > 0
        held = self._embed(memories, list(self.tables))
        if self.is_ordered:
            # Random gaps in time keep the network from learning exact ages by heart.
            gaps = torch.rand(present.shape) < _GAP_CHANCE * self.training
            held = held + functional.embedding((1 + gaps).cumsum(1), self.ages)
        layers = (held * present[..., None]).chunk(len(self.tables), dim=2)
        state, matches = self._embed(question, [self.tables[0]]), []
        for keys, values in pairwise(layers):
            match = (keys * state[:, None]).sum(2)
            matches.append(match.masked_fill(~present, -1e4))
            # The extra slot is an empty memory, for a hop that has nothing to read.
            weights = match if linear else functional.pad(matches[-1], (0, 1)).softmax(1)[:, :-1]
            state = state + (weights[..., None] * values).sum(1)
        return Recalled(state, torch.stack(matches, dim=1))

    def answers(self, state: Tensor) -> Tensor:
        """The logits of every symbol as the answer."""
        return functional.linear(state, self.tables[-1])

    def _embed(self, sentences: Tensor, tables: Sequence[Tensor]) -> Tensor:
        """The sum of each sentence's symbols in each table, side by side."""
        flat = sentences.flatten(0, -2)
        present = (flat > 0).float()
        table = torch.cat(list(tables), dim=1)
        sums = functional.embedding_bag(flat, table, mode="sum", per_sample_weights=present)
        if self.is_ordered:
            # The paper's position encoding is a constant plus a product, so it takes just one more sum.
            places = present * ((present.cumsum(1) - 0.5) / present.sum(1, keepdim=True).clamp(min=1) - 0.5)
            slopes = torch.linspace(-2, 2, tables[0].shape[1]).repeat(len(tables))
            sums = sums + slopes * functional.embedding_bag(
                flat, table, mode="sum", per_sample_weights=places
            )
        return sums.view(*sentences.shape[:-1], -1)


def padded(groups: Sequence[Sequence[Sequence[int]]]) -> Tensor:
    """Groups of sentences as [groups, sentences, symbols]."""
    most = max(1, *map(len, groups))
    longest = max([1, *(len(sentence) for group in groups for sentence in group)])
    symbols = np.zeros((len(groups), most, longest), np.int64)
    for row, group in zip(symbols, groups, strict=True):
        for at, sentence in enumerate(group):
            row[at, : len(sentence)] = sentence
    return torch.from_numpy(symbols)
