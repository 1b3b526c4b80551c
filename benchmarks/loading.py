"""Load one generated graph into kbqa, Oxigraph and rdflib, then change and read the kbqa one.

    python benchmarks/loading.py --facts 1400000
    python benchmarks/loading.py --facts 14000000 --rivals oxigraph

Each measurement runs in a new process. A load is timed from the file to the first successful look-up.
"""

import argparse
import multiprocessing
import os
import platform
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from kbqa import KnowledgeBase
from kbqa.names import key_of, words
from kbqa.store import Store

SMALL_CHANGE = 1000
READS = 5000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    result: Any


def write_graph(file: Path, facts: int) -> None:
    from generate import generate

    generate(file, facts)


def load_kbqa(file: Path, folder: Path) -> int:
    from kbqa_ingest import load

    with KnowledgeBase(folder) as kb:
        load(kb, file)
        return kb.info().triples


def load_oxigraph(file: Path, folder: Path) -> None:
    import pyoxigraph

    store = pyoxigraph.Store(folder)
    store.bulk_load(path=file)
    next(iter(store))


def load_rdflib(file: Path, _: Path) -> None:
    import rdflib

    next(iter(rdflib.Graph().parse(file)))


LOADERS = {"kbqa": load_kbqa, "oxigraph": load_oxigraph, "rdflib": load_rdflib}


def sample_lines(file: Path, count: int, marker: str) -> list[str]:
    """Lines that hold `marker`, from random places in the file."""
    draw, lines = random.Random(0), []
    with file.open("rb") as source:
        while len(lines) < count:
            source.seek(draw.randrange(file.stat().st_size))
            lines += [line.decode() for line in islice(source, 1, 2) if marker.encode() in line]
    return lines


def change_a_little(file: Path, folder: Path) -> dict[str, float]:
    """Seconds to add, then remove, new facts between stored nodes, hubs among them. Imports are not timed."""
    from kbqa_ingest import load, remove

    facts = [line.split() for line in sample_lines(file, SMALL_CHANGE + 1, "> .")]
    small = folder.with_name("small.nt")
    small.write_text("".join(f"{a[0]} {b[1]} {b[2]} .\n" for a, b in pairwise(facts)))
    load_kbqa(small, folder.with_name("warm-up"))
    seconds = {}
    with KnowledgeBase(folder) as kb:
        for name, write in (("add", load), ("remove", remove)):
            start = time.perf_counter()
            write(kb, small)
            seconds[name] = time.perf_counter() - start
    return seconds


def read_for_a_question(store: Store, name: str) -> None:
    """The calls that a one-fact question makes: ten keys, the steps of all namesakes, one step followed."""
    name_words = words(name)
    keys = [key_of(name_words), *(key_of([filler, *name_words]) for filler in "abcdefghi")]
    with store.snapshot() as graph:
        nodes = [match.node for matches in graph.named(keys).values() for match in matches]
        if steps := graph.steps(nodes):
            node = next(iter(steps))
            graph.details([node])
            graph.follow([node], [min(steps[node])], limit=100)
            graph.nodes([node])


def warm_the_file_cache(folder: Path) -> None:
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def read(file: Path, folder: Path) -> dict[str, float]:
    """Microseconds for the reads of one question. Each asks about another entity."""
    names = [line.split('"')[1] for line in sample_lines(file, READS, '"@en')]
    warm_the_file_cache(folder)
    times = []
    with KnowledgeBase(folder) as kb:
        for name in names:
            start = time.perf_counter()
            read_for_a_question(kb.store, name)
            times.append((time.perf_counter() - start) * 1e6)
    return {"median": statistics.median(times), "p99": statistics.quantiles(times, n=100)[-1]}


def _timed(work: Callable[..., Any], *arguments: Any) -> Cost:
    start, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, time.process_time() - cpu, peak / 1e6, result)


def measure(work: Callable[..., Any], *arguments: Any) -> Cost:
    # A spawned process would inherit this one's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_timed, work, *arguments).result()


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def run(facts: int, rivals: list[str], scratch: Path) -> None:
    file = scratch / "graph.nt"
    measure(write_graph, file, facts)
    print(f"{facts:,} facts, {file.stat().st_size / 1e6:,.0f} MB of N-Triples")
    print(f"{platform.platform()}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    print("| Loader | Seconds | CPU seconds | Peak memory, MB | Disk, MB |\n|---|---|---|---|---|")
    costs = {}
    for name in [*rivals, "kbqa"]:
        cost = costs[name] = measure(LOADERS[name], file, scratch / name)
        disk = megabytes_in(scratch / name)
        cells = f"{cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.peak_mb:,.0f} | {disk:,.0f}"
        print(f"| {name} | {cells} |", flush=True)
        if name != "kbqa":
            shutil.rmtree(scratch / name, ignore_errors=True)
    own = costs["kbqa"]
    print(f"\n{own.result:,} triples, {own.seconds / own.result * 1e6:.2f} µs each")
    for name in rivals:
        print(f"{costs[name].seconds / own.seconds:.2f} times as fast as {name}")
    for name, seconds in measure(change_a_little, file, scratch / "kbqa").result.items():
        print(f"{name} {SMALL_CHANGE:,} triples: {seconds:.2f} s, 1/{own.seconds / seconds:.0f} of the load")
    reading = measure(read, file, scratch / "kbqa")
    median, p99 = reading.result["median"], reading.result["p99"]
    print(f"reads of one question: median {median:.0f} µs, p99 {p99:.0f} µs, peak {reading.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--facts", type=int, default=1_400_000)
    parser.add_argument("--rivals", nargs="*", choices=["oxigraph", "rdflib"], default=["oxigraph", "rdflib"])
    parser.add_argument("--scratch", type=Path, help="where the graph and the stores are kept meanwhile")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        run(arguments.facts, arguments.rivals, Path(scratch))


if __name__ == "__main__":
    main()
