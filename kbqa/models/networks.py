"""The torch definitions. Answering runs their ONNX exports and never imports this module."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense, TextEncoder
from kbqa.models.inputs import Role
from kbqa.seq2seq.encoder import BiGruEncoder

WORD_WIDTH = 384


class Tagger(nn.Module):
    """Scores every span of a question as its subject's mention."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = BiGruEncoder(WORD_WIDTH, narrowed=128, hidden=96, layers=2, dropout=0.2)
        self.marks = Dense(self.encoder.width, 3)

    def forward(self, vectors: Tensor) -> Tensor:
        """[texts, pieces, 2]. The span from piece i to piece j scores [i, 0] + [j, 1]."""
        return span_marks(self.marks(self.encoder(vectors)).float())


class RelationNetwork(nn.Module):
    """Reads a question with its mention marked, or a path in words.

    A path is scored from its words by the cosine of the two vectors. The relations that had training
    questions are also scored from their ids, which captures their priors and their quirks.
    """

    def __init__(self, encoder: BiGruEncoder | TextEncoder, known_relations: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.roles = nn.Parameter(torch.zeros(len(Role), WORD_WIDTH))
        self.known = Dense(encoder.width, known_relations)
        self.doubts = Dense(encoder.width, 2)
        # A pretrained encoder's mean state is already a sentence vector; a BiGRU's maxima need mapping.
        self.project = Dense(encoder.width, 256) if isinstance(encoder, BiGruEncoder) else None

    def states(self, vectors: Tensor, roles: Tensor, owners: Tensor | None = None) -> Tensor:
        """One vector a piece. In training, `owners` numbers each piece's text from 1, and padding is 0."""
        vectors = vectors + functional.embedding(roles, self.roles)
        if isinstance(self.encoder, BiGruEncoder):
            return self.encoder.forward(vectors)
        return self.encoder.forward(vectors, owners)

    def pool(self, vectors: Tensor, roles: Tensor, owners: Tensor | None = None) -> Tensor:
        """One vector a text."""
        return self._pooled(self.states(vectors, roles, owners), owners)

    def _pooled(self, states: Tensor, owners: Tensor | None) -> Tensor:
        if isinstance(self.encoder, BiGruEncoder):
            return (
                (states if owners is None else states.masked_fill(owners[..., None] == 0, -1)).max(1).values
            )
        if owners is None:
            return states.mean(1)
        sizes = owners.flatten().bincount()
        totals = states.new_zeros(len(sizes), states.shape[2]).index_add(
            0, owners.flatten(), states.flatten(0, 1)
        )
        return totals[1:] / sizes[1:, None]

    def meaning(self, pooled: Tensor) -> Tensor:
        return functional.normalize((pooled if self.project is None else self.project(pooled)).float(), dim=1)

    def forward(self, vectors: Tensor, roles: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The unit vector, log p(known relation), the logits of "none of these" and "not one fact", and
        each piece's state."""
        states = self.states(vectors, roles)
        pooled = self._pooled(states, None)
        return self.meaning(pooled), self.known(pooled).log_softmax(1), self.doubts(pooled), states


def span_marks(marks: Tensor, scale: float = 1.0) -> Tensor:
    """From each piece's scores for opening, closing and lying inside a span, to two that sum to a span's."""
    ends, inside = marks.split([2, 1], dim=2)  # type: ignore[no-untyped-call]
    so_far = inside.cumsum(1) * marks.new_tensor([-1, 1]) + inside * marks.new_tensor([1, 0])
    return torch.as_tensor(ends + so_far) * scale


def gru_network(known_relations: int) -> RelationNetwork:
    return RelationNetwork(
        BiGruEncoder(WORD_WIDTH, narrowed=176, hidden=192, layers=1, dropout=0.2), known_relations
    )


def transformer_network(known_relations: int) -> RelationNetwork:
    return RelationNetwork(TextEncoder(WORD_WIDTH, layers=6, inner=4 * WORD_WIDTH), known_relations)
