"""Measure kbqa beside its peers, and write the results into docs/.

PYTHONPATH=benchmarks python -m peers DATA [--only SECTION ...]
"""

import argparse
import compileall
import os
from pathlib import Path
from time import perf_counter

# One thread for every contender's matrix products and tokeniser. It must be set before they are imported.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

from peers import (
    aggregates,
    batches,
    databases,
    features,
    ingestion,
    latency,
    memory,
    report,
    scale,
    startup,
    throughput,
)
from peers.workshop import Workshop

# Loading is first, since it leaves the large knowledge base that later sections ask.
SECTIONS = {
    "loading": ingestion.measure,
    "latency": latency.measure,
    "spider": databases.measure,
    "aggregates": aggregates.measure,
    "http": throughput.measure,
    "batch": batches.measure,
    "startup": startup.measure,
    "scale": scale.measure_one_fact,
    "harder": scale.measure_harder,
    "memory": memory.measure,
    "features": features.measure,
}
ROOT = Path(__file__).parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds the folders nobel, geoquery, pathquestion and spider")
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=SECTIONS, help="the others are kept")
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench", help="keeps graphs and indexes")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="where the results go")
    parser.add_argument("--facts", type=int, default=14_000_000, help="of the large graph")
    parser.add_argument("--rounds", type=int, default=5, help="of what needs a new process each time")
    arguments = parser.parse_args()
    # An installed package has its bytecode, as the peers do. A checkout may lack it.
    for folder in ("kbqa", "ingest", "api"):
        compileall.compile_dir(ROOT / folder, quiet=1)
    shop = Workshop(arguments.data, arguments.work, arguments.facts, arguments.rounds)
    for name in (name for name in SECTIONS if name in arguments.only):
        start, machine = perf_counter(), report.machine()
        section = SECTIONS[name](shop)
        section.machine = machine
        report.save(arguments.docs, name, section)
        print(f"{report.details(section)}\n\n{report.ratios([section])}\n")
        print(f"[{name}: {perf_counter() - start:.0f} s]\n", flush=True)
    report.publish(arguments.docs, list(SECTIONS))


if __name__ == "__main__":
    main()
