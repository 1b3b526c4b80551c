"""The command line and the server give what the library gives."""

import subprocess
import sys

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from kbqa import exploring
from kbqa_api.cli import app
from kbqa_api.server.app import create_app

CALLS = [
    ("find", {"description": "scary movie about space"}, "Alien"),
    ("similar", {"entity": "Alien"}, "Blade Runner"),
    ("analogy", {"a": "Paris", "b": "France", "c": "Poland"}, "Paris is to France as Warsaw is to Poland."),
    ("analogy", {"a": "Alien", "b": "Warsaw", "c": "Paris"}, "not facts"),
    ("connections", {"start": "Alien", "end": "Blade Runner"}, "Alien --director--> Ridley Scott"),
    ("describe", {"entity": "Alien"}, "the director is Ridley Scott"),
]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(("name", "arguments", "shown"), CALLS)
def test_all_three_agree(demo, demo_location, name, arguments, shown):
    expected = getattr(exploring, name)(demo, **arguments)
    command = [name, *arguments.values(), "--kb", demo_location]
    assert shown in run(*command).stdout
    assert expected.model_validate_json(run(*command, "--json").stdout) == expected
    response = TestClient(create_app(demo), "http://localhost").get(f"/v1/{name}", params=arguments)
    assert response.json() == expected.model_dump()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("similar", {"entity": "Turing"}),
        ("analogy", {"a": "Paris", "b": "France", "c": "Turing"}),
        ("connections", {"start": "London", "end": "Turing"}),
        ("describe", {"entity": "Turing"}),
    ],
)
def test_part_of_a_name_is_never_taken_in_silence(demo, demo_location, name, arguments):
    told = 'Nothing is called just "Turing", so it was taken for "Alan Turing".'
    assert run(name, *arguments.values(), "--kb", demo_location).stderr == f"{told}\n"
    found = TestClient(create_app(demo), "http://localhost").get(f"/v1/{name}", params=arguments).json()
    assert [found[each]["notice"] for each in arguments] == [None] * (len(arguments) - 1) + [told]


def test_the_commands_build_what_the_server_then_uses(kb_of, tmp_path):
    kb = kb_of(":Ann :knows :Bo .")
    client = TestClient(create_app(kb), "http://localhost")
    for command, url in (("index", "/v1/find?description=Ann"), ("embed", "/v1/similar?entity=Ann")):
        refused = client.get(url)
        assert (refused.status_code, f"kbqa {command}" in refused.json()["detail"]) == (422, True)
        assert "Built for 2 entities" in run(command, "--kb", tmp_path / "kb").stdout
        assert client.get(url).json()["matches"]
    assert client.get("/v1/describe?entity=Zzyzx").status_code == 404
    assert "Give 1 to" in run("embed", "--kb", tmp_path / "kb", "--epochs", 0).stderr


def test_exploring_imports_nothing_heavy_until_it_is_needed():
    code = (
        "import sys, kbqa.exploring; print({'torch', 'faiss', 'networkx', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_id_may_be_longer_than_a_name(kb_of):
    id = "http://example.org/" + "x" * 300
    with TestClient(
        create_app(kb_of(f'<{id}> rdfs:label "Velm" ; :near :Oslo .')), "http://localhost"
    ) as client:
        assert client.get("/v1/describe", params={"entity": id}).json()["entity"]["label"] == "Velm"
        assert client.get("/v1/entities", params={"q": id}).json()["entities"][0]["match"] == "id"
        assert "1 to 200" in client.get("/v1/entities", params={"q": id + "y"}).json()["detail"]
