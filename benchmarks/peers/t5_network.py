"""T5-small (Raffel et al. 2020) in torch, as an encoder and one cached decoder step, to be exported."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from kbqa.models.onnx_files import export_traced
from peers.t5 import DECODER_FILE, ENCODER_FILE, HEAD_WIDTH, HEADS, LAYERS

_TABLES = ("shared.weight", "relative_attention_bias.weight")


class _Stack(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], side: str) -> None:
        super().__init__()
        self._side = side
        self._weights = nn.ParameterDict({name.replace(".", "/"): each for name, each in weights.items()})

    def named(self, name: str) -> Tensor:
        return self._weights[f"{name}.weight".replace(".", "/")]

    def of(self, layer: int, part: str, side: str = "") -> Tensor:
        return self.named(f"{side or self._side}.block.{layer}.layer.{part}")

    def attended(
        self, states: Tensor, layer: int, part: str, keys: Tensor, values: Tensor, bias=None
    ) -> Tensor:
        scores = _by_head(states @ self.of(layer, f"{part}.q")) @ keys.transpose(1, 2)
        chances = (scores if bias is None else scores + bias).softmax(-1)
        return (chances @ values).transpose(0, 1).flatten(1) @ self.of(layer, f"{part}.o")

    def keys_and_values(self, states: Tensor, layer: int, part: str, side: str = "") -> list[Tensor]:
        return [_by_head(states @ self.of(layer, f"{part}.{each}", side)) for each in "kv"]

    def fed_forward(self, states: Tensor, layer: int, place: int) -> Tensor:
        wide = _normed(states, self.of(layer, f"{place}.layer_norm")) @ self.of(
            layer, f"{place}.DenseReluDense.wi"
        )
        return states + wide.relu() @ self.of(layer, f"{place}.DenseReluDense.wo")

    def start(self, ids: Tensor, buckets: Tensor) -> tuple[Tensor, Tensor]:
        bias = functional.embedding(buckets, self.of(0, "0.SelfAttention.relative_attention_bias"))
        return functional.embedding(ids, self.named("shared")), bias.permute(2, 0, 1)

    def end(self, states: Tensor) -> Tensor:
        return _normed(states, self.named(f"{self._side}.final_layer_norm"))


class _Encoder(_Stack):
    def forward(self, ids: Tensor, buckets: Tensor) -> tuple[Tensor, ...]:
        """The keys and values that each layer of the decoder attends to."""
        states, bias = self.start(ids, buckets)
        for layer in range(LAYERS):
            normed = _normed(states, self.of(layer, "0.layer_norm"))
            own = self.keys_and_values(normed, layer, "0.SelfAttention")
            states = self.fed_forward(
                states + self.attended(normed, layer, "0.SelfAttention", *own, bias), layer, 1
            )
        states = self.end(states)
        return tuple(
            each
            for layer in range(LAYERS)
            for each in self.keys_and_values(states, layer, "1.EncDecAttention", "decoder")
        )


class _Decoder(_Stack):
    def forward(self, ids: Tensor, buckets: Tensor, *cache: Tensor) -> tuple[Tensor, ...]:
        """`cache` is the encoder's keys and values, and then its own. Gives the next token, and its own."""
        (states, bias), kept = self.start(ids, buckets), []
        for layer in range(LAYERS):
            read, past = (cache[first + 2 * layer :][:2] for first in (0, 2 * LAYERS))
            normed = _normed(states, self.of(layer, "0.layer_norm"))
            new = self.keys_and_values(normed, layer, "0.SelfAttention")
            kept += [torch.cat(pair, 1) for pair in zip(past, new, strict=True)]
            states = states + self.attended(normed, layer, "0.SelfAttention", *kept[-2:], bias)
            normed = _normed(states, self.of(layer, "1.layer_norm"))
            states = self.fed_forward(
                states + self.attended(normed, layer, "1.EncDecAttention", *read), layer, 2
            )
        return (self.end(states) @ self.named("output")).argmax(1), *kept


def _normed(states: Tensor, weight: Tensor) -> Tensor:
    return states / (states.pow(2).mean(-1, keepdim=True) + 1e-6).sqrt() * weight


def _by_head(states: Tensor) -> Tensor:
    return states.reshape(-1, HEADS, HEAD_WIDTH).transpose(0, 1)


def export(weights_file: str, folder: Path) -> None:
    """With its dense layers in 8 bits."""
    weights = load_file(weights_file)
    weights["output.weight"] = weights["shared.weight"]
    # Only a weight that multiplies from the right is quantised.
    weights |= {name: each.t().contiguous() for name, each in weights.items() if not name.endswith(_TABLES)}
    inputs = {"ids": torch.zeros(3, dtype=torch.int64), "buckets": torch.zeros(3, 3, dtype=torch.int64)}
    axes = {"ids": {0: "tokens"}, "buckets": {0: "tokens", 1: "tokens"}}
    export_traced(_Encoder(weights, "encoder"), inputs, axes, folder / ENCODER_FILE)
    cache = {f"cache{place}": torch.zeros(HEADS, 2, HEAD_WIDTH) for place in range(4 * LAYERS)}
    inputs = {"ids": inputs["ids"][:1], "buckets": inputs["buckets"][:1], **cache}
    axes = {"buckets": {1: "written"}} | {name: {1: f"{name} tokens"} for name in cache}
    export_traced(_Decoder(weights, "decoder"), inputs, axes, folder / DECODER_FILE)
