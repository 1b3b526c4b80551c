"""A BERT encoder over the shared word vectors. Its pretraining is what carries over to unseen relations."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.tokeniser import MAX_PIECES

_HEAD_WIDTH = 32
_NORM_EPSILON = 1e-12


class Dense(nn.Module):
    """A linear layer stored as ONNX multiplies it, so that its weight keeps its name through export."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * inputs**-0.5 / 2)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, values: Tensor) -> Tensor:
        if self.training:
            return functional.linear(values, self.weight.T, self.bias)
        return values @ self.weight + self.bias


class _Layer(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.heads = width // _HEAD_WIDTH
        self.attend = Dense(width, 3 * width)
        self.merge = Dense(width, width)
        self.attention_norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.widen = Dense(width, inner)
        self.narrow = Dense(inner, width)
        self.output_norm = nn.LayerNorm(width, _NORM_EPSILON)

    def forward(self, states: Tensor, barriers: Tensor | None) -> Tensor:
        by_head = self.attend(states).unflatten(2, (3 * self.heads, _HEAD_WIDTH)).transpose(1, 2)
        queries, keys, values = by_head.split(self.heads, dim=1)
        # Spelled out: the library's fused attention is ten times as slow to train on a CPU.
        scores = (queries * _HEAD_WIDTH**-0.5) @ keys.transpose(2, 3)
        if barriers is not None:
            scores = scores + barriers.to(scores.dtype)
        attended = (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        states = self.attention_norm(states + self.merge(attended))
        output: Tensor = self.output_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return output


class TextEncoder(nn.Module):
    def __init__(self, width: int, layers: int, inner: int) -> None:
        super().__init__()
        self.width = width
        self.positions = nn.Parameter(torch.zeros(MAX_PIECES, width))
        self.norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.layers = nn.ModuleList(_Layer(width, inner) for _ in range(layers))

    def forward(self, vectors: Tensor, owners: Tensor | None = None) -> Tensor:
        """[rows, pieces, width] in and out. With `owners`, a row holds several numbered texts."""
        if owners is None:
            barriers, positions = None, self.positions[: vectors.shape[1]]
        else:
            same_text = owners[:, :, None] == owners[:, None, :]
            barriers, positions = (
                ~same_text[:, None] * -1e4,
                functional.embedding(same_text.tril(-1).sum(2), self.positions),
            )
        states: Tensor = self.norm(vectors + positions)
        for layer in self.layers:
            states = layer(states, barriers)
        return states

    def load_bert(self, bert: Mapping[str, Tensor]) -> None:
        """Take the weights of a Hugging Face BERT checkpoint of the same size."""
        first_segment = bert["embeddings.token_type_embeddings.weight"][0]
        state = {"positions": bert["embeddings.position_embeddings.weight"] + first_segment}
        sources = {"norm": ["embeddings.LayerNorm"]}
        for index in range(len(self.layers)):
            for ours, theirs in _BERT_PARTS.items():
                sources[f"layers.{index}.{ours}"] = [f"encoder.layer.{index}.{part}" for part in theirs]
        for name, parts in sources.items():
            for kind in ("weight", "bias"):
                state[f"{name}.{kind}"] = torch.cat([bert[f"{part}.{kind}"] for part in parts]).t()
        self.load_state_dict(state)


_BERT_PARTS = {
    "attend": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "merge": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
