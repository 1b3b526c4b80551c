"""The torch definitions of two small networks that guess what the tagger and the transformer would say."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense
from kbqa.models.inputs import Role
from kbqa.models.networks import WORD_WIDTH, span_marks

_LOGIT_SCALE = 3.0
_GLANCES, _HIDDEN = 2, 512


class _Mixer(nn.Module):
    """Each piece hears of its two neighbours, and of the whole text."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near, self.whole = Dense(3 * width, width), Dense(width, width)

    def forward(self, states: Tensor) -> Tensor:
        padded = functional.pad(states, (0, 0, 1, 1))
        near = self.near(torch.cat([padded[:, :-2], states, padded[:, 2:]], dim=2))
        return states + functional.relu(near + self.whole(states.max(1, keepdim=True).values))


class TaggerStudent(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.narrow = Dense(WORD_WIDTH, width)
        self.mixers = nn.Sequential(nn.LayerNorm(width), *(_Mixer(width) for _ in range(3)))
        self.marks = Dense(width, 3)

    def forward(self, vectors: Tensor) -> Tensor:
        return span_marks(self.marks(self.mixers(self.narrow(_normal(vectors)))).float() * _LOGIT_SCALE)


class Student(nn.Module):
    """A narrow network picks the words that tell, and a wide one reads them once for the whole question."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.narrow = Dense(WORD_WIDTH, width)
        self.roles = nn.Parameter(torch.randn(len(Role), width) / 2)
        self.mixers = nn.Sequential(nn.LayerNorm(width), _Mixer(width), _Mixer(width))
        self.glances = Dense(width, _GLANCES)
        self.widen = Dense(_GLANCES * WORD_WIDTH + 2 * width, _HIDDEN)
        self.think = Dense(_HIDDEN, _HIDDEN)
        self.project = Dense(_HIDDEN, WORD_WIDTH + 2)

    def forward(self, vectors: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        """The meaning and the two doubts. The meaning is not normalised: a vague guess fits no path well."""
        vectors = _normal(vectors)
        narrowed = self.narrow(vectors)
        states = self.mixers(narrowed + functional.embedding(roles, self.roles).to(narrowed.dtype))
        picked = (_LOGIT_SCALE * self.glances(states)).softmax(1).transpose(1, 2) @ vectors
        pooled = torch.cat([picked.flatten(1), states.max(1).values, states.mean(1)], dim=1)
        hidden = functional.gelu(self.widen(pooled))
        guess = self.project(hidden + functional.gelu(self.think(hidden))).float()
        return guess[:, :WORD_WIDTH] * WORD_WIDTH**-0.5, guess[:, WORD_WIDTH:] * _LOGIT_SCALE


def _normal(vectors: Tensor) -> Tensor:
    return functional.layer_norm(vectors, (WORD_WIDTH,))
