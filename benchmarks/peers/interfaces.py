"""The five ways into kbqa. Each opens a knowledge base, and gives a function that makes one use of it."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import urlencode

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from pydantic import BaseModel

from kbqa import KnowledgeBase
from peers.servers import KBQA, serving
from peers.uses import Use

Caller = Callable[[Use], object]
"""Tells whether the result was real. An error is raised."""

_TOKEN = "benchmark"
_UNINDEXED = {"KBQA_AUTO_INDEX": "false"}
"""After each load a server would build the index and the embedding, while the next load is timed."""
# Playwright's own waiting polls, which would round the time up.
_SHOW = """address => new Promise(resolve => {
  const main = document.querySelector("main");
  const observer = new MutationObserver(() => {
    if (main.querySelector("[aria-busy]")) return;
    observer.disconnect();
    main.getBoundingClientRect();
    resolve(!main.querySelector(".failure") && !!main.querySelector(".answers li, .entities li, td"));
  });
  // Only once the last view has gone, or its result could pass for this one's.
  const watch = () => observer.observe(main, { childList: true, subtree: true, attributes: true });
  addEventListener("hashchange", watch, { once: true });
  location.hash = address;
})"""


@contextmanager
def library(folder: Path) -> Iterator[Caller]:
    def call(use: Use) -> object:
        result = use.library(kb)
        return use.is_real(result.model_dump() if isinstance(result, BaseModel) else result)

    with KnowledgeBase(folder) as kb:
        kb.warm_up()  # as the servers do
        yield call


@contextmanager
def command_line(folder: Path) -> Iterator[Caller]:
    def call(use: Use) -> object:
        output = subprocess.check_output([*KBQA, *map(str, use.command), "--kb", folder])
        return use.is_real(json.loads(output) if "--json" in use.command else output.decode())

    yield call


@contextmanager
def http(folder: Path) -> Iterator[Caller]:
    def send(path: str, body: bytes | None = None) -> Any:
        headers = {"Authorization": f"Bearer {_TOKEN}", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("POST" if body else "GET", f"/v1/{path}", body, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise RuntimeError(f"The server refused a request: {response.read().decode()}")
            return json.load(response)

    def upload(file: Path) -> Any:
        job = send(f"jobs?mode=replace&force=true&filename={file.name}", file.read_bytes())
        while (job := send(f"jobs/{job['id']}"))["status"] == "running":
            sleep(0.02)
        return job["result"]

    def call(use: Use) -> object:
        path, given = use.route
        if path == "jobs":
            return use.is_real(upload(**given))
        is_posted = path in ("ask", "query", "teach", "define")
        return use.is_real(
            send(path, json.dumps(given).encode()) if is_posted else send(f"{path}?{urlencode(given)}")
        )

    with serving(folder, KBQA_WRITE_TOKEN=_TOKEN, **_UNINDEXED) as server:
        yield call


@contextmanager
def mcp(folder: Path) -> Iterator[Caller]:
    def call(use: Use) -> object:
        result = portal.call(client.call_tool, *use.tool)
        if result.is_error:
            raise RuntimeError(f"The tool failed: {result.content}")
        return use.is_real(result.structured_content)

    server = StdioServerParameters(command=KBQA[0], args=["mcp", "--kb", str(folder)], env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield call


@contextmanager
def page(folder: Path) -> Iterator[Caller]:
    from playwright.sync_api import sync_playwright

    with serving(folder, **_UNINDEXED) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tab = browser.new_page()
        tab.goto(f"http://127.0.0.1:{server.port}/#explore")
        yield lambda use: tab.evaluate(_SHOW, f"{use.view[0]}?{urlencode(use.view[1])}")
