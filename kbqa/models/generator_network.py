"""The question generator in torch: the shared encoder and decoder, with copying from the fact."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense
from kbqa.models.generator_inputs import COPY_FORMS, ROLES
from kbqa.models.networks import WORD_WIDTH
from kbqa.seq2seq.decoder import AttentionDecoder
from kbqa.seq2seq.encoder import BiGruEncoder

_HIDDEN, _WORD_INPUT = 192, 96
_DROPOUT, _BLUR = 0.2, 0.025
CARRIED = 2 * _HIDDEN
"""The state and the output. Each place's attention so far follows them."""


class FactEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.role_vectors = nn.Parameter(0.04 * torch.randn(ROLES, WORD_WIDTH))
        self.encoder = BiGruEncoder(WORD_WIDTH, narrowed=128, hidden=_HIDDEN // 2, layers=1, dropout=_DROPOUT)

    def forward(self, vectors: Tensor, roles: Tensor) -> Tensor:
        if self.training:
            # Blurred words make it go by their grammar, and not learn each label by heart.
            vectors = vectors + _BLUR * torch.randn(len(vectors), 1, WORD_WIDTH, device=vectors.device)
        memory: Tensor = self.encoder(vectors + functional.embedding(roles, self.role_vectors))
        return memory


class QuestionDecoder(nn.Module):
    """Chooses among the vocabulary, and then each form of each place of the fact."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.read = Dense(WORD_WIDTH, _WORD_INPUT)
        self.decoder = AttentionDecoder(_WORD_INPUT + _HIDDEN, _HIDDEN, _HIDDEN)
        self.write, self.gate = Dense(_HIDDEN, vocabulary), Dense(_HIDDEN, 1 + COPY_FORMS)

    def taught(self, previous: Tensor, memory: Tensor, present: Tensor) -> Tensor:
        """The chances at every step, given the right word before it: [texts, steps, actions]."""
        state, keys = self.decoder.start(memory, present)
        covered, output = torch.zeros_like(present), torch.zeros_like(state)
        outputs, attentions = [], []
        for word in self._read(previous).unbind(1):
            emitted = torch.cat([word, output], dim=1)
            state, output, attention = self.decoder(emitted, state, covered, memory, keys, present)
            covered = covered + attention[:, 0]
            outputs.append(output)
            attentions.append(attention)
        return self._chances(torch.stack(outputs, dim=1), torch.cat(attentions, dim=1))

    def forward(self, previous: Tensor, carried: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step for a beam: its chances, and what to carry to the next. Zeros are carried to the first."""
        state, output, covered = carried[:, :_HIDDEN], carried[:, _HIDDEN:CARRIED], carried[:, CARRIED:]
        present = torch.ones_like(covered[:1])
        first, keys = self.decoder.start(memory, present)
        state = torch.where(covered.sum(1, keepdim=True) > 0, state, first)
        emitted = torch.cat([self._read(previous), output], dim=1)
        state, output, attention = self.decoder(emitted, state, covered, memory, keys, present)
        chances = self._chances(output[:, None], attention)[:, 0]
        return chances, torch.cat([state, output, covered + attention[:, 0]], dim=1)

    def _read(self, words: Tensor) -> Tensor:
        narrowed: Tensor = self.read(words * WORD_WIDTH**0.5)
        return functional.dropout(narrowed, _DROPOUT, self.training)

    def _chances(self, outputs: Tensor, attention: Tensor) -> Tensor:
        outputs = functional.dropout(outputs, _DROPOUT, self.training)
        gate = self.gate(outputs).float().softmax(2)
        copied = (gate[..., 1:, None] * attention[:, :, None]).flatten(2)
        return torch.cat([gate[..., :1] * self.write(outputs).float().softmax(2), copied], dim=2)


class GeneratorNetwork(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.encoder, self.decoder = FactEncoder(), QuestionDecoder(vocabulary)
