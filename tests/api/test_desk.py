"""Requests that arrive together share a thread, and nothing else."""

import asyncio
import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.answering.answerer import Answerer
from kbqa.errors import QuestionError
from kbqa.reply import Reply
from kbqa.store.errors import StoreMissing
from kbqa.store.protocol import Term
from kbqa_api.server.app import create_app
from kbqa_api.server.desk import Desk
from kbqa_api.server.monitoring import Metrics
from kbqa_api.server.settings import Settings
from kbqa_ingest.statements import write_triples

BORN, SCHOOLS = "Where was Beckham born?", "Where did Harry Potter go to school?"
CHAIN = "Where was the director of Alien born?"


@pytest.fixture
def kb(own_kb):
    with KnowledgeBase(own_kb) as kb:
        yield kb


@pytest.fixture
def desk(kb):
    """Patient, since a hundred questions at once would be overload on a busy machine."""
    return Desk(kb, Settings(max_wait=30), Metrics())


def same(reply):
    return reply


def together(*requests):
    async def gather():
        return await asyncio.wait_for(asyncio.gather(*requests, return_exceptions=True), 30)

    return asyncio.run(gather())


def test_each_keeps_its_own_options(kb, desk):
    asked = [
        (SCHOOLS, {"limit": 1}),
        (CHAIN, {"limit": 5}),
        (SCHOOLS, {"limit": 5, "offset": 1}),
        (BORN, {"limit": 5, "min_confidence": 1}),
        ("and Jane Austen?", {"limit": 5, "context": kb.ask(BORN).context}),
    ] * 20
    replies = together(*(desk.ask(same, question, **options) for question, options in asked))
    assert replies == [kb.ask(question, **options) for question, options in asked]


def test_they_share_a_snapshot(kb, desk, monkeypatch):
    kb.warm_up()
    monkeypatch.setattr("kbqa_api.server.desk._PATIENCE_SECONDS", 30)
    graphs, answerer = [], kb.answerer
    monkeypatch.setattr(kb, "answerer", lambda graph: graphs.append(graph) or answerer(graph))
    together(*(desk.ask(same, BORN, 1) for _ in range(3)))
    assert len(graphs) == 1


def test_an_error_strikes_only_its_own_request(kb, desk):
    before, unknown, broken, after = together(
        desk.ask(same, CHAIN, 100),
        desk.ask(same, BORN, 100, reading="none"),
        desk.ask(lambda _: 1 / 0, BORN, 100),
        desk.ask(same, CHAIN, 100),
    )
    assert (type(unknown), type(broken)) == (QuestionError, ZeroDivisionError)
    assert before == after == kb.ask(CHAIN)


def test_all_hear_that_the_store_is_gone(desk, own_kb, tmp_path):
    own_kb.rename(tmp_path / "away")
    assert [type(each) for each in together(*(desk.ask(same, BORN, 1) for _ in range(40)))] == [
        StoreMissing
    ] * 40


def test_a_slow_one_holds_up_no_other(kb, desk):
    answered = threading.Event()

    async def other():
        reply = await desk.ask(same, CHAIN, 100)
        answered.set()
        return reply

    assert together(desk.ask(lambda _: answered.wait(20), BORN, 100), other()) == [True, kb.ask(CHAIN)]


@pytest.fixture
def started(kb, monkeypatch):
    """The questions whose work was begun. "Wait N" spends N seconds."""
    kb.warm_up()
    questions, reply = [], Answerer.reply

    def noting(self, question, graph, request):
        questions.append(question)
        if question.startswith("Wait"):
            time.sleep(float(question.split()[1]))
            return Reply.declined(question, "Waited.")
        return reply(self, question, graph, request)

    monkeypatch.setattr(Answerer, "reply", noting)
    return questions


def test_slow_ones_make_no_other_start_again(desk, started):
    replies = together(*(desk.ask(same, "Wait 0.2", 1) for _ in range(8)))
    assert [reply.reason for reply in replies] == ["Waited."] * 8
    assert len(started) == 8


def test_the_wait_for_another_thread_does_not_use_up_a_questions_time(kb, started):
    desk = Desk(kb, Settings(threads=1, query_timeout=1), Metrics())
    assert together(desk.ask(same, "Wait 1.2", 1), desk.ask(same, BORN, 1))[1] == kb.ask(BORN, limit=1)


def test_too_long_a_wait_for_another_thread_is_overload(kb, started):
    desk = Desk(kb, Settings(threads=1, max_wait=0.5), Metrics())
    _, *others = together(desk.ask(same, "Wait 0.7", 1), *(desk.ask(same, BORN, 1) for _ in range(40)))
    assert [isinstance(each, HTTPException) and each.status_code for each in others] == [429] * 40
    assert desk.pool.is_overloaded()


def test_nothing_of_an_old_graph_waits_for_the_collector(kb, desk):
    kb.warm_up()
    gc.disable()
    try:
        together(*(desk.ask(same, each, 100) for each in (BORN, CHAIN, "Who directed Qwxzvk?")))
        with kb.store.snapshot() as graph:
            schema = weakref.ref(kb.answerer(graph).paths.schema)
        write_triples(kb, [("Ada", "knows", Term("Bob"))], "add")
        kb.ask(BORN)
        assert schema() is None
    finally:
        gc.enable()


def test_work_that_cannot_be_stopped_shows_in_readiness(kb, started):
    with (
        TestClient(create_app(kb, Settings(threads=1, max_wait=0.2))) as client,
        ThreadPoolExecutor() as pool,
    ):
        stuck = pool.submit(client.post, "/v1/ask", json={"question": "Wait 1.5"})
        while not started:
            time.sleep(0.01)
        assert client.post("/v1/ask", json={"question": BORN}).status_code == 429
        assert client.get("/health/ready").status_code == 503
        stuck.result()
        assert client.get("/health/ready").status_code == 200
