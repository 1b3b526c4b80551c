"""Many clients ask while uploads replace the graph, again and again. Fails on a 5xx, a mix or growing memory.

    python benchmarks/replace_under_load.py --clients 64 --seconds 60

Two generated graphs take turns. Both hold the same ships, but with other crews, so each reply shows which
graph it came from: all its ids and labels must be those of one.
"""

import argparse
import asyncio
import json
import random
import re
import secrets
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx2
import psutil
from generate import generate, word
from peers.servers import serving

SHIPS = 2000
CREWS = {"Amber": 2, "Indigo": 3}
"""Each graph's mark, and the size of its crews."""
BASE = "http://example.org/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
MIN_REPLACES = 2
MAX_GROWTH = 1.1


def ship_name(ship: int) -> str:
    return f"{word(200_000 + ship)} {word(300_000 + ship)}".title()


def crew(mark: str, ship: int) -> set[tuple[str, str]]:
    return {(f"{BASE}{mark}-{ship}-{n}", f"{mark} sailor {ship}-{n}") for n in range(CREWS[mark])}


def write_graph(path: Path, mark: str, facts: int) -> None:
    generate(path, facts, seed=CREWS[mark])
    with path.open("a") as file:
        for ship in range(SHIPS):
            print(f'<{BASE}ship-{ship}> {LABEL} "{ship_name(ship)}" .', file=file)
            for id, label in sorted(crew(mark, ship)):
                print(
                    f'<{BASE}ship-{ship}> <{BASE}crewMember> <{id}> .\n<{id}> {LABEL} "{label}" .', file=file
                )


def graph_of(reply: dict, ship: int) -> str:
    answers = {(each["id"], each["label"]) for each in reply["answers"]}
    objects = {
        (t["object"]["id"], t["object"]["label"]) for each in reply["answers"] for t in each["triples"]
    }
    whole = (
        mark for mark in CREWS if answers == objects == crew(mark, ship) and reply["total"] == CREWS[mark]
    )
    return next(whole, "mixed or wrong")


@dataclass
class Tally:
    statuses: Counter[int] = field(default_factory=Counter)
    graphs: Counter[str] = field(default_factory=Counter)
    milliseconds: list[float] = field(default_factory=list)
    seconds: float = 0

    def show(self, title: str) -> None:
        cuts = quantiles(self.milliseconds, n=100)
        print(
            f"{title}, {self.seconds:.0f} s: {len(self.milliseconds) / self.seconds:.0f} questions a second; "
            f"median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms; "
            f"statuses {dict(self.statuses)}; graphs {dict(self.graphs)}"
        )


async def keep_asking(port: int, seed: int, during: asyncio.Task, tally: Tally) -> None:
    """Over a bare socket, since an HTTP library would take more of the CPU than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    ships = random.Random(seed)
    while not during.done():
        started, ship = time.monotonic(), ships.randrange(SHIPS)
        body = json.dumps({"question": f"Who are the crew members of {ship_name(ship)}?"})
        writer.write(
            f"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        tally.milliseconds.append(1000 * (time.monotonic() - started))
        tally.statuses[status := int(head.split()[1])] += 1
        if status == 200:
            tally.graphs[graph_of(json.loads(reply), ship)] += 1
    writer.close()


async def ask_during(task: asyncio.Task, port: int, clients: int) -> Tally:
    tally, started = Tally(), time.monotonic()
    await asyncio.gather(*(keep_asking(port, seed, task, tally) for seed in range(clients)))
    tally.seconds = time.monotonic() - started
    return tally


def replace(client: httpx2.Client, graph: Path) -> None:
    with graph.open("rb") as file:
        response = client.post("/v1/jobs", params={"filename": graph.name, "mode": "replace"}, content=file)
    job = response.raise_for_status().json()
    while job["status"] == "running":
        time.sleep(0.2)
        job = client.get(response.headers["Location"]).raise_for_status().json()
    if job["status"] != "succeeded":
        raise SystemExit(f"A replace did not succeed: {job}")


def keep_replacing(client: httpx2.Client, graphs: list[Path], until: float) -> int:
    count = 0
    while time.monotonic() < until or count < MIN_REPLACES:
        count += 1
        replace(client, graphs[count % 2])
    return count


async def watch_memory(server: psutil.Process, during: asyncio.Task) -> tuple[list[float], list[float]]:
    """Megabytes each second: those of the server with its workers, and those of the process that loads."""
    answering, loading = [], []
    while not during.done():
        answering.append(0.0)
        loading.append(0.0)
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                is_loader = "kbqa_api.server.jobs.loader" in process.cmdline()
                (loading if is_loader else answering)[-1] += process.memory_info().rss / 1e6
        await asyncio.sleep(1)
    return answering, loading


@contextmanager
def serve(kb: str, workers: int) -> Iterator[tuple[psutil.Process, httpx2.Client]]:
    """Gives a client that may write."""
    token = secrets.token_hex(16)
    with serving(kb, KBQA_WORKERS=str(workers), KBQA_WRITE_TOKEN=token) as server:
        url, headers = f"http://127.0.0.1:{server.port}", {"Authorization": f"Bearer {token}"}
        with httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
            yield psutil.Process(server.pid), client


async def measure(
    server: psutil.Process, client: httpx2.Client, graphs: list[Path], clients: int, seconds: int
) -> bool:
    port = client.base_url.port
    replace(client, graphs[0])
    for title, calm in (("Warming up", seconds / 12), ("With no load", seconds / 6)):
        (await ask_during(asyncio.create_task(asyncio.sleep(calm)), port, clients)).show(title)
    replacing = asyncio.create_task(
        asyncio.to_thread(keep_replacing, client, graphs, time.monotonic() + seconds)
    )
    tally, (answering, loading) = await asyncio.gather(
        ask_during(replacing, port, clients), watch_memory(server, replacing)
    )
    tally.show(f"During {await replacing} replaces")
    quarters = [median(answering[n * len(answering) // 4 : (n + 1) * len(answering) // 4]) for n in range(4)]
    print(f"The server's memory by quarter, MB: {', '.join(f'{each:.0f}' for each in quarters)}")
    print(f"Peak MB: the server {max(answering):.0f}, the loading process {max(loading):.0f}")
    return (
        set(tally.statuses) == {200}
        and set(tally.graphs) == set(CREWS)
        and quarters[3] <= MAX_GROWTH * quarters[1]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--facts", type=int, default=1_400_000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--kb", help="A knowledge base to overwrite, such as a cluster's URL.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        graphs = [Path(scratch, f"{mark}.nt") for mark in CREWS]
        for graph in graphs:
            write_graph(graph, graph.stem, arguments.facts)
        kb = arguments.kb or str(Path(scratch, "kb"))
        with serve(kb, arguments.workers) as (server, client):
            has_passed = asyncio.run(measure(server, client, graphs, arguments.clients, arguments.seconds))
    print("Passed" if has_passed else "Failed")
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
