"""Trains the question generator, from a fact to a question about it, and exports it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kbqa.english import EMPTY_WORDS
from kbqa.models import onnx_files
from kbqa.models.generator import DECODER, ENCODER, MANIFEST, GeneratorManifest
from kbqa.models.generator_inputs import COPY_FORMS, END, Lexicon, Style, source_of
from kbqa.models.generator_network import CARRIED, GeneratorNetwork
from kbqa.models.inputs import PathText
from kbqa.models.networks import WORD_WIDTH
from kbqa.training.domains import Domain
from kbqa.training.fitting import Run
from kbqa.training.generator_lessons import Pair, crowd_pairs, written_pairs
from kbqa.training.lessons import Corpus

_STEPS, _RATE, _VOCABULARY = 3600, 3e-3, 1500
_BATCH = {Style.PLAIN: 30, Style.FREE: 12, Style.CROWD: 22}
_MAX_PER_RELATION = 300
_STEPS_PER_SPELLING = 200
"""The written facts are spelled anew this often, with other labels, types and examples."""


def train_generator(
    run: Run, lexicon: Lexicon, corpora: Sequence[Corpus], domains: Sequence[Domain], effort: float, out: Path
) -> None:
    """Writes the generator's three files into `out`."""
    crowd = _capped([pair for corpus in corpora for pair in crowd_pairs(corpus)])

    @lru_cache(maxsize=1)
    def pools(spelling: int) -> dict[Style, list[Pair]]:
        pairs = crowd + written_pairs(domains, Random(f"{run.seed} {spelling}"))
        return {style: [pair for pair in pairs if pair.style == style] for style in Style}

    vocabulary = _vocabulary([pair for pool in pools(0).values() for pair in pool])
    rows = {word: row for row, word in enumerate(vocabulary)}
    torch.manual_seed(run.seed)
    network = GeneratorNetwork(len(vocabulary))

    def loss_of(step: int, random: Random) -> Tensor:
        drawn = pools(step // _STEPS_PER_SPELLING).items()
        batch = [pair for style, pool in drawn if pool for pair in random.choices(pool, k=_BATCH[style])]
        return _loss(network, batch, lexicon, rows, run.device)

    run.fit("generator", network, loss_of, max(round(_STEPS * effort), 2), {"": _RATE})
    _export(network, out)
    (out / MANIFEST).write_text(GeneratorManifest(vocabulary=vocabulary, carried=CARRIED).model_dump_json())


def _capped(pairs: Sequence[Pair]) -> list[Pair]:
    """A few relations have thousands of questions, which would drown the others."""
    by_fact = defaultdict[PathText, list[Pair]](list)
    for pair in pairs:
        by_fact[pair.fact].append(pair)
    return [pair for its_pairs in by_fact.values() for pair in its_pairs[:_MAX_PER_RELATION]]


def _vocabulary(pairs: Sequence[Pair]) -> list[str]:
    counts = Counter(word for pair in pairs for word in (*pair.words, END))
    return [word for word, _ in counts.most_common(_VOCABULARY)]


def _loss(
    network: GeneratorNetwork,
    batch: Sequence[Pair],
    lexicon: Lexicon,
    rows: dict[str, int],
    device: torch.device,
) -> Tensor:
    def padded(arrays: Sequence[object]) -> Tensor:
        return pad_sequence([torch.as_tensor(array) for array in arrays], batch_first=True).to(device)

    sources = [source_of(pair.fact, pair.style) for pair in batch]
    present = padded([np.ones(len(source.words), np.float32) for source in sources])
    memory = network.encoder(
        padded([lexicon.vectors(source.words) for source in sources]), padded([s.roles() for s in sources])
    )
    previous = padded([lexicon.vectors([END, *pair.words]) for pair in batch])
    chances = network.decoder.taught(previous, memory, present)
    right = np.zeros(chances.shape, np.bool_)
    for marks, pair, source in zip(right, batch, sources, strict=True):
        _mark_actions(marks, pair, lexicon.copies(source), rows)
    wanted = torch.from_numpy(right).to(device)
    taught = torch.from_numpy(right.any(axis=2)).to(device)
    return -((chances * wanted).sum(2) + 1e-9).log()[taught].mean()


def _mark_actions(marks: NDArray[np.bool_], pair: Pair, copies: list[str], rows: dict[str, int]) -> None:
    """A word of the fact must be copied, since only copying carries over to unseen relations."""
    places, width = len(copies) // COPY_FORMS, (marks.shape[1] - len(rows)) // COPY_FORMS
    for step, word in enumerate([*pair.words, END]):
        found = [divmod(at, places) for at, copy in enumerate(copies) if copy == word]
        for form, place in found:
            marks[step, len(rows) + form * width + place] = True
        if word in rows and (not found or word in EMPTY_WORDS):
            marks[step, rows[word]] = True


def _export(network: GeneratorNetwork, out: Path) -> None:
    onnx_files.export(network.encoder, out / ENCODER)
    places = 5
    step = {
        "previous": torch.zeros(2, WORD_WIDTH),
        "carried": torch.zeros(2, CARRIED + places),
        "memory": torch.zeros(1, places, network.encoder.encoder.width),
    }
    axes = {"previous": {0: "beam"}, "carried": {0: "beam", 1: "numbers"}, "memory": {1: "places"}}
    onnx_files.export_traced(network.decoder, step, axes, out / DECODER)
