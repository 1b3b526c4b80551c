"""Questions on the demo graph that are one step from an answerable one. They are model-written."""

from importlib.resources import files

import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("demo")) as kb:
        load(kb, str(files("kbqa_api") / "demo.ttl"))
        yield kb


@pytest.mark.parametrize(
    ("question", "allowed"),
    [
        ("Where was Alan Turing's mother born?", [[]]),
        ("Did Spielberg direct Alien?", [[]]),
        ("How many dentists were born in London?", [[]]),
        ("Is France the capital of Paris?", [[], ["no"]]),
        ("Is Paris the capital of France?", [[], ["yes"]]),
        ("Was Curie born in Warsaw?", [[], ["yes"]]),
    ],
)
def test_it_is_right_or_declined(demo, question, allowed):
    reply = demo.ask(question)
    assert [answer.label for answer in reply.answers] in allowed, reply.text


def test_a_decline_names_the_word_and_what_comes_nearest_in_meaning(demo):
    reason = demo.ask("Where was Alan Turing's mother born?").reason
    assert '"mother"' in reason
    assert "parent" in reason


@pytest.mark.parametrize(
    "declined",
    [
        "What is Marie Curie's shoe size?",
        "What other hobbies did Marie Curie have?",
        "what did marie curie eat for her breakfast",
        "How is Marie Curie related to Alien?",
        "Marie Curie " + "very " * 90,
    ],
)
def test_a_declined_question_that_names_someone_changes_the_topic(demo, declined):
    reply = demo.ask(declined, context=demo.ask("Who directed Alien?").context, min_confidence=0.99)
    assert [each.label for each in demo.ask("Where was she born?", context=reply.context).answers] == [
        "Warsaw"
    ]
