"""Start a server, and load it from keep-alive clients that do as little as they can."""

import asyncio
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import perf_counter, process_time, sleep
from typing import NamedTuple

import psutil

from kbqa.evaluation.questions import GoldQuestion
from kbqa.reply import Reply

KBQA = (str(Path(sys.executable).with_name("kbqa")),)
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class Server(NamedTuple):
    pid: int
    port: int


class Load(NamedTuple):
    seconds: float
    client_cpu_seconds: float
    bodies: list[bytes]
    """In the order of the requests."""

    def replies(self) -> list[Reply]:
        bodies = map(json.loads, self.bodies)
        return [Reply.model_validate(reply) for body in bodies for reply in body.get("replies", [body])]


@contextmanager
def serving(kb_folder: Path, program: Sequence[str] = KBQA, **settings: str) -> Iterator[Server]:
    command = [*program, "serve", "--kb", str(kb_folder), "--port", "0"]
    # A file, since a pipe that nobody reads would fill up with the log.
    with (
        NamedTemporaryFile() as log,
        subprocess.Popen(command, stderr=log, env=os.environ | settings) as process,
    ):
        try:
            while not (found := re.search(r"127\.0\.0\.1:(\d+) ", said := Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(f"The server did not start: {said}")
                sleep(0.02)
            wait_until_idle(process.pid)
            yield Server(process.pid, int(found[1]))
        finally:
            process.terminate()


def wait_until_idle(pid: int | None = None) -> None:
    """Until a process and its children have started. By default, this process."""
    root = psutil.Process(pid)

    def busy_seconds() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (root, *root.children(recursive=True)))

    before = -1.0
    while (now := busy_seconds()) > before + 0.03:
        before = now
        sleep(0.3)


def ask_each(server: Server, questions: Sequence[GoldQuestion], clients: int) -> Load:
    return post(server, "/v1/ask", [{"question": gold.question} for gold in questions], clients)


def post(server: Server, path: str, bodies: Sequence[object], clients: int) -> Load:
    """Raises unless every status is 200, since a refusal is quick and would pass for speed."""
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nContent-Type: application/json\r\n"
    requests = [
        f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode() for text in map(json.dumps, bodies)
    ]
    return asyncio.run(_send_all(server.port, requests, clients))


async def _send_all(port: int, requests: Sequence[bytes], clients: int) -> Load:
    waiting, bodies = enumerate(requests), [b""] * len(requests)

    async def client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for place, request in waiting:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            bodies[place] = await reader.readexactly(int(_LENGTH.search(head)[1]))
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"The server refused a request: {bodies[place].decode()}")

    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(clients)]
    try:
        start, cpu = perf_counter(), process_time()
        await asyncio.gather(*(client(*connection) for connection in connections))
        return Load(perf_counter() - start, process_time() - cpu, bodies)
    finally:
        for _, writer in connections:
            writer.close()
