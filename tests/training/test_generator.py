"""Training the question generator, and running its export."""

from random import Random

import pytest
import torch

from kbqa.errors import ModelError
from kbqa.evaluation.simplequestions import Tagged
from kbqa.models.generator import DECODER, Generator
from kbqa.models.generator_inputs import Lexicon, Style
from kbqa.models.inputs import PathText
from kbqa.models.model import load_model
from kbqa.training.domains import training_domains
from kbqa.training.fitting import Run
from kbqa.training.generating import train_generator
from kbqa.training.lessons import Corpus, Example
from kbqa.training.plain_questions import Side, about_clause


@pytest.fixture(scope="module")
def lexicon():
    networks = load_model().networks
    return Lexicon(networks.tokeniser, networks.words)


def test_the_export_writes_what_was_taught_and_copies_a_new_label(lexicon, tmp_path):
    labels = ("colour", "weight", "owner", "price", "author", "engine", "flavour", "height")
    texts = {label: PathText("thing", ((label, True),), "") for label in (*labels, "varnish")}
    examples = [
        Example(Tagged(f"what {label} has Zed", (len(label) + 10, len(label) + 13)), (label,))
        for label in labels
    ]
    run = Run(tmp_path / "checkpoints", 0, torch.device("cpu"))
    train_generator(run, lexicon, [Corpus(examples, texts, 0)], training_domains()[:1], 0.015, tmp_path)
    generator = Generator(tmp_path, lexicon)
    assert generator.write(texts["varnish"], Style.CROWD, 3)[0][1] == ("what", "varnish", "has", "{}")
    (tmp_path / DECODER).write_bytes(b"cut")
    with pytest.raises(ModelError, match="train it again"):
        Generator(tmp_path, lexicon)


@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("starred", ("star", "stars")),
        ("carries", ("carry", "")),
        ("city", ("", "cities")),
        ("news", ("", "")),
    ],
)
def test_a_word_is_copied_in_its_other_forms(lexicon, word, forms):
    assert lexicon.forms(word) == (word, *forms)


@pytest.mark.parametrize(
    ("phrase", "object", "label", "question"),
    [
        ("was built in {}", "year", "year built", "when was {} built"),
        ("sank|sink in {}", "country", "sank country", "in which country did {} sink"),
        ("was built by {}", "person", "built by", "who was {} built by"),
    ],
)
def test_a_phrase_becomes_a_label_and_its_question(phrase, object, label, question):
    plains = about_clause(phrase, Side("ship", ""), Side(object, ""), object, Random(0))
    assert (label, question, True) in list(plains)
