"""Tokens, limits and overload. They must hold for a route that knows nothing of them."""

import asyncio
import json
import logging
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from starlette.exceptions import HTTPException

from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreBusy, StoreUnavailable
from kbqa_api.server import editing, gate, health
from kbqa_api.server.access import Access
from kbqa_api.server.app import create_app
from kbqa_api.server.bodies import limited_body
from kbqa_api.server.logs import JsonLines
from kbqa_api.server.runner import settings_for
from kbqa_api.server.settings import Settings

BORN = {"question": "Where was Beckham born?"}
OPEN = {"/health/live", "/health/ready"}
URL = "http://admin:hunter2@cluster.invalid:9200/films"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def app_with(demo_kb):
    @contextmanager
    def app_with(**settings):
        with KnowledgeBase(demo_kb) as kb:
            app = create_app(kb, Settings(**settings))
            with TestClient(app, raise_server_exceptions=False) as client:
                yield kb, client

    return app_with


class Stall:
    """A call that waits until the block ends."""

    def __init__(self):
        self.entered, self._released = threading.Event(), threading.Event()

    def wait(self):
        self.entered.set()
        assert self._released.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._released.set()


def test_every_route_but_the_probes_needs_a_token(app_with, problem):
    with app_with(read_token="r", write_token="w") as (_, client):
        paths = client.get("/openapi.json").json()["paths"]
        guarded = [(path, method) for path in paths.keys() - OPEN for method in paths[path]]
        for path, method in guarded:
            for headers in (
                {},
                bearer("x"),
                bearer(""),
                {"Authorization": "Basic w"},
                {"Authorization": b"\xff"},
            ):
                response = client.request(method, path, headers=headers)
                problem(response, 401)
                assert response.headers["WWW-Authenticate"] == "Bearer"
            writes = paths[path][method]["security"] == [{"token": []}]
            assert writes == path.startswith(
                ("/v1/jobs", "/v1/triples", "/v1/teach", "/v1/define", "/v1/glossary")
            )
            assert (client.request(method, path, headers=bearer("r")).status_code == 401) == writes
            assert client.request(method, path, headers=bearer("w")).status_code in (200, 400, 404, 422)
        assert {client.get(path).status_code for path in (*OPEN, "/")} == {200}


def test_a_write_token_alone_leaves_reads_open(app_with, problem):
    with app_with(write_token="w") as (_, client):
        assert client.post("/v1/ask", json=BORN).status_code == 200
        problem(client.get("/v1/jobs"), 401)
        problem(client.post("/v1/%74riples", json={}), 401)


def test_overload_is_refused_at_once_and_shows_in_readiness(app_with, problem):
    with app_with(max_requests=1) as (_, client), ThreadPoolExecutor() as pool:
        with Stall() as stall:
            client.app.get("/new")(stall.wait)
            first = pool.submit(client.get, "/new")
            assert stall.entered.wait(30)
            refused = client.post("/v1/ask", json=BORN)
            problem(refused, 429)
            assert refused.headers["Retry-After"] == "1"
            problem(client.get("/health/ready"), 503)
            assert client.get("/health/live").status_code == 200
        assert first.result().status_code == 200
        assert client.post("/v1/ask", json=BORN).status_code == 200


def test_checks_of_readiness_that_hang_leave_the_server_alive(app_with, problem, monkeypatch):
    monkeypatch.setattr(gate, "_MAX_OPEN", 1)
    with app_with() as (_, client), ThreadPoolExecutor() as pool, Stall() as stall:
        monkeypatch.setattr(health, "checked_size", lambda _: stall.wait())
        pool.submit(client.get, "/health/ready")
        assert stall.entered.wait(30)
        problem(client.get("/health/ready"), 429)
        assert client.get("/health/live").status_code == 200


def test_a_write_that_waited_too_long_is_not_made(app_with, problem, monkeypatch):
    monkeypatch.setattr(editing, "PATIENCE_SECONDS", 0)
    absent = {"triples": [{"subject": "a", "relation": "b", "object": "c"}]}
    with app_with(write_token="w") as (_, client):
        problem(client.post("/v1/triples/remove", json=absent, headers=bearer("w")), 429)


def test_the_answers_of_one_request_are_limited(app_with, problem):
    two = "Where did Harry Potter go to school?"
    with app_with(max_answers=1) as (_, client):
        assert "KBQA_MAX_ANSWERS" in problem(client.post("/v1/ask", json={"question": two}), 422)
        problem(client.post("/v1/ask/batch", json={"questions": [two, two], "limit": 1}), 422)
        for paging in ({"limit": 1}, {"offset": 1}):
            reply = client.post("/v1/ask", json={"question": two, **paging}).json()
            assert (len(reply["answers"]), reply["total"]) == (1, 2)


def test_503_while_the_store_is_gone(own_kb, tmp_path, problem):
    with KnowledgeBase(own_kb) as kb, TestClient(create_app(kb)) as client:
        assert client.post("/v1/ask", json=BORN).json()["total"] == 1
        away = own_kb.rename(tmp_path / "away")
        assert str(own_kb) not in problem(client.post("/v1/ask", json=BORN), 503)
        problem(client.get("/health"), 503)
        problem(client.get("/health/ready"), 503)
        assert client.get("/health/live").status_code == 200
        assert "kbqa_ready 0" in client.get("/metrics").text
        away.rename(own_kb)
        assert client.post("/v1/ask", json=BORN).json()["total"] == 1


def test_a_question_that_waited_too_long_is_not_asked(app_with, problem):
    with app_with(max_wait=1e-9) as (_, client):
        problem(client.post("/v1/ask", json=BORN), 429)


def test_a_route_that_hangs_gets_its_reply(app_with, problem):
    with app_with(max_wait=0.01, query_timeout=0.01) as (_, client):
        client.app.get("/new")(lambda: threading.Event().wait(1.5))
        assert "No reply was ready" in problem(client.get("/new"), 503)


def test_a_client_cannot_raise_the_time_limit(app_with, problem):
    with app_with(query_timeout=1e-9) as (kb, client):
        kb.warm_up()
        problem(client.post("/v1/ask", json={**BORN, "timeout": 60}), 422)


@pytest.mark.parametrize(
    ("error", "status"),
    [(StoreUnavailable, 503), (StoreBusy, 409), (InputError, 422), (RuntimeError, 500)],
)
def test_no_reply_holds_credentials(app_with, problem, error, status):
    def fail():
        raise error(f"No answer from {URL}")

    with app_with() as (_, client):
        client.app.get("/new")(fail)
        assert "hunter2" not in problem(client.get("/new"), status)


@pytest.mark.parametrize("shows_questions", [False, True])
def test_the_log_holds_no_credentials_and_by_default_no_input(shows_questions):
    error = KeyError(f"Beckham {URL}")
    record = logging.LogRecord("", logging.ERROR, "", 0, "Lost %s\n", (URL,), (KeyError, error, None))
    line = JsonLines(shows_questions).format(record)
    assert json.loads(line)["event"] == "Lost http://cluster.invalid:9200/films"
    assert ("hunter2" in line, "Beckham" in line) == (False, shows_questions)


def test_a_body_that_never_comes():
    receive = limited_body(asyncio.Event().wait, {}, Settings(body_timeout=0.01), is_upload=False)
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(receive())


@pytest.mark.parametrize(
    ("settings", "host", "arrived_at", "is_welcome"),
    [
        ({"allowed_hosts": "kb.example, Other.example"}, b"other.example:443", "127.0.0.1", True),
        ({"allowed_hosts": "kb.example", "host": "0.0.0.0"}, b"other.example", "192.0.2.1", False),
        ({"allowed_hosts": "kb.example", "host": "0.0.0.0"}, b"192.0.2.1:8000", "192.0.2.1", True),
        ({"host": "0.0.0.0"}, b"other.example", "127.0.0.1", True),
        ({"read_token": "r"}, b"other.example", "::1", False),
    ],
)
def test_which_hosts_are_welcome(settings, host, arrived_at, is_welcome):
    assert Access(Settings(**settings))._welcomes(host, arrived_at) == is_welcome


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "kb.example"])
def test_listening_beyond_loopback_is_a_choice(host, monkeypatch):
    monkeypatch.setenv("KBQA_WRITE_TOKEN", "w")
    monkeypatch.setenv("KBQA_READ_TOKEN", "")
    with pytest.raises(InputError, match="KBQA_READ_TOKEN"):
        settings_for(host, public=False)
    assert settings_for(host, public=True).host == host
    monkeypatch.setenv("KBQA_READ_TOKEN", "r")
    assert settings_for(host, public=False).host == host


def test_the_commands_refuse_before_they_open_anything(run, tmp_path):
    assert "--public" in run("serve", "--kb", tmp_path / "kb", "--host", "0.0.0.0", status=1).stderr
    assert "--public" in run("demo", "--host", "0.0.0.0", status=1).stderr


@pytest.mark.parametrize(
    ("name", "value"), [("KBQA_WRITE_TOKEN", "hunter2 é"), ("KBQA_MAX_BATCH", "hunter2")]
)
def test_a_bad_setting_is_named_and_not_repeated(run, demo_kb, name, value):
    message = run("serve", "--kb", demo_kb, env={name: value}, status=1).stderr
    assert (name in message, "hunter2" in message) == (True, False)


def test_a_server_that_could_take_no_upload_does_not_start(start, tmp_path):
    (tmp_path / "notes.txt").touch()
    with start(
        "serve", "--kb", tmp_path, "--port", 0, env={**os.environ, "KBQA_WRITE_TOKEN": "w"}
    ) as process:
        assert "holds other files" in process.communicate()[1]
    assert process.returncode == 1


def test_a_cluster_that_is_down_gives_503_and_its_password_stays_secret(serving, problem):
    with socket.socket() as silent:  # bound and not listening, so it refuses connections
        silent.bind(("127.0.0.1", 0))
        url = f"http://admin:hunter2@127.0.0.1:{silent.getsockname()[1]}/films"
        settings = {"write_token": "w", "log_questions": 1}
        with serving("serve", "--kb", url, settings=settings) as (process, client):
            for response in (
                client.post("/v1/ask", json=BORN),
                client.get("/health/ready"),
                client.post("/v1/jobs", content=b"a,b,c", headers=bearer("w")),
            ):
                assert "cannot be reached" in problem(response, 503)
            assert client.get("/health/live").status_code == 200
    assert '"level": "error"' in "".join(process.log)
    assert BORN["question"] in "".join(process.log)
    assert "hunter2" not in "".join(process.log)
