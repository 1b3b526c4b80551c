"""Training the next-word model, and running its export."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kbqa.errors import ModelError
from kbqa.evaluation.spider import Question
from kbqa.models.completer import DECODER, Completer, completer_of
from kbqa.models.completer_inputs import Labels, Sentence
from kbqa.models.generator_inputs import Lexicon
from kbqa.models.model import load_model
from kbqa.training.completer_fitting import add_completer, train_completer
from kbqa.training.completer_sentences import spider_sentences, written_sentences
from kbqa.training.fitting import Run


@pytest.fixture(scope="module")
def lexicon():
    networks = load_model().networks
    return Lexicon(networks.tokeniser, networks.words)


def sentence(text, **labels):
    return Sentence(Labels(**labels), text.split())


def test_the_export_prefers_what_was_taught_for_each_label(lexicon, tmp_path):
    taught = [
        sentence("who is its owner ?", relation="owner"),
        sentence("what is its price ?", relation="price"),
    ]
    swapped = [
        sentence("what is its owner ?", relation="owner"),
        sentence("who is its price ?", relation="price"),
    ]
    train_completer(
        Run(tmp_path / "checkpoints", 0, torch.device("cpu")), lexicon, [(taught, 4)], 40, tmp_path
    )
    chances = np.exp(
        Completer(tmp_path, lexicon).log_chances([*taught, *swapped, sentence("who", relation="owner")])
    )
    assert min(chances[:2]) > 0.8 and max(chances[2:4]) < 0.1 and chances[4] >= chances[0]
    (tmp_path / DECODER).write_bytes(b"cut")
    with pytest.raises(ModelError, match="train it again"):
        Completer(tmp_path, lexicon)


def test_the_stage_needs_no_data_and_goes_on_from_its_checkpoint(lexicon, tmp_path):
    run, weights = Run(tmp_path / "checkpoints", 0, torch.device("cpu")), []
    for _ in range(2):
        add_completer(tmp_path, tmp_path / "no data", lexicon, run, 0.001)
        weights.append(
            ((tmp_path / DECODER).read_bytes(), next(run.checkpoints.iterdir()).stat().st_mtime_ns)
        )
    assert weights[0] == weights[1]


def test_a_model_without_one_uses_the_shipped_one(tmp_path):
    asked = [
        sentence("how many kilns are there ?", type="kiln"),
        sentence("there are kilns many how ?", type="kiln"),
    ]
    own = completer_of.__wrapped__(SimpleNamespace(folder=tmp_path)).log_chances(asked)
    assert own.tolist() == completer_of(load_model().networks).log_chances(asked).tolist()
    assert own[0] > own[1] + 5


@pytest.mark.parametrize(
    ("query", "question", "labels", "tokens"),
    [
        ('"Ida".place_of_birth', "Ida's place of birth", ("", "place of birth"), "{} s <relation>"),
        ('count(kiln.where(city == "Oslo"))', "count Oslo kilns", ("kiln", "", "city"), "count {} <type>"),
        ("kiln.where(heat > 1200)", "kilns over 1,200", ("kiln", "heat"), "<type> over #"),
        (
            "maker.top(count(inv(kiln.maker)))",
            "maker of most kilns",
            ("kiln", "", "", "maker"),
            "<group> of most <type>",
        ),
    ],
)
def test_a_written_question_becomes_placeholders(tmp_path, query, question, labels, tokens):
    (tmp_path / "questions.txt").write_text(
        f"{query}\n  {question}\n  {question} >> and then?\nBEYOND\n  why\n"
    )
    (found,) = written_sentences([tmp_path])
    assert (found.labels, found.tokens()) == (Labels(*labels), [*tokens.split(), "?"])


def test_a_spider_question_becomes_placeholders():
    sql = 'SELECT avg(max_heat) FROM kiln WHERE city = "Oslo"'
    (found,) = spider_sentences([Question("pottery", "Mean max heat of kilns in Oslo?", sql)])
    assert (found.labels, " ".join(found.tokens())) == (
        Labels("kiln", "max heat", "city"),
        "mean <relation> of <type> in {} ?",
    )
