"""Files that are sent once, then previewed and loaded together; and what the server builds afterwards."""

import os
import secrets
import time

import pytest
from fastapi.testclient import TestClient

from kbqa import KnowledgeBase
from kbqa_api.server.app import create_app
from kbqa_api.server.indexing.lease import Lease
from kbqa_api.server.settings import Settings

WRITER = {"Authorization": "Bearer secret"}
STAFF = "id;name;hired;office_id\n1;Zoë Quill;01/02/2024;10\n2;Bo Marsh;03/04/2024;20\n".encode("cp1252")
OFFICES = "id,name,note\n10,Zürich,by the lake\n20,Oslo,on a fjord\n".encode()


@pytest.fixture
def client(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    settings = Settings(write_token="secret", max_staged_files=3, max_staged_bytes=1000, auto_index=True)
    with KnowledgeBase(tmp_path / "kb") as kb:
        with TestClient(create_app(kb, settings), "http://localhost", headers=WRITER) as client:
            client.kb, client.scratch = kb, scratch
            yield client
        assert list(scratch.glob("kbqa-*")) == []


def stage(client, filename, content):
    return client.post("/v1/jobs/files", params={"filename": filename}, content=content)


def eventually(look):
    for _ in range(1200):
        if found := look():
            return found
        time.sleep(0.05)
    raise TimeoutError


def finished(client, **load):
    path = f"/v1/jobs/{secrets.token_hex(8)}"
    assert client.put(path, json=load).status_code == 202
    eventually(lambda: client.get(path).json()["status"] != "running")
    job = client.get(path).json()
    assert client.put(path, json=load).json() == job
    return job


def test_files_are_previewed_and_loaded_as_one_and_can_then_be_searched(client):
    staff, offices = (
        {"id": stage(client, *each).json()["id"]} for each in (("staff.csv", STAFF), ("offices.csv", OFFICES))
    )
    refused = finished(client, files=[offices, staff])
    assert "--encoding cp1252" in refused["error"]
    assert {
        "name": "encoding",
        "value": "cp1252",
        "file": "staff.csv",
        "table": None,
        "column": None,
    } in refused["wording"]["error"]
    assert str(client.scratch) not in str(refused)

    files = [offices, staff | {"encoding": "cp1252", "date_order": "dmy"}]
    preview = finished(client, files=files, dry_run=True)["preview"]
    assert [each["rows"][0] for each in preview["first_rows"]] == [
        ["10", "Zürich", "by the lake"],
        ["1", "Zoë Quill", "2024-02-01", "10"],
    ]
    assert [link["table"] for table in preview["tables"] for link in table["links"]] == ["offices"]
    assert client.get("/v1/stats").json()["type"] == "urn:kbqa:problem:no-graph"
    assert [job["id"] for job in client.get("/v1/jobs").json()["jobs"]] == [refused["id"]]

    job = finished(client, files=files)
    assert [(table["table"], table["new"]) for table in job["result"]["tables"]] == [
        ("offices", 2),
        ("staff", 2),
    ]
    status = client.get("/v1/status", headers={"Authorization": ""}).json()
    assert (status["job"]["status"], "staff" in str(status)) == ("succeeded", False)

    def attached():
        with client.kb.store.snapshot() as graph:
            return graph.attachment("embedding.stamp")

    eventually(attached)
    assert client.get("/v1/find?description=lake").json()["matches"][0]["label"] == "Zürich"
    client.post(
        "/v1/triples",
        json={"triples": [{"subject": "Etna", "relation": "kind", "object": {"value": "volcano"}}]},
    )
    assert client.get("/v1/find?description=volcano").json()["matches"][0]["label"] == "Etna"
    assert client.get("/v1/similar?entity=Etna").status_code == 200


def test_a_job_can_be_cancelled_before_its_request_arrives(client, problem):
    path, load = f"/v1/jobs/{'0' * 16}", {"files": [{"id": stage(client, "a.csv", OFFICES).json()["id"]}]}
    problem(client.delete(path), 404)
    assert client.delete(path, params={"early": True}).json()["status"] == "cancelled"
    assert client.put(path, json=load).json()["status"] == "cancelled"
    assert client.get("/v1/stats").status_code == 503


def test_staged_files_have_limits_of_size_number_and_age(client, problem):
    assert "1,000 bytes" in problem(stage(client, "a.csv", bytes(1001)), 413)
    ids = [stage(client, "a.csv", OFFICES).json()["id"] for _ in range(3)]
    assert "3 files" in problem(stage(client, "a.csv", OFFICES), 413)
    path = f"/v1/jobs/{'1' * 16}"
    assert "Rename one" in problem(client.put(path, json={"files": [{"id": id} for id in ids]}), 422)
    assert client.delete(f"/v1/jobs/files/{ids[0]}").status_code == 204
    for entry in (*client.scratch.glob(f"*{ids[1]}"), *client.scratch.glob(f"*{ids[1]}/*")):
        os.utime(entry, (0, 0))
    for id in ids[:2]:
        problem(client.put(path, json={"files": [{"id": id}]}), 410)
    assert len(list(client.scratch.glob("kbqa-*"))) == 1


def test_staging_refuses_bad_names_and_readers(client, problem):
    for name in ("../a.csv", "..", "postgresql://127.0.0.1/shop"):
        problem(stage(client, name, OFFICES), 422)
    problem(stage(client, "a.csv", b""), 422)
    problem(client.put(f"/v1/jobs/{'2' * 16}", json={"files": [{"id": "../kb"}]}), 422)
    problem(client.post("/v1/jobs/files?filename=a", content=b"a", headers={"Authorization": ""}), 401)


def test_the_description_of_the_routes_has_no_reference_that_leads_nowhere(client):
    assert '"#/$defs/' not in client.get("/openapi.json").text


def test_one_worker_builds_at_a_time(new_location, monkeypatch):
    with KnowledgeBase(new_location()) as kb:
        one, other = Lease(kb.store), Lease(kb.store)
        assert (one.take(), other.take()) == (True, False)
        one.release()
        assert other.take()
        later = time.time() + 60
        monkeypatch.setattr("kbqa_api.server.indexing.lease.time", type("Clock", (), {"time": lambda: later}))
        assert one.take()
