"""The next-word model in torch: the shared encoder reads the labels, and the shared decoder the question."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense
from kbqa.models.completer_inputs import PLACEHOLDERS
from kbqa.models.networks import WORD_WIDTH
from kbqa.seq2seq.decoder import AttentionDecoder
from kbqa.seq2seq.encoder import BiGruEncoder

_NARROWED, _MEMORY, _TOKEN_WIDTH, _HIDDEN = 48, 64, 48, 96
_DROPOUT, _BLUR = 0.1, 0.025


class LabelEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.role_vectors = nn.Parameter(0.02 * torch.randn(len(PLACEHOLDERS), WORD_WIDTH))
        self.encoder = BiGruEncoder(WORD_WIDTH, _NARROWED, _MEMORY // 2, layers=1, dropout=_DROPOUT)

    def forward(self, vectors: Tensor) -> Tensor:
        if self.training:
            vectors = vectors + _BLUR * torch.randn_like(vectors) * (vectors != 0)
        memory: Tensor = self.encoder(vectors + self.role_vectors)
        return memory


class WordDecoder(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, _TOKEN_WIDTH)
        self.decoder = AttentionDecoder(_TOKEN_WIDTH, _MEMORY, _HIDDEN)
        self.write = Dense(_HIDDEN, vocabulary)

    def forward(self, previous: Tensor, state: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step: the log chance of each next token, and the new state. The first state is all zeros."""
        present = torch.ones_like(memory[..., 0])
        first, keys = self.decoder.start(memory, present)
        state = torch.where(state.abs().sum(1, keepdim=True) > 0, state, first)
        state, output, _ = self.decoder(self.tokens(previous), state, 0 * present, memory, keys, present)
        return self.write(functional.dropout(output, _DROPOUT, self.training)).float().log_softmax(1), state


class CompleterNetwork(nn.Module):
    state_width = _HIDDEN

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.encoder, self.decoder = LabelEncoder(), WordDecoder(vocabulary)

    def forward(self, vectors: Tensor, tokens: Tensor) -> Tensor:
        """The mean loss of a token, given those before it."""
        memory, state = self.encoder(vectors), vectors.new_zeros(len(vectors), _HIDDEN)
        steps = []
        for previous in tokens[:, :-1].clamp(min=0).unbind(1):
            log_chances, state = self.decoder(previous, state, memory)
            steps.append(log_chances)
        return functional.nll_loss(torch.stack(steps, dim=2), tokens[:, 1:], ignore_index=-1)
