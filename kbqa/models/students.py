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
        self.width = width
        self.near, self.whole = Dense(3 * width, width), Dense(width, width)

    def forward(self, states: Tensor, neighbours: Tensor) -> Tensor:
        texts = len(states) if self.training else 1  # a fixed shape saves the runtime four operations
        near = self.near((neighbours @ states).reshape(texts, -1, 3 * self.width))
        return states + functional.relu(near + self.whole(states.max(1, keepdim=True).values))


class Reader(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mixers = nn.ModuleList(_Mixer(width) for _ in range(layers))

    def forward(self, states: Tensor, neighbours: Tensor) -> Tensor:
        mixed: Tensor = self.norm(states)
        for mixer in self.mixers:
            mixed = mixer(mixed, neighbours)
        return mixed


class TaggerStudent(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.narrow = Dense(WORD_WIDTH, width)
        self.reader = Reader(width, layers=3)
        self.marks = Dense(width, 3)

    def forward(self, vectors: Tensor, neighbours: Tensor) -> Tensor:
        """Once trained, either student reads one text at a time."""
        return span_marks(
            self.marks(self.reader(self.narrow(_normal(vectors)), neighbours)).float(), _LOGIT_SCALE
        )


class Student(nn.Module):
    """A narrow network picks the words that tell, and a wide one reads them once for the whole question."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.narrow = Dense(WORD_WIDTH, width)
        self.roles = nn.Parameter(torch.randn(len(Role), width) / 2)
        self.reader = Reader(width, layers=2)
        self.glances = Dense(width, _GLANCES)
        self.widen = Dense(_GLANCES * WORD_WIDTH + 2 * width, _HIDDEN)
        self.think = Dense(_HIDDEN, _HIDDEN)
        self.project = Dense(_HIDDEN, WORD_WIDTH + 2)

    def forward(self, vectors: Tensor, roles: Tensor, neighbours: Tensor) -> Tensor:
        """The meaning, then the two doubts. It is not normalised: a vague guess fits no path well."""
        vectors = _normal(vectors)
        narrowed = self.narrow(vectors)
        states = self.reader(
            narrowed + functional.embedding(roles, self.roles).to(narrowed.dtype), neighbours
        )
        picked = (_LOGIT_SCALE * self.glances(states)).softmax(1).transpose(1, 2) @ vectors
        pooled = torch.cat([picked.flatten(1), states.max(1).values, states.mean(1)], dim=1)
        hidden = functional.gelu(self.widen(pooled))
        guess: Tensor = self.project(hidden + functional.gelu(self.think(hidden))).float()
        return guess * guess.new_tensor([WORD_WIDTH**-0.5] * WORD_WIDTH + [_LOGIT_SCALE] * 2)


def _normal(vectors: Tensor) -> Tensor:
    return functional.layer_norm(vectors, (WORD_WIDTH,))
