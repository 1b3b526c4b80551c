"""Tunes the parser's decoder to one graph. The encoder is frozen, so it reads each batch only once."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from kbqa.answering.adaptation import parser_folder
from kbqa.models.parser_runtime import DECODER_FILE
from kbqa.models.runtime import Networks
from kbqa.training.fitting import Run
from kbqa.training.parser_batches import Batch, batch_of
from kbqa.training.parser_data import examples_of
from kbqa.training.parser_examples import Example
from kbqa.training.parser_fitting import batch_loss, export_decoder, stored_parser, word_table
from kbqa.training.parser_sources import Sources

_CPU = torch.device("cpu")
_BATCH, _RATE = 16, 6e-4
_PASSES, _MIN_STEPS, _MAX_STEPS = 4, 24, 600
_MIN_EXAMPLES, _MAX_EXAMPLES = 64, 4000
_REHEARSED_GRAPHS, _REHEARSED_A_GRAPH = 4, 40
_IN_ENCODER_FILE = ("keywords", "pointed.", "decoder.begin.", "decoder.key.")

_Read = tuple[Batch, Tensor]
"""With the encoder's memory of it."""


class DecoderTuner:
    def __init__(self, networks: Networks) -> None:
        self._network = network = stored_parser(parser_folder(networks)).eval()
        self._encoder, self._table = network.encoder, word_table(networks.words, _CPU)
        network.add_module("encoder", _Remembered())
        for name, parameter in network.decoder.named_parameters():
            parameter.requires_grad_(not name.startswith(_IN_ENCODER_FILE))
        self._random = Random(0)
        self._rehearsed = self._read(_rehearsal(networks), None)

    def tuned(self, examples: Sequence[Example]) -> bytes:
        """The exported decoder. It goes on from the last call's."""
        copies = [*examples] * -(-_MIN_EXAMPLES // len(examples))
        # Near misses of the examples keep it from learning that this graph answers everything.
        own = self._read(self._random.sample(copies, min(len(copies), _MAX_EXAMPLES)), self._random)

        def loss_of(_: int, random: Random) -> Tensor:
            return self._loss(*random.choice(own)) + self._loss(*random.choice(self._rehearsed))

        with TemporaryDirectory() as folder:
            steps = min(max(_PASSES * len(own), _MIN_STEPS), _MAX_STEPS)
            run = Run(Path(folder), 0, _CPU, _MAX_STEPS, may_halve=False)
            run.fit("Tuning the parser", self._network, loss_of, steps, {"": _RATE})
            export_decoder(self._network, Path(folder))
            return Path(folder, DECODER_FILE).read_bytes()

    def _loss(self, batch: Batch, memory: Tensor) -> Tensor:
        return batch_loss(self._network, batch, (memory, batch.present))

    def _read(self, examples: list[Example], random: Random | None) -> list[_Read]:
        """In batches of like size."""
        examples = sorted(examples, key=lambda each: len(each.encoded.words))
        parts = (examples[first : first + _BATCH] for first in range(0, len(examples), _BATCH))
        batches = (batch_of(each, random, _CPU) for each in parts)
        with torch.no_grad():
            return [(each, self._encoder(*each.inputs(self._table))) for each in batches]


class _Remembered(nn.Module):
    """Stands in for the encoder."""

    def forward(self, memory: Tensor, _present: Tensor) -> Tensor:
        return memory


def _rehearsal(networks: Networks) -> list[Example]:
    """Questions on invented graphs. They keep the kinds that the user's happen to lack, and declining."""
    examples: list[Example] = []
    with TemporaryDirectory() as folder:
        sources = Sources(Path(folder), Path(folder), lambda *_: None, 0)  # these need no data and no loader
        for executor, own in islice(sources.composed(False, 0), _REHEARSED_GRAPHS):
            examples += examples_of(Random(0).sample(own, _REHEARSED_A_GRAPH), executor, networks, Counter())
    return examples
