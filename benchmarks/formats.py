"""Measure the CPU time of each format's reader, from file to the batches that a store takes.

    python benchmarks/formats.py --facts 700000

The triple formats all hold the graph of generate.py. The table has one row for every seven facts.
"""

import argparse
import csv
import json
import lzma
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pyoxigraph as ox
from generate import FACTS_PER_ENTITY, NAMESPACE, generate, word

from kbqa_ingest import preview

Rows = list[list[Any]]


def write_delimited(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)


def write_json_lines(path: Path, rows: Rows) -> None:
    path.write_text("".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]))


def write_parquet(path: Path, rows: Rows) -> None:
    pq.write_table(pa.table(list(zip(*rows[1:], strict=True)), names=rows[0]), path)


def write_xlsx(path: Path, rows: Rows) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in rows:
        sheet.append(row)
    workbook.save(path)


ROW_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    "tsv": write_delimited,
    "csv": write_delimited,
    "jsonl": write_json_lines,
    "parquet": write_parquet,
}


def rdf_files(graph: Path) -> Iterator[Path]:
    yield graph
    content = graph.read_bytes()
    for suffix, codec in (("gz", "gzip"), ("zst", "zstd"), ("bz2", "bz2")):
        with pa.CompressedOutputStream(f"{graph}.{suffix}", codec) as file:
            file.write(content)
        yield Path(f"{graph}.{suffix}")
    yield written(graph.with_suffix(".nt.xz"), lzma.compress(content, preset=0))
    yield written(graph.with_name("escaped.nt"), content.replace(b'"@en', b'\\u00e9"@en'))
    yield written(graph.with_suffix(".nq"), content.replace(b" .\n", b" <http://example.org/graph> .\n"))
    for suffix in (".ttl", ".trig", ".rdf", ".jsonld"):
        ox.serialize(ox.parse(path=graph), graph.with_suffix(suffix), prefixes={"fb": NAMESPACE})
        yield graph.with_suffix(suffix)


def cell_files(graph: Path) -> Iterator[Path]:
    def short(term: Any) -> str:
        is_id = term.value.startswith(NAMESPACE)
        return str("/" + term.value.removeprefix(NAMESPACE).replace(".", "/") if is_id else term.value)

    triples = [[short(term) for term in quad.triple] for quad in ox.parse(path=graph)]
    for suffix, write in ROW_WRITERS.items():
        write(graph.with_suffix(f".{suffix}"), [["subject", "predicate", "object"], *triples])
        yield graph.with_suffix(f".{suffix}")
    facts = ([f"www.freebase.com{cell}" for cell in triple] for triple in triples if triple[2][0] == "/")
    groups = groupby(sorted(facts), key=lambda fact: fact[:2])
    lines = ("\t".join([*start, " ".join(fact[2] for fact in group)]) + "\n" for start, group in groups)
    yield written(graph.with_name("fb2m.txt"), "".join(lines).encode())


def table_files(folder: Path, count: int) -> Iterator[Path]:
    pick = random.Random(0).randrange
    rows: Rows = [["id", "name", "born", "city", "employer", "salary", "height"]]
    for number in range(count):
        name, born = f"{word(pick(5000))} {word(pick(50_000))}", date(1940, 1, 1) + timedelta(pick(25_000))
        rows.append(
            [
                number,
                name,
                str(born),
                f"{word(pick(900))}, XY",
                word(pick(9000)),
                pick(99_000),
                pick(200) / 100,
            ]
        )
    for suffix, write in {**ROW_WRITERS, "xlsx": write_xlsx}.items():
        write(folder / f"table.{suffix}", rows)
        yield folder / f"table.{suffix}"


def written(path: Path, content: bytes) -> Path:
    path.write_bytes(content)
    return path


def measure(path: Path) -> None:
    started = time.process_time()
    report = preview(path, strict=True)
    rate = report.statements / (time.process_time() - started)
    print(f"{path.name:16}{path.stat().st_size / 1e6:8.1f}{report.statements:12,}{rate:14,.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--facts", type=int, default=700_000)
    facts = parser.parse_args().facts
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder) / "graph.nt"
        generate(graph, facts)
        preview(graph)  # so that the first figure includes no imports
        print(f"{'file':16}{'MB':>8}{'triples':>12}{'triples/s':>14}")
        for files in (
            rdf_files(graph),
            cell_files(graph),
            table_files(graph.parent, facts // FACTS_PER_ENTITY),
        ):
            for path in files:
                measure(path)


if __name__ == "__main__":
    main()
