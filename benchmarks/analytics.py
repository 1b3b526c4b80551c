"""Measure how sums, groups and rankings grow with a table, and how soon they stop.

    python benchmarks/analytics.py [--rows 1000000] [--only growth namesakes stopping] [--keep FOLDER]

Each query runs through `Executor.run`, with a reply's default page of rows and of evidence. Each first run
is made in a new process, on files that the system has cached.
"""

import argparse
import csv
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from generate import word

from kbqa import KnowledgeBase
from kbqa.errors import Unanswerable
from kbqa.limits import DEFAULT_LIMIT
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page
from kbqa.query.index import GraphIndex
from kbqa.store.protocol import Snapshot, Step

PAGE = Page(DEFAULT_LIMIT)
THIS = t.This()
WARM_RUNS = 15


class Sales:
    """The queries on the loaded table."""

    def __init__(self, graph: Snapshot) -> None:
        self.relations = {each.label: each for each in graph.relations().values()}
        self.rows = t.Instances((self.relations["type"].examples[0][1],))

    def column(self, label: str, source: t.Expression = THIS) -> t.Follow:
        return t.Follow(source, (Step(self.relations[label].key, True),))

    def main(self) -> dict[str, t.Query]:
        rows, amount = self.rows, self.column("amount")
        total = partial(t.Aggregate, t.Function.SUM, value=amount)
        is_large = t.Compare(t.Comparison.GREATER, self.column("quantity"), t.Literal("5"))
        return {
            "group-by": t.Select(rows, (t.GroupKey(), total(THIS)), (self.column("region"),)),
            "filtered sum": total(t.Where(rows, is_large)),
            "top 10": t.Select(rows, (THIS, amount), order=(t.Order(amount, True),), limit=10),
        }

    def slow(self) -> dict[str, t.Query]:
        rows, amount, note = self.rows, self.column("amount"), self.column("note")
        ratio = t.Arithmetic(t.Operator.RATIO, amount, self.column("quantity"))
        median = t.Aggregate(t.Function.MEDIAN, THIS, amount)
        region = self.column("region").path
        same_amount = t.Follow(amount, t.reverse(amount.path))
        cheap = t.Where(rows, t.Compare(t.Comparison.LESS, amount, t.Literal("10")))
        return {
            "text test": t.Where(rows, t.Compare(t.Comparison.CONTAINS, note, t.Literal("ab"))),
            "order by text": t.Top(rows, (t.Order(t.Text(note)),), 10),
            "median of each group": t.Select(rows, (t.GroupKey(), median), (self.column("region"),)),
            "mean of ratios": t.Aggregate(t.Function.MEAN, rows, ratio),
            "order by ratio": t.Top(rows, (t.Order(ratio),), 10),
            "a group for each row": t.Select(rows, (t.GroupKey(), median), (note,)),
            "closure": t.Aggregate(t.Function.COUNT, t.Follow(cheap, region, both_ways=True, repeats=True)),
            "large join": t.Select(rows, (THIS, same_amount)),
        }


def sales(count: int) -> Iterator[list[object]]:
    pick = random.Random(0).randrange
    yield ["id", "region", "day", "quantity", "amount", "note"]
    for number in range(1, count + 1):
        day = f"{2000 + pick(25)}-{1 + pick(12):02}-{1 + pick(28):02}"
        note = f"{word(pick(5000))} {word(pick(5000))}"
        yield [number, word(pick(20)), day, 1 + pick(10), f"{pick(500_000) / 100:.2f}", note]


def namesakes(count: int) -> Iterator[list[object]]:
    pick = random.Random(0).randrange
    yield ["id", "name", "department", "salary"]
    for number in range(1, 2 * count + 1):
        name = "John Smith" if number % 2 else f"{word(pick(5000))} {word(pick(5000))}"
        yield [number, name, word(pick(20)), 20_000 + pick(80_000)]


def loaded(folder: Path, rows: Callable[[int], Iterator[list[object]]], count: int) -> Path:
    """The knowledge base, which lies beside its CSV file."""
    from kbqa_ingest import load  # the processes that are measured load nothing

    location = folder / str(count) / f"{rows.__name__}.kb"
    if not location.exists():
        location.parent.mkdir(parents=True, exist_ok=True)
        with location.with_suffix(".csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows(count))
        with KnowledgeBase(location) as kb:
            load(kb, location.with_suffix(".csv"))
    return location


@contextmanager
def opened(location: Path) -> Iterator[Snapshot]:
    with KnowledgeBase(location) as kb, kb.store.snapshot() as graph:
        yield graph


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    """The median."""
    spans = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        spans.append(time.perf_counter() - started)
    return statistics.median(spans) * 1000


def in_new_process(work: Callable[[], object]):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


class Times(NamedTuple):
    first: float
    warm: float


def times_of(location: Path, name: str) -> Times:
    with opened(location) as graph:
        index, query = GraphIndex(graph), Sales(graph).main()[name]
        return Times(
            *(milliseconds(lambda: Executor(graph, index).run(query, PAGE), n) for n in (1, WARM_RUNS))
        )


def peak_megabytes(location: Path) -> float:
    """Of a process with its models loaded, as a server's worker has, that runs the three queries twice."""
    with KnowledgeBase(location) as kb, kb.store.snapshot() as graph:
        kb.warm_up()
        index = GraphIndex(graph)
        for query in [*Sales(graph).main().values()] * 2:
            Executor(graph, index).run(query, PAGE)
    # The peak that getrusage gives is inherited from the parent.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def measure_growth(folder: Path, rows: int) -> None:
    small, large = (loaded(folder, sales, count) for count in (rows // 10, rows))
    with opened(small) as graph:
        names = list(Sales(graph).main())
    for name in names:
        tenth, own = (in_new_process(partial(times_of, each, name)) for each in (small, large))
        print(
            f"{name}, against a tenth of the rows: "
            f"warm {own.warm / tenth.warm:.1f}x, first {own.first / tenth.first:.1f}x"
        )
    print(f"Peak memory: {in_new_process(partial(peak_megabytes, large)):.0f} MB")


def namesake_times(location: Path) -> tuple[float, float]:
    with KnowledgeBase(location) as kb, kb.store.snapshot() as graph:
        people = t.Things(tuple(each.node for each in graph.named(["johnsmith"])["johnsmith"]))
        query, index = Sales(graph).column("salary", people), GraphIndex(graph)
        ask = partial(kb.ask, "What is the salary of John Smith?")
        assert ask().answers
        return milliseconds(lambda: Executor(graph, index).run(query, PAGE), 9), milliseconds(ask, 5)


def measure_namesakes(folder: Path, rows: int) -> None:
    counts = rows // 500, rows // 50
    few, many = (namesake_times(loaded(folder, namesakes, count)) for count in counts)
    for name, one, other in zip(("Executor.run", "KnowledgeBase.ask"), few, many, strict=True):
        print(
            f"{name}: {one:.1f} ms for {counts[0]:,} namesakes, {other:.1f} ms for {counts[1]:,} "
            f"({other / one:.1f}x)"
        )


def measure_stopping(folder: Path, rows: int) -> None:
    """A query can overrun its time limit by the longest stretch between two looks at the clock."""
    with opened(loaded(folder, sales, rows)) as graph:
        index, table = GraphIndex(graph), Sales(graph)
        for name, query in (table.main() | table.slow()).items():
            looks = [time.thread_time()]  # other processes then add nothing
            with suppress(Unanswerable):
                Executor(graph, index, lambda looks=looks: looks.append(time.thread_time())).run(query, PAGE)
            looks.append(time.thread_time())
            longest = max(later - earlier for earlier, later in pairwise(looks))
            print(f"{name}: {looks[-1] - looks[0]:.2f} s, and stops within {longest:.3f} s")


MEASURES = {
    "growth": measure_growth,
    "namesakes": measure_namesakes,
    "stopping": measure_stopping,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--keep", type=Path, help="a folder in which the loaded tables stay for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            MEASURES[name](options.keep or Path(scratch), options.rows)


if __name__ == "__main__":
    main()
