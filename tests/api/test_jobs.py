"""Writing over HTTP, against real servers."""

import gzip
import io
import json
import os
import re
import signal
import socket
import time
import zipfile
from contextlib import contextmanager

import httpx2
import pytest
from fastapi.testclient import TestClient

from kbqa import KnowledgeBase
from kbqa_api.commands.serving import DEMO_GRAPH
from kbqa_api.server.app import create_app
from kbqa_api.server.jobs.records import JobRecords
from kbqa_api.server.settings import Settings

TOKEN = "a-write-token"
WRITER = {"Authorization": f"Bearer {TOKEN}"}
BORN = {"question": "Where was Beckham born?"}
DEMO = DEMO_GRAPH.read_bytes()
MAX_UPLOAD = 9_000_000


@pytest.fixture(scope="module")
def writing(serving):
    def writing(kb, scratch, *arguments):
        settings = {"write_token": TOKEN, "max_upload_bytes": MAX_UPLOAD, "max_triples": 5}
        env = {**os.environ, "TMPDIR": str(scratch)}
        return serving("serve", "--kb", kb, *arguments, settings=settings, env=env)

    return writing


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def client(writing, scratch, tmp_path_factory):
    """Two workers that start with no graph. Each request takes a new connection, so both get some."""
    with writing(tmp_path_factory.mktemp("jobs") / "new.kb", scratch, "--workers", 2) as (process, client):
        client.headers.update({**WRITER, "Connection": "close"})
        assert (client.get("/health/live").status_code, client.get("/health/ready").status_code) == (200, 503)
        assert client.get("/v1/jobs").json() == {"jobs": []}
        assert finished(client, upload(client, DEMO, "demo.ttl"))["status"] == "succeeded"
        yield client
    log = [json.loads(line) for line in process.log[2:]]
    assert {"request", "job"} <= {line["event"] for line in log}
    assert not re.search(f"Beckham|{TOKEN}|traceback", str(log))
    assert (process.returncode, list(scratch.glob("kbqa-*"))) == (0, [])


@pytest.fixture(scope="module")
def long_load():
    """Turtle, since it is slow to read. No test lets it finish."""
    lines = (f"<s{n}> <p> <a>, <b>, <c>, <d>, <e>, <f>, <g>, <h>, <i>, <j> .\n" for n in range(500_000))
    return gzip.compress("".join(lines).encode(), 1)


def upload(client, content, filename, **options):
    response = client.post("/v1/jobs", params={"filename": filename, **options}, content=content)
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def state_when(client, job, holds):
    for _ in range(1200):
        if holds(state := client.get(job).json()):
            return state
        time.sleep(0.05)
    raise AssertionError(state)


def finished(client, job):
    return state_when(client, job, lambda state: state["status"] != "running")


def under_way(client, content, mode):
    job = upload(client, content, "long.ttl.gz", mode=mode)
    progress = state_when(client, job, lambda state: state["progress"]["triples"])["progress"]
    assert (progress["stage"], 0 < progress["bytes_read"] < progress["bytes_total"]) == ("reading", True)
    return job


def labels(client, question):
    return [each["label"] for each in client.post("/v1/ask", json={"question": question}).json()["answers"]]


def triples(client):
    return client.get("/v1/stats").json()["triples"]


def test_add_with_rejected_lines_then_replace(client, scratch):
    before = triples(client)
    good = [f"<http://e/Ship_{n}> <http://e/captain> <http://e/Ada_Quill> .\n" for n in range(200)]
    chunks = (line.encode() for line in [*good, *["<b>not a triple\n"] * 101])
    job = finished(client, upload(client, chunks, "ships é.nt"))
    assert (job["status"], job["result"]["added"], triples(client)) == ("succeeded", 200, before + 200)
    assert (job["rejected"], len(job["rejected_lines"]), job["progress"]["stage"]) == (101, 100, "done")
    first = job["rejected_lines"][0]
    assert (first["file"], first["line"], first["text"]) == ("ships é.nt", 201, "<b>not a triple")
    assert labels(client, "Who is the captain of Ship 7?") == ["Ada Quill"]
    replaced = finished(client, upload(client, gzip.compress(DEMO), "demo.ttl.gz", mode="replace"))
    assert replaced["result"]["total"] == triples(client) == 599
    assert client.get("/v1/jobs").json()["jobs"][:2] == [replaced, job]


@pytest.mark.parametrize(
    ("content", "options", "error"),
    [
        (b"<a:a> <a:b> <a:c> .\nbad\n", {"strict": True}, "bad.nt, line 2"),
        (gzip.compress(DEMO)[:-100], {"mode": "replace"}, "bad.nt is cut off"),
    ],
    ids=["strict", "cut off"],
)
def test_a_failed_job_changes_nothing(client, problem, content, options, error):
    before, job = triples(client), upload(client, content, "bad.nt", **options)
    state = finished(client, job)
    assert (state["status"], state["error"][: len(error)], triples(client)) == ("failed", error, before)
    problem(client.delete(job), 409)


def test_questions_go_on_during_a_job_until_it_is_cancelled(client, problem, long_load):
    before, job = triples(client), under_way(client, long_load, "replace")
    assert labels(client, BORN["question"]) == ["Leytonstone"]
    assert job.rpartition("/")[2] in problem(client.post("/v1/jobs", content=DEMO), 409)
    problem(
        client.post("/v1/triples", json={"triples": [{"subject": "a", "relation": "b", "object": "c"}]}), 409
    )
    assert client.delete(job).status_code == 200
    assert (finished(client, job)["status"], triples(client)) == ("cancelled", before)
    assert client.delete(job).json()["status"] == "cancelled"


@pytest.mark.parametrize(
    "options",
    [
        {"filename": "/data/films.ttl"},
        {"filename": "../films.ttl"},
        {"filename": ".."},
        {"filename": "http://127.0.0.1/films.ttl"},
        {"filename": "é" * 200},
        {"rejects": "out.tsv"},
        {"mode": "remove"},
        {"format": "pdf"},
        {"encoding": "\0"},
    ],
    ids=lambda options: str(options)[:30],
)
def test_bad_options_and_paths(client, problem, options):
    problem(client.post("/v1/jobs", params=options, content=DEMO), 422)


def test_bad_uploads(client, problem):
    assert "empty" in problem(client.post("/v1/jobs"), 422)
    assert "--data-binary" in problem(client.post("/v1/jobs", files={"file": DEMO}), 415)
    problem(client.get("/v1/jobs/unknown"), 404)
    with httpx2.Client(base_url=client.base_url, headers=WRITER, trust_env=False, timeout=60) as lasting:
        for content in (b" " * (MAX_UPLOAD + 1), iter([b" " * MAX_UPLOAD, b" "])):
            assert "KBQA_MAX_UPLOAD_BYTES" in problem(lasting.post("/v1/jobs", content=content), 413)


def test_an_upload_that_unpacks_too_far(client, problem):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", bytes(101_000_000))
    response = client.post("/v1/jobs?filename=book.xlsx", content=archive.getvalue())
    if response.status_code == 202:  # on a very busy machine the check outlasts the request
        assert "unpacks to more" in finished(client, response.headers["Location"])["error"]
    else:
        assert "unpacks to more" in problem(response, 413)


def test_an_upload_that_is_broken_off_starts_no_job(client, scratch):
    before = client.get("/v1/jobs").json()
    head = f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 99"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(f"{head}\r\n\r\n<a:a> <a:b> <a:c> .\n".encode())
        state_when(client, "/v1/jobs", lambda _: list(scratch.glob("kbqa-job-*/upload/upload")))
    assert state_when(client, "/v1/jobs", lambda _: not list(scratch.glob("kbqa-job-*"))) == before


def test_add_triples_then_remove_those_of_a_reply(client):
    before, id = triples(client), "http://example.org/Quillfish"
    added = [
        {"subject": id, "relation": "colour", "object": {"value": "teal", "language": "EN"}},
        {"subject": id, "relation": "habitat", "object": "http://example.org/Leytonstone"},
    ]
    assert client.post("/v1/triples", json={"triples": added}).json()["changed"] == 2
    assert client.post("/v1/triples", json={"triples": added}).json()["changed"] == 0
    assert labels(client, "What is the colour of Quillfish?") == ["teal"]
    stored = client.get("/v1/entity", params={"id": id}).json()["triples"]
    removed = client.post("/v1/triples/remove", json={"triples": stored}).json()
    assert removed == {"triples": 2, "changed": 2, "total": before}


def test_any_id_that_a_file_brings_can_be_removed(client):
    before, ids = triples(client), ["x" * 5000, "two\nlines"]
    content = "subject,relation,object\n" + "".join(f'Velm,near,"{id}"\n' for id in ids)
    assert finished(client, upload(client, content.encode(), "odd.csv"))["result"]["added"] == 2
    stored = [{"subject": "Velm", "relation": "near", "object": id} for id in ids]
    removed = client.post("/v1/triples/remove", json={"triples": stored}).json()
    assert removed == {"triples": 2, "changed": 2, "total": before}


@pytest.mark.parametrize(
    "change",
    [
        {"subject": ""},
        {"subject": "a "},
        {"object": "two\nlines"},
        {"object": {"value": "b", "datatype": " t"}},
        {"subject": {"value": "x"}},
        {"object": 7},
        {"object": {}},
        {"object": {"id": "a", "value": "b"}},
        {"object": {"value": "b", "language": "no tag"}},
    ],
    ids=str,
)
def test_one_bad_triple_refuses_all(client, problem, change):
    before, good = triples(client), {"subject": "a", "relation": "b", "object": "c"}
    problem(client.post("/v1/triples", json={"triples": [good, {**good, **change}]}), 422)
    problem(client.post("/v1/triples", json={"triples": [good] * 6}), 422)
    assert triples(client) == before


def test_metrics_sum_over_the_workers(client):
    def answered():
        return float(
            re.search(r'kbqa_questions_total{outcome="answered"} (\S+)', client.get("/metrics").text)[1]
        )

    before = answered()
    for _ in range(20):
        client.get("/v1/ask", params=BORN)
    client.get("/Beckham")
    assert {answered() for _ in range(6)} == {before + 20}
    metrics = client.get("/metrics").text
    assert 'kbqa_requests_total{method="GET",route="/v1/ask",status="200"} 20.0' in metrics
    assert f"kbqa_triples {triples(client)}" in metrics
    assert "Beckham" not in metrics


@pytest.mark.parametrize(("stop", "mode"), [(signal.SIGTERM, "add"), (signal.SIGKILL, "replace")])
def test_a_job_cut_off_by_a_restart(writing, own_kb, tmp_path, long_load, stop, mode):
    with KnowledgeBase(own_kb) as kb:
        before = sorted(kb.export())
        with writing(own_kb, tmp_path) as (process, client):
            client.headers.update(WRITER)
            under_way(client, long_load, mode)
            process.send_signal(stop)
        (job,) = JobRecords(kb).all()  # the log has ended, so the job's process has too
        assert (job.status, "graph is as it was" in job.error) == ("failed", True)
        assert sorted(kb.export()) == before
    assert not list(tmp_path.glob("kbqa-job-*"))


def test_replicas_of_a_cluster_share_jobs_and_the_graph(new_cluster_location, problem, long_load):
    location = new_cluster_location()
    with replica(location) as one, replica(location) as other:
        problem(other.get("/health/ready"), 503)
        assert finished(other, upload(one, DEMO, "demo.ttl"))["result"]["total"] == triples(other) == 599

        job = under_way(one, long_load, "replace")
        problem(other.post("/v1/jobs", content=DEMO), 409)
        assert labels(other, BORN["question"]) == ["Leytonstone"]
        assert other.delete(job).status_code == 200
        assert (finished(one, job)["status"], triples(one)) == ("cancelled", 599)

        other.post("/v1/triples", json={"triples": [{"subject": "Ash", "relation": "b", "object": "c"}]})
        assert one.get("/v1/entity", params={"id": "Ash"}).json()["total"] == 1

        for index in httpx2.get(f"{location}.graph-*/_alias", trust_env=False).json():
            httpx2.delete(f"{location.rpartition('/')[0]}/{index}", trust_env=False).raise_for_status()
        for path in ("/health/ready", "/v1/entities?q=Ridley", "/v1/ask?question=Who directed Alien?"):
            problem(one.get(path), 503)


@contextmanager
def replica(location):
    with (
        KnowledgeBase(location) as kb,
        TestClient(create_app(kb, Settings(write_token=TOKEN)), headers=WRITER) as client,
    ):
        yield client
