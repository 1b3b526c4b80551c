import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx2
import pytest
from typer.testing import CliRunner

from kbqa import KnowledgeBase
from kbqa_api.cli import app
from kbqa_api.commands.serving import DEMO_GRAPH
from kbqa_ingest import load

KBQA = [sys.executable, "-m", "kbqa_api"]


@pytest.fixture(scope="session")
def demo_kb(tmp_path_factory):
    """The demo graph, for tests that do not change it."""
    location = tmp_path_factory.mktemp("demo") / "demo.kb"
    with KnowledgeBase(location) as kb:
        load(kb, DEMO_GRAPH)
    return location


@pytest.fixture
def own_kb(demo_kb, tmp_path):
    """A copy of the demo graph to change."""
    return shutil.copytree(demo_kb, tmp_path / "own.kb")


@pytest.fixture(scope="session")
def run():
    """Run a command in this process, which spares it the start-up."""

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def start():
    """Start a command as a process of its own, and see that it ends."""

    @contextmanager
    def start(*arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*KBQA, *map(str, arguments)], encoding="utf-8", **pipes, **options) as process:
            try:
                yield process
            finally:
                process.terminate()

    return start


@pytest.fixture(scope="session")
def serving(start):
    """Start a command that serves on a free port. Gives its process and a client.

    `settings` are environment variables without their prefix. The process's `log` is whole when it ends.
    """

    @contextmanager
    def serving(*arguments, settings=None, **options):
        if settings:
            variables = {f"KBQA_{name.upper()}": str(value) for name, value in settings.items()}
            options["env"] = {**options.get("env", os.environ), **variables}
        with start(*arguments, "--port", 0, **options) as process:
            notices = ""
            while not (found := re.search(r"Serving on (\S+)", notices)):
                notices += (line := process.stderr.readline())
                assert line, notices
            # A pipe that nobody reads would fill up and stall the server. pytest shows this log on a failure.
            process.log = [notices]
            log = threading.Thread(target=lambda: process.log.extend(process.stderr))
            log.start()
            try:
                with httpx2.Client(base_url=found[1], timeout=60, trust_env=False) as client:
                    yield process, client
            finally:
                process.terminate()
                log.join()
                sys.stderr.writelines(process.log)

    return serving


@pytest.fixture(scope="session")
def problem():
    def problem(response, status):
        """The detail of a response that must be problem details."""
        assert response.status_code == status, response.text
        assert response.headers["content-type"] == "application/problem+json"
        body = response.json()
        assert (body["status"], set(body) - {"parts"}) == (status, {"type", "title", "status", "detail"})
        return body["detail"]

    return problem
