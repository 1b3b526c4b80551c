import os
import signal

import pytest

from kbqa import KnowledgeBase


@pytest.fixture(scope="module")
def kb(demo_kb):
    with KnowledgeBase(demo_kb) as kb:
        yield kb


@pytest.mark.parametrize(
    ("question", "labels"),
    [
        ("Where was Beckham born?", {"Leytonstone"}),
        ("Who created the character Harry Potter?", {"J. K. Rowling"}),
        (
            "Where did Harry Potter go to school?",
            {"Hogwarts School of Witchcraft and Wizardry", "St Grogory's Primary School"},
        ),
    ],
)
def test_example_questions(kb, question, labels):
    reply = kb.ask(question)
    assert {answer.label for answer in reply.answers} == labels
    assert all(answer.triples for answer in reply.answers)


def test_the_two_michael_jordans_are_told_apart(kb):
    reply = kb.ask("Who is Michael Jordan?")
    assert 'Several things are called "Michael Jordan"' in reply.reason
    for word in ("basketball", "machine-learning"):
        (reading,) = (each for each in reply.alternatives if word in each.about)
        assert word in kb.ask("Who is Michael Jordan?", reading=reading.id).answers[0].label


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_demo_answers_serves_and_cleans_up(serving, tmp_path, stop):
    with serving("demo", env={**os.environ, "TMPDIR": str(tmp_path)}) as (process, client):
        reply = client.post("/v1/ask", json={"question": "Who directed Alien?"}).json()
        assert reply["answers"][0]["label"] == "Ridley Scott"
        assert list(tmp_path.glob("kbqa-demo-*"))
        process.send_signal(stop)
        output = process.stdout.read()
        assert process.wait() == 0
    assert "David Beckham --place of birth--> Leytonstone" in output
    assert not list(tmp_path.glob("kbqa-demo-*"))
