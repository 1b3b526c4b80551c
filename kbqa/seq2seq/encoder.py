"""The BiGRU encoder that the tagger and the relation network share."""

from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense


class BiGruEncoder(nn.Module):
    def __init__(self, inputs: int, narrowed: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.dropout = dropout
        self.norm = nn.LayerNorm(inputs)
        # A GRU runs in 32 bits and a dense layer in 8, so narrowing the input first halves the time.
        self.narrow = Dense(inputs, narrowed)
        between_layers = dropout if layers > 1 else 0.0
        self.gru = nn.GRU(
            narrowed, hidden, layers, batch_first=True, bidirectional=True, dropout=between_layers
        )

    def forward(self, vectors: Tensor) -> Tensor:
        """[texts, pieces, inputs] to [texts, pieces, width].

        Padding is read like any piece. Packed sequences are much slower on a CPU, and the backward GRU
        soon learns to start at the end marker.
        """
        vectors = self.norm(vectors)
        if self.training:
            # One mask for all pieces of a text: as good a regulariser, for a tenth of the random numbers.
            vectors = vectors * functional.dropout(
                vectors.new_ones(len(vectors), 1, vectors.shape[2]), self.dropout
            )
        states: Tensor = self.gru(self.narrow(vectors))[0]
        return states
