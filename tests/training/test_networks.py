import json
import shutil
from random import Random

import pytest
import torch

from kbqa.errors import ModelError
from kbqa.evaluation.simplequestions import Tagged
from kbqa.models import onnx_files
from kbqa.models.inputs import mark_mention
from kbqa.models.model import SHIPPED, load_model
from kbqa.models.networks import Tagger, gru_network, transformer_network
from kbqa.training.domains import held_back_domains, training_domains
from kbqa.training.fitting import Run
from kbqa.training.lessons import written_lesson
from kbqa.training.losses import Losses

CPU = torch.device("cpu")
NETWORKS = load_model().networks
LOSSES = Losses(NETWORKS.tokeniser, NETWORKS.words, {}, torch.zeros(0), CPU)
TAGGED = [Tagged("where was Ida Venn born", (10, 18)), Tagged("Salt Roads author", (0, 10))]


def test_the_shipped_model_fits_its_budget():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 45_000_000


def test_torch_rebuilds_the_networks_from_the_shipped_files():
    pieces = NETWORKS.tokeniser.pieces("where was Ida Venn born?")
    mention = pieces.covering(10, 18)
    vectors = torch.from_numpy(NETWORKS.words[pieces.ids])[None]
    roles = torch.tensor([mark_mention(pieces, mention).roles])
    tagger, gru, transformer = (
        Tagger(),
        gru_network(len(NETWORKS.known)),
        transformer_network(len(NETWORKS.known)),
    )
    for name, network in (("tagger", tagger), ("gru", gru), ("transformer", transformer)):
        onnx_files.rebuild(network.eval(), SHIPPED / f"{name}.onnx")
    with torch.inference_mode():
        meanings = [network(vectors, roles)[0][0].numpy() for network in (gru, transformer)]
        opens = tagger(vectors)[0, :, 0].numpy()
    both = NETWORKS.understand(NETWORKS.embed(pieces), mention, [0])
    assert min(meanings[0] @ both.gru.meaning, meanings[1] @ both.transformer.meaning) > 0.98
    assert opens == pytest.approx(NETWORKS.span_scores(NETWORKS.embed(pieces))[0], abs=0.3)


def test_texts_that_share_a_row_are_read_as_if_alone():
    torch.manual_seed(0)
    network = transformer_network(3).eval()
    torch.nn.init.normal_(network.encoder.positions)
    vectors, roles = torch.randn(1, 9, 384), torch.randint(3, (1, 9))
    together = network.pool(vectors, roles, torch.tensor([[2, 2, 2, 2, 1, 1, 1, 0, 0]]))
    alone = torch.cat([network.pool(vectors[:, part], roles[:, part]) for part in (slice(4, 7), slice(4))])
    assert torch.allclose(together, alone, atol=1e-4)


def fit_tagger(folder, steps, stop_at=None):
    torch.manual_seed(0)
    tagger = Tagger()

    def loss(step, random):
        if step == stop_at:
            raise KeyboardInterrupt
        return LOSSES.of_tagger(tagger, TAGGED, random)

    Run(folder, 0, CPU, checkpoint_every=10).fit("tagger", tagger, loss, steps, {"": 3e-3})
    return tagger


def test_an_interrupted_run_ends_with_the_same_weights_and_has_learned(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fit_tagger(tmp_path / "cut", 25, stop_at=14)
    # Step 3 would stop a run that began again from the start.
    resumed, whole = fit_tagger(tmp_path / "cut", 25, stop_at=3), fit_tagger(tmp_path / "whole", 25)
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))
    assert LOSSES.of_tagger(resumed, TAGGED, Random(1)) < 0.2


def test_every_written_domain_makes_lessons():
    training, held_back = training_domains(), held_back_domains()
    assert not [domain for domain in held_back if domain in training]
    for number, domain in enumerate(training + held_back):
        lesson = written_lesson(domain, 190, Random(number))
        for (text, (start, end)), paths, _ in lesson.examples:
            assert "{" not in text
            assert text[start:end].strip()
            assert set(paths) <= lesson.paths.keys()


def test_a_missing_newer_or_damaged_model_is_explained(tmp_path):
    with pytest.raises(ModelError, match="no readable model"):
        load_model(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="Upgrade kbqa"):
        load_model(tmp_path)
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    for name in ("ranker.npz", "gru.onnx"):
        (tmp_path / name).write_bytes((SHIPPED / name).read_bytes()[:500])
        with pytest.raises(ModelError, match=r"[Cc]opy or train"):
            load_model(tmp_path)
