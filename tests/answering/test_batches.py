import signal
import time

import pytest

from kbqa import KnowledgeBase
from kbqa.answering.answerer import Answerer
from kbqa.errors import InputError, QuestionError
from kbqa.limits import QueryTimeout
from kbqa_ingest import load

QUESTIONS = [
    wording.format(number)
    for number in range(30)
    for wording in ("What is the price of Lamp {}?", "How many products cost more than {}?", "Who is Zed {}?")
]


def table(factor):
    return "product,price\n" + "".join(f"Lamp {number},{number * factor}\n" for number in range(30))


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.csv").write_text(table(2))
    with KnowledgeBase(tmp_path / "kb", processes=2) as kb:
        load(kb, tmp_path / "shop.csv")
        yield kb


@pytest.fixture
def answered_here(monkeypatch):
    """The questions that this process answered. It dawdles, so that an assistant gets its turn."""
    questions, replies = [], Answerer.replies

    def noting(self, part, *others, **options):
        questions.extend(part)
        time.sleep(0.02)
        return replies(self, part, *others, **options)

    monkeypatch.setattr(Answerer, "replies", noting)
    return questions


def shared_replies(kb, answered_here, **options):
    for _ in range(300):
        answered_here.clear()
        replies = kb.ask_many(QUESTIONS, **options)
        if len(answered_here) < len(QUESTIONS):
            return replies
    pytest.fail("No assistant took a share.")


def assistant_of(kb):
    return kb._crew._assistants[0]._process


def test_a_shared_batch_gives_the_replies_of_ask(shop, answered_here):
    for options in ({}, {"min_confidence": 0, "limit": 1, "offset": 1, "timeout": 60}):
        expected = [shop.ask(question, **options) for question in QUESTIONS]
        assert shared_replies(shop, answered_here, **options) == expected
    assert shop.ask(QUESTIONS[9]).answers[0].label == "6"
    process = assistant_of(shop)
    shop.close()
    assert process.poll() is not None


def test_a_dead_assistant_loses_no_question_and_is_replaced(shop, answered_here):
    expected = shared_replies(shop, answered_here)
    assistant_of(shop).kill()
    assert shop.ask_many(QUESTIONS) == expected
    assert shared_replies(shop, answered_here) == expected


def test_a_load_during_a_batch_reaches_none_of_its_replies(shop, answered_here, tmp_path, monkeypatch):
    before, answerer = shared_replies(shop, answered_here), shop.answerer

    def loading_first(graph):
        (tmp_path / "shop.csv").write_text(table(3))
        with KnowledgeBase(shop.location) as writer:
            load(writer, tmp_path / "shop.csv", replace=True)
        return answerer(graph)

    with monkeypatch.context() as patch:
        patch.setattr(shop, "answerer", loading_first)
        assert shop.ask_many(QUESTIONS) == before
    assert shared_replies(shop, answered_here)[9].answers[0].label == "9"


def test_a_small_batch_starts_no_process(shop):
    assert shop.ask_many([]) == []
    assert len(shop.ask_many(QUESTIONS[:20])) == 20
    assert assistant_of(shop) is None


def test_bad_batches_are_refused(shop):
    with pytest.raises(QueryTimeout):
        shop.ask_many(QUESTIONS, timeout=1e-9)
    with pytest.raises(QuestionError, match="a list of questions"):
        shop.ask_many("Who is Zed?")
    with pytest.raises(InputError, match="processes is 0"):
        KnowledgeBase(shop.location, processes=0)


def test_any_iterable_will_do_and_a_bad_question_is_named(shop):
    assert len(shop.ask_many(iter(QUESTIONS[:3]))) == 3
    with pytest.raises(QuestionError, match="Question 2 is empty"):
        shop.ask_many(["Who is Zed?", " "])


def test_neither_a_noisy_start_nor_a_change_of_folder_upsets_an_assistant(
    shop, answered_here, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("print('hello\\n[]', end='')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.chdir(tmp_path)
    with KnowledgeBase("kb", processes=2) as kb:
        monkeypatch.chdir("/")
        assert shared_replies(kb, answered_here) == list(map(shop.ask, QUESTIONS))


def test_a_stalled_assistant_is_not_waited_for_and_a_dropped_one_ends(shop, answered_here):
    kb = KnowledgeBase(shop.location, processes=2)
    expected, process = shared_replies(kb, answered_here), assistant_of(kb)
    process.send_signal(signal.SIGSTOP)
    assert kb.ask_many(QUESTIONS) == expected
    del kb
    assert process.poll() is not None
