"""The memory network, and `kbqa bench babi` on small invented stories."""

import json
from random import Random

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kbqa.models.memory_network import MemoryNetwork, padded
from kbqa_api.cli import app

PEOPLE, ROOMS = ("Ada", "Ben", "Cem"), ("attic", "barn", "cellar", "den")


def stories(count, random):
    for _ in range(count):
        moves = [(random.choice(PEOPLE), random.choice(ROOMS)) for _ in range(4)]
        yield from (f"{at} {person} went to the {room}.\n" for at, (person, room) in enumerate(moves, 1))
        person = random.choice(moves)[0]
        last = max(at for at, move in enumerate(moves) if move[0] == person)
        yield f"5 Where is {person}? \t{moves[last][1]}\t{last + 1}\n"


@pytest.fixture
def folder(tmp_path):
    for part, count in (("train", 400), ("test", 100)):
        (tmp_path / f"qa1_moves_{part}.txt").write_text("".join(stories(count, Random(part))))
    return tmp_path


def babi(*arguments, status=0):
    result = CliRunner().invoke(app, ["bench", "babi", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_it_learns_who_is_where_and_shows_the_sentence(folder):
    (task,) = json.loads(babi(folder, "--json").stdout)["tasks"]
    assert (task["training_questions"], task["questions"]) == (400, 100)
    assert task["accuracy"] >= 0.95 and task["support_accuracy"] >= 0.9
    example = task["example"]
    person = example["question"].split()[-1].rstrip("?")
    assert example["support"] == f"{person} went to the {example['right_answer']}."


def test_an_untrained_network_is_reported_as_poor(folder):
    lines = babi(folder, "--effort", 0).stdout.splitlines()
    assert float(lines[1].split()[2]) < 60
    assert lines[-1].startswith("Supporting sentence: ")


def test_bad_input_is_named(folder):
    assert "en-10k" in babi(folder / "nope", status=1).stderr
    assert "no task 7. It has: 1" in babi(folder, "--task", 7, status=1).stderr
    test = folder / "qa1_moves_test.txt"
    for text, message in (
        ("1 Ada left.\nWhere?\n", "line 2"),
        ("1 Who?\tAda\t1\n", "line 1"),
        ("", "no question"),
    ):
        test.write_text(text)
        assert message in babi(folder, status=1).stderr
    test.unlink()
    assert "Cannot read" in babi(folder, status=1).stderr


SENTENCES = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=5), min_size=1, max_size=6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SENTENCES, SENTENCES)
def test_padding_for_a_longer_story_changes_nothing(story, other):
    torch.manual_seed(0)
    network, question = MemoryNetwork(10, 8, hops=2, story_length=6).eval(), torch.tensor([[1, 2]])
    alone = network(padded([story]), question).state
    together = network(padded([story, other]), question.repeat(2, 1)).state
    assert torch.allclose(alone[0], together[0], atol=1e-5)
