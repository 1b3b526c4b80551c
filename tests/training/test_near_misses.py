"""Questions that are changed so that they ask for more than a stored text."""

from random import Random

import pytest

from kbqa.notation.reading import read_query
from kbqa.training.domains import COMMON
from kbqa.training.near_misses import near_misses
from kbqa.training.parser_data import Annotated, Annotation

GUIDES = """@prefix : <http://example.org/> .
:Ann a :Guide; :grade "Silver"; :speaks "Welsh", "Greek" .
:Bo a :Guide; :grade "Gold"; :speaks "Welsh" .
"""


@pytest.fixture(scope="module")
def executor(executor_of):
    return executor_of(GUIDES)


def changed(executor, text, notation):
    source = Annotated(executor, [Annotation(text, read_query(notation, executor))])
    return dict(near_misses(source, 8, Random(0)).annotations)


def test_a_bound_on_a_text_is_beyond_the_language(executor):
    found = changed(executor, "guides with grade Silver", 'guide.where(grade == "Silver")')
    bounded = found.keys() & {f"guides with grade {each.format('Silver')}" for each in COMMON.text_bounds}
    assert {found[each] for each in bounded} == {None}
    assert not any("only" in each for each in found)


def test_only_rules_out_the_other_values(executor):
    found = changed(executor, "which guides speak Welsh", 'guide.where(speaks == "Welsh")')
    sole = read_query('guide.where(speaks == "Welsh", count(speaks) == 1)', executor)
    assert found["which guides only speak Welsh"] == found["which guides speak Welsh alone"] == sole
