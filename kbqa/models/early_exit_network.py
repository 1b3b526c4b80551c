"""The torch definition of the early exit."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense
from kbqa.models.early_exit import Mark
from kbqa.models.networks import WORD_WIDTH
from kbqa.models.students import Reader


class EarlyExitNetwork(nn.Module):
    """It reads the words that the reading leaves over: "please list" is harmless, and "largest" is not."""

    def __init__(self, features: int, width: int = 64, dropout: float = 0.35) -> None:
        super().__init__()
        self.narrow = Dense(WORD_WIDTH, width)
        self.marks = Dense(len(Mark) + 2, width)
        self.features = Dense(features, 2 * width)
        self.meaning = Dense(3 * WORD_WIDTH, 2 * width)
        self.reader = Reader(width, layers=2)
        self.join = Dense(2 * width, width)
        self.score = Dense(width, 1)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        vectors: Tensor,
        marks: Tensor,
        topics: Tensor,
        meanings: Tensor,
        row: Tensor,
        neighbours: Tensor,
    ) -> Tensor:
        """The logit that the reading is right. The mention's own words are hidden."""
        units = functional.normalize(vectors, dim=-1) * (1 - marks[:, :, :1])
        # Unit vectors have small parts, and their products smaller ones.
        pair = torch.cat([4 * meanings.flatten(1), 30 * meanings.prod(1)], dim=1)
        for_words, whole = (self.features(row) + self.meaning(self.dropout(pair))).chunk(2, dim=1)
        states = self.narrow(self.dropout(units) * WORD_WIDTH**0.5) + for_words[:, None]
        states = self.reader(states + 3 * self.marks(torch.cat([marks, 2 * units @ topics], 2)), neighbours)
        pooled = torch.cat([states.max(1).values, whole.relu()], dim=1)
        logit: Tensor = self.score(self.join(self.dropout(pooled)).relu())
        return logit[:, 0]
