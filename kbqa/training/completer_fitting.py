"""Trains the next-word model that ranks completions, and exports it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from kbqa.evaluation.spider import Spider
from kbqa.models import onnx_files
from kbqa.models.completer import DECODER, ENCODER, MANIFEST, CompleterManifest
from kbqa.models.completer_inputs import OTHER, PLACEHOLDERS, Sentence, label_vectors, token_rows
from kbqa.models.completer_network import CompleterNetwork
from kbqa.models.generator_inputs import END, Lexicon
from kbqa.models.networks import WORD_WIDTH
from kbqa.training import annotated
from kbqa.training.completer_sentences import one_fact_sentences, spider_sentences, written_sentences
from kbqa.training.domains import training_domains
from kbqa.training.fitting import Run
from kbqa.training.parser_sources import scaled

_STEPS, _RATE, _VOCABULARY = 2500, 6e-3, 400
_WRITTEN_A_BATCH, _ONE_FACT_A_BATCH, _SPIDER_A_BATCH = 84, 24, 20

Pool = tuple[Sequence[Sentence], int]
"""Sentences, and how many of them a batch holds."""


def add_completer(folder: Path, data: Path, lexicon: Lexicon, run: Run, effort: float) -> None:
    """`data` may hold Spider."""
    folders, domains = annotated.domains(), training_domains()
    spider = Spider(data / "spider", folder).questions("train") if (data / "spider").is_dir() else []
    pools = [
        ([*written_sentences(folders[: scaled(len(folders), effort)])], _WRITTEN_A_BATCH),
        ([*one_fact_sentences(domains[: scaled(len(domains), effort)], Random(run.seed))], _ONE_FACT_A_BATCH),
        ([*spider_sentences(spider[: scaled(len(spider), effort)])], _SPIDER_A_BATCH),
    ]
    train_completer(run, lexicon, pools, scaled(_STEPS, effort), folder)


def train_completer(run: Run, lexicon: Lexicon, pools: Sequence[Pool], steps: int, out: Path) -> None:
    """Writes the model's three files into `out`."""
    examples = [([(each.labels, each.tokens()) for each in pool], share) for pool, share in pools if pool]
    counts = Counter(token for pool, _ in examples for _, tokens in pool for token in tokens)
    vocabulary = [*dict.fromkeys([OTHER, END, *(token for token, _ in counts.most_common(_VOCABULARY))])]
    rows = {token: row for row, token in enumerate(vocabulary)}
    vectors_of = cache(partial(label_vectors, lexicon=lexicon))
    torch.manual_seed(run.seed)
    network = CompleterNetwork(len(vocabulary))

    def loss_of(_: int, random: Random) -> Tensor:
        batch = [each for pool, share in examples for each in random.choices(pool, k=share)]
        vectors = np.stack([vectors_of(labels) for labels, _ in batch])
        tokens = token_rows([tokens for _, tokens in batch], rows)
        loss: Tensor = network(*(torch.from_numpy(each).to(run.device) for each in (vectors, tokens)))
        return loss

    run.fit("completer", network, loss_of, steps, {"": _RATE})
    _export(network, out)
    manifest = CompleterManifest(vocabulary=vocabulary, state_width=network.state_width)
    (out / MANIFEST).write_text(manifest.model_dump_json())


def _export(network: CompleterNetwork, out: Path) -> None:
    vectors = torch.zeros(2, len(PLACEHOLDERS), WORD_WIDTH)
    step = {
        "previous": torch.zeros(2, dtype=torch.int64),
        "state": torch.zeros(2, network.state_width),
        "memory": network.encoder(vectors).detach(),
    }
    for part, inputs, name in (
        (network.encoder, {"vectors": vectors}, ENCODER),
        (network.decoder, step, DECODER),
    ):
        onnx_files.export_traced(part, inputs, {each: {0: "texts"} for each in inputs}, out / name)
