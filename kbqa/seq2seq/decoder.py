"""The attention decoder that emits a query's actions, or a question's word pieces."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kbqa.embedding.text_encoder import Dense


class Decoded(NamedTuple):
    state: Tensor
    """[texts, hidden]"""
    output: Tensor
    """[texts, hidden]: the state, joined with what it attended to."""
    attention: Tensor
    """[texts, heads, places]"""


class AttentionDecoder(nn.Module):
    """One GRU step with additive attention. What to emit from its output is the caller's business."""

    def __init__(self, inputs: int, memory: int, hidden: int, heads: int = 1) -> None:
        super().__init__()
        self.begin = Dense(memory, hidden)
        self.from_input, self.from_state = Dense(inputs, 3 * hidden), Dense(hidden, 3 * hidden)
        self.key, self.query = Dense(memory, hidden), Dense(hidden, hidden)
        self.coverage = nn.Parameter(torch.zeros(hidden))
        self.energy = Dense(hidden, heads)
        self.join = Dense(hidden + heads * memory, hidden)

    def start(self, memory: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The first state, and the keys for every step. `present` is 1 for a piece and 0 for padding."""
        mean = (memory * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return self.begin(mean).tanh(), self.key(memory)

    def forward(
        self, emitted: Tensor, state: Tensor, covered: Tensor, memory: Tensor, keys: Tensor, present: Tensor
    ) -> Decoded:
        """`covered` is the attention that each place has had so far, so that none is read twice or missed."""
        # A GRU cell from dense layers, which run in 8 bits once exported.
        reset, keep, new = self.from_input(emitted).chunk(3, dim=1)
        old_reset, old_keep, old = self.from_state(state).chunk(3, dim=1)
        keep = (keep + old_keep).sigmoid()
        state = keep * state + (1 - keep) * (new + (reset + old_reset).sigmoid() * old).tanh()
        energies = self.energy(
            (keys + self.query(state)[:, None] + covered[..., None] * self.coverage).tanh()
        )
        attention = (energies.float() + (present[..., None] - 1) * 1e4).softmax(1).transpose(1, 2)
        output = self.join(torch.cat([state, (attention @ memory).flatten(1)], dim=1)).tanh()
        return Decoded(state, output, attention)
