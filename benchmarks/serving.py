"""A warm question against CFO's three published networks, and the memory of a server, in one run.

python benchmarks/serving.py SIMPLEQUESTIONS_DIR
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import torch

from kbqa import KnowledgeBase
from kbqa.evaluation.simplequestions import SimpleQuestions
from kbqa_ingest import load

ROUND = 100


def cfo_networks() -> Callable[[str], object]:
    """The tagger, relation and subject networks' encoders, untrained: only their time is wanted."""
    torch.set_num_threads(1)
    networks = [torch.nn.GRU(300, 256, 2, batch_first=True, bidirectional=True).eval() for _ in range(3)]
    words = torch.randn(1, 500, 300)

    @torch.inference_mode()
    def run(question: str) -> object:
        return [network(words[:, : len(question.split())]) for network in networks]

    return run


def milliseconds(ask: Callable[[str], object], questions: list[str]) -> list[float]:
    times = []
    for question in questions:
        start = perf_counter()
        ask(question)
        times.append(1000 * (perf_counter() - start))
    return times


def compare(kb: KnowledgeBase, warming: list[str], questions: list[str]) -> None:
    """The two take turns, so that a change in the machine's load falls on both."""
    contenders = {"kbqa": kb.ask, "CFO's networks": cfo_networks()}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    kb.warm_up()
    for ask in contenders.values():
        milliseconds(ask, warming)
    for start in range(0, len(questions), ROUND):
        for name, ask in contenders.items():
            times[name] += milliseconds(ask, questions[start : start + ROUND])
    ours, theirs = (median(each) for each in times.values())
    print(f"Median of {len(questions):,} questions: kbqa {ours:.2f} ms, CFO's networks alone {theirs:.2f} ms")
    print(f"kbqa takes {ours / theirs:.2f} of their time")


def serve(folder: Path, questions: list[str]) -> None:
    command = [sys.executable, "-m", "kbqa_api", "serve", "--kb", str(folder), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                found[1] for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line))
            )
            connection = http.client.HTTPConnection("127.0.0.1", int(port))
            replies = []

            def ask(question: str) -> None:
                body = json.dumps({"question": question})
                connection.request("POST", "/v1/ask", body, {"Content-Type": "application/json"})
                replies.append(connection.getresponse().read())

            times = milliseconds(ask, questions)
            peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])
        finally:
            server.terminate()
    answered = sum(any(answer["triples"] for answer in json.loads(reply)["answers"]) for reply in replies)
    print(
        f"Over HTTP: median {median(times):.2f} ms; {answered:,} of {len(questions):,} answered with triples"
    )
    print(f"The server's peak resident memory: {peak * 1024 / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=5000)
    arguments = parser.parse_args()
    data = SimpleQuestions(arguments.folder)
    warming, questions = ([each.text for each in data.questions(split)] for split in ("valid", "test"))
    with TemporaryDirectory() as scratch, KnowledgeBase(Path(scratch, "kb")) as kb:
        load(kb, data.graph()[1], data.names())
        compare(kb, warming[:1000], questions[: arguments.questions])
        serve(Path(scratch, "kb"), questions[: arguments.questions])


if __name__ == "__main__":
    main()
