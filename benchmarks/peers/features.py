"""Every feature through every interface that has it, on a small and a larger graph."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import NamedTuple

import pyoxigraph

from kbqa import KnowledgeBase
from peers import interfaces, uses
from peers.interfaces import Caller
from peers.report import Ratio, Section, figure
from peers.servers import wait_until_idle
from peers.uses import Use
from peers.workshop import SMALL_FACTS, Workshop, emptied
from peers.world import World

_INPUTS = 11
_NOTICE_SECONDS = 2.5
"""Within this time of a write, the servers begin to warm up again."""


class Interface(NamedTuple):
    open: Callable[[Path], AbstractContextManager[Caller]]
    spelling: str
    """The field of a Use that it reads."""
    inputs: int = _INPUTS


INTERFACES = {
    "Library": Interface(interfaces.library, "library"),
    "Command line": Interface(interfaces.command_line, "command", 4),
    "HTTP": Interface(interfaces.http, "route"),
    "MCP": Interface(interfaces.mcp, "tool"),
    "Page": Interface(interfaces.page, "view"),
}
Times = dict[str, dict[str, float]]
"""Milliseconds, by feature and interface."""


def measure(shop: Workshop) -> Section:
    sizes = SMALL_FACTS, max(SMALL_FACTS, shop.large_facts // 50)
    small, large = (_measure_graph(shop, facts) for facts in sizes)
    rows = [["Milliseconds", *INTERFACES]]
    for name, times in large.items():
        cells = (
            f"{figure(small[name][way])} / {figure(times[way])}" if way in times else "" for way in INTERFACES
        )
        rows.append([name, *cells])
    return Section(
        title="Every feature",
        method=(
            f"Each cell has the time on {sizes[0]:,} facts, then on {sizes[1]:,}. An empty one is a feature "
            "that the interface lacks. From One fact to Suggest it is the median over "
            f"{_INPUTS - 1} distinct inputs, after one that warms up; the command line gets three, each in a "
            "new process. The others are single runs. Only results that hold something count, and an error "
            "stops the benchmark. Each HTTP request opens a connection. The page is timed in Chromium, from "
            "a new address until all its parts are laid out."
        ),
        rows=rows,
        ratios=[
            Ratio(
                name=f"`find` on {sizes[1]:,} facts, in one-fact medians",
                value=large["Find"]["Library"] / large["One fact"]["Library"],
            )
        ],
        bars={
            "kbqa export": large["Export"]["Library"],
            "Oxigraph's dump": _dump_ms(shop.graph_file(sizes[1]), shop.work),
        },
        unit=f"milliseconds to write {sizes[1]:,} facts as N-Triples; less is better",
    )


def median_ms(call: Caller, inputs: list[Use]) -> float:
    """Of the uses whose results are real, as at least half must be. The first of several only warms up."""
    if len(inputs) > 1:
        warming, *inputs = inputs
        call(warming)
    times = []
    for use in inputs:
        start = perf_counter()
        if call(use):
            times.append(perf_counter() - start)
    if 2 * len(times) < len(inputs):
        raise RuntimeError(f"Only {len(times)} of {len(inputs)} results are real. One input: {inputs[0]}")
    return 1000 * median(times)


def _measure_graph(shop: Workshop, facts: int) -> Times:
    graph, world, exams = shop.graph_file(facts), World(facts), shop.exams(facts)
    scratch = emptied(shop.work / "features")
    folder = shutil.copytree(shop.generated_kb(facts), scratch / "kb")
    with KnowledgeBase(folder) as kb:
        lookups = uses.lookups(kb, world, exams, _INPUTS)
        jobs = uses.jobs(graph, kb.info().triples, world, exams, scratch)
    features = {name: [use] for name, use in uses.preparations().items()} | lookups
    features |= {name: [use] for name, use in jobs.items()}
    times: Times = {name: {} for name in features}
    with ExitStack() as stack:
        calls = {way: stack.enter_context(interface.open(folder)) for way, interface in INTERFACES.items()}
        for (name, inputs), (way, interface) in product(features.items(), INTERFACES.items()):
            if getattr(inputs[0], interface.spelling):
                if name in jobs:
                    sleep(_NOTICE_SECONDS)
                    wait_until_idle()
                times[name][way] = median_ms(calls[way], inputs[: interface.inputs])
    return times


def _dump_ms(graph: Path, work: Path) -> float:
    store = pyoxigraph.Store(emptied(work / "features"))
    store.bulk_load(path=graph)
    start = perf_counter()
    store.dump(format=pyoxigraph.RdfFormat.N_TRIPLES, from_graph=pyoxigraph.DefaultGraph())
    return 1000 * (perf_counter() - start)
