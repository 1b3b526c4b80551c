"""The questions that are composed for the path decoder."""

from random import Random

import pytest

from kbqa.training.composed_questions import composed_scripts
from kbqa.training.domains import training_domains
from kbqa.training.moves import Move
from kbqa.training.phrases import plural
from kbqa.training.worlds import TangledGraph


def scripts(domain, seed):
    random = Random(seed)
    return list(composed_scripts(TangledGraph(domain, "typed", random).world, 200, random))


@pytest.fixture(scope="module")
def domains():
    return training_domains()[:4]


def test_a_seed_settles_the_questions(domains):
    first, again, other = ([each.question for each in scripts(domains[0], seed)] for seed in (0, 0, 1))
    assert first == again != other


def test_every_supported_move_is_taught_and_each_slot_holds_its_name(domains):
    composed = [script for domain in domains for script in scripts(domain, 0)]
    taught = {line.move for script in composed for line in script.lines}
    assert set(Move) - taught == {Move.UNSUPPORTED}
    for question, _, slots in composed:
        for place, thing in slots:
            if thing and place:
                assert thing.name.lower().startswith(question[place.start : place.stop].lower())


def test_a_plural_changes_the_head_noun():
    nouns = ["place of birth", "city", "boss", "wife", "person", "lyrics"]
    assert list(map(plural, nouns)) == ["places of birth", "cities", "bosses", "wives", "people", "lyrics"]
