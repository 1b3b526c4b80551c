"""Trains the parser on its examples, and exports it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from kbqa.embedding.word_vectors import WordVectors
from kbqa.models.onnx_files import export_traced, stored_weights
from kbqa.models.parser_inputs import FLAGS, KEYWORDS, LABELS
from kbqa.models.parser_network import HIDDEN, WIDTH, ExportedDecoder, ExportedEncoder, ParserNetwork
from kbqa.models.parser_runtime import DECODER_FILE, ENCODER_FILE
from kbqa.training.fitting import Run
from kbqa.training.parser_batches import Batch, batch_of
from kbqa.training.parser_examples import Example

BATCH, PARTS = 32, 2
"""A step takes several batches, each of examples of like size."""
_SMOOTHING = 0.03
_BY_TOKENS, _BY_ACTIONS = 12, 2


def new_parser(model: Path) -> ParserNetwork:
    """Its transformer starts as the model's own, which has learned how relations are worded."""
    network, weights = ParserNetwork(), stored_weights(model / "transformer.onnx")
    text = network.encoder.text
    text.load_state_dict({name: weights[f"encoder.{name}"] for name in text.state_dict()})
    return network


def stored_parser(model: Path) -> ParserNetwork:
    network, weights = (
        ParserNetwork(),
        stored_weights(model / ENCODER_FILE) | stored_weights(model / DECODER_FILE),
    )
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network


def word_table(words: WordVectors, device: torch.device) -> Tensor:
    table = torch.from_numpy(words[np.arange(len(words))])
    table[0] = 0
    return table.to(device)


def fit_parser(
    network: ParserNetwork,
    examples: Sequence[Example],
    words: WordVectors,
    run: Run,
    steps: int,
    name: str,
    rates: Mapping[str, float],
) -> None:
    table = word_table(words, run.device)

    def loss_of(_: int, random: Random) -> Tensor:
        batches = (batch_of(_of_like_size(examples, random), random, run.device) for _ in range(PARTS))
        return torch.stack([batch_loss(network, batch, batch.inputs(table)) for batch in batches]).mean()

    run.fit(name, network, loss_of, steps, rates)


def _of_like_size(examples: Sequence[Example], random: Random) -> list[Example]:
    """The longest of a batch sets the cost of all."""
    drawn = random.choices(examples, k=BATCH * _BY_TOKENS * _BY_ACTIONS)
    drawn.sort(key=lambda each: len(each.encoded.words))
    first = BATCH * _BY_ACTIONS * random.randrange(_BY_TOKENS)
    drawn = sorted(drawn[first : first + BATCH * _BY_ACTIONS], key=lambda each: len(each.actions))
    first = BATCH * random.randrange(_BY_ACTIONS)
    return drawn[first : first + BATCH]


def batch_loss(network: ParserNetwork, batch: Batch, inputs: tuple[Tensor, ...]) -> Tensor:
    chances = network(inputs, batch.actions, batch.slots, batch.statuses)
    is_allowed = batch.statuses > 0
    gold = chances.gather(2, batch.actions[..., None])[..., 0]
    mean = (chances * is_allowed).sum(2) / is_allowed.sum(2).clamp(min=1)
    losses: Tensor = -((1 - _SMOOTHING) * gold + _SMOOTHING * mean) * batch.counts
    return losses.sum() / len(losses)


def export_parser(network: ParserNetwork, folder: Path) -> None:
    tokens, whole = 7, torch.int64
    inputs = {
        "labels": torch.zeros(1, tokens, LABELS, WIDTH),
        "flags": torch.zeros(1, tokens, FLAGS, dtype=whole),
        "edges": torch.zeros(1, tokens, tokens, dtype=whole),
        "places": torch.arange(tokens)[None],
    }
    axes = {name: {1: "tokens"} for name in inputs} | {"edges": {1: "tokens", 2: "tokens"}}
    export_traced(ExportedEncoder(network), inputs, axes, folder / ENCODER_FILE)
    export_decoder(network, folder)


def export_decoder(network: ParserNetwork, folder: Path) -> None:
    tokens, beam, whole = 7, 2, torch.int64
    inputs = {
        "last": torch.zeros(beam, HIDDEN),
        "slots": torch.zeros(beam, dtype=whole),
        "statuses": torch.ones(beam, KEYWORDS + 2 * tokens, dtype=whole),
        **{name: torch.zeros(beam, HIDDEN) for name in ("state", "output")},
        "covered": torch.zeros(beam, tokens),
        **{name: torch.zeros(1, tokens, HIDDEN) for name in ("memory", "keys")},
    }
    axes = {name: {0: "beam"} for name in inputs} | {name: {1: "tokens"} for name in ("memory", "keys")}
    axes |= {"statuses": {0: "beam", 1: "actions"}, "covered": {0: "beam", 1: "tokens"}}
    export_traced(ExportedDecoder(network), inputs, axes, folder / DECODER_FILE)
