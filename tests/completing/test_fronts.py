"""The route, the command and the prompt."""

import json
import os
import pty
import subprocess
import sys

from fastapi import FastAPI
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from kbqa.completing import complete
from kbqa_api.cli import app
from kbqa_api.server.suggesting import routes


def test_the_route(own_potters):
    server = FastAPI()
    server.include_router(routes(own_potters))
    with TestClient(server) as client:
        reply = client.get("/v1/completions", params={"q": "Lun", "limit": 3})
        assert reply.json() == complete(own_potters, "Lun", 3).model_dump()
        assert reply.json()["completions"][0] == {"text": "Zoë Lund", "kind": "name", "about": "potter"}
        assert client.get("/v1/completions", params={"q": "x" * 501}).status_code == 422


def test_the_command(own_potters):
    def run(*arguments):
        return CliRunner().invoke(app, ["complete", "--kb", own_potters.location, *arguments])

    assert run("Lun", "--limit", "1").stdout == "Zoë Lund  (potter)\n"
    assert json.loads(run("How", "--json").stdout) == complete(own_potters, "How").model_dump()
    nothing = run("Xqzzy")
    assert (nothing.exit_code, nothing.stdout) == (0, "") and "Nothing in the graph" in nothing.stderr


def test_tab_completes_at_the_prompt_without_torch(own_potters):
    code = """if True:
        import sys, kbqa
        from kbqa_api.question_lines import typed_lines
        print(next(typed_lines(kbqa.KnowledgeBase(sys.argv[1]))), "torch" in sys.modules, file=sys.stderr)
    """
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", code, own_potters.location]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True) as process:
        os.close(theirs)
        while b">" not in os.read(ours, 1000):
            pass
        os.write(ours, b"What is the salary of Mar\t\r")
        assert process.communicate(timeout=60)[1].endswith("What is the salary of Mara Quill? False\n")
    os.close(ours)
