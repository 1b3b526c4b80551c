"""A batch against one question at a time, through each interface."""

import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter

import loading

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion
from kbqa.limits import DEFAULT_PROCESSES
from kbqa.reply import Reply
from peers.contenders import in_turns, share_right, texts
from peers.report import Ratio, Section, figure, percent
from peers.servers import KBQA, ask_each, post, serving, wait_until_idle
from peers.workshop import Exam, Workshop

HTTP_BATCH = 100
_PROCESSES = 3

Timed = tuple[float, list[Reply]]


def _halves(warming: list[GoldQuestion]) -> list[list[GoldQuestion]]:
    """A first batch starts the assistants, and a second warms them up."""
    return [warming[::2], warming[1::2]]


def _in_this_process(folder: Path, exam: Exam, batched: bool) -> Timed:
    with KnowledgeBase(folder) as kb:
        kb.warm_up()
        ask_all = kb.ask_many if batched else lambda questions: list(map(kb.ask, questions))
        for questions in _halves(exam.warming):
            ask_all(texts(questions))
            wait_until_idle()
        start = perf_counter()
        replies = ask_all(texts(exam.questions))
        return perf_counter() - start, replies


def library(folder: Path, exam: Exam, batched: bool) -> Timed:
    return loading.measure(_in_this_process, folder, exam, batched).result


def http(folder: Path, exam: Exam, batched: bool) -> Timed:
    with serving(folder) as server:
        for questions in (*_halves(exam.warming), exam.questions):
            wait_until_idle(server.pid)
            if batched:
                asked = texts(questions)
                bodies = [
                    {"questions": asked[at : at + HTTP_BATCH]} for at in range(0, len(asked), HTTP_BATCH)
                ]
                load = post(server, "/v1/ask/batch", bodies, clients=1)
            else:
                load = ask_each(server, questions, clients=1)
    return load.seconds, load.replies()


def command_line(folder: Path, exam: Exam, batched: bool) -> Timed:
    asked, file = texts(exam.questions), folder.with_name("questions.txt")
    file.write_text("\n".join(asked), "utf-8")
    calls = [["--file", str(file)]] if batched else [[text] for text in asked[:_PROCESSES]]
    start = perf_counter()
    output = [subprocess.check_output([*KBQA, "ask", "--json", "--kb", folder, *call]) for call in calls]
    seconds = perf_counter() - start
    return seconds, list(map(Reply.model_validate_json, output[0].splitlines() if batched else output))


INTERFACES = {"library": library, "HTTP": http, "command line": command_line}


def measure(shop: Workshop) -> Section:
    exam, ratios, bars = shop.unseen_exam, [], {}
    rows = [["Questions a second", "One at a time", "In a batch", "Same answers"]]
    for name, run in INTERFACES.items():
        rates, replies = defaultdict(list), {}
        for _, batched in in_turns((False, True), shop.rounds):
            seconds, replies[batched] = run(shop.unseen_kb, exam, batched)
            rates[batched].append(len(replies[batched]) / seconds)
        alone, together = median(rates[False]), median(rates[True])
        same = sum(a.answers == b.answers for a, b in zip(replies[False], replies[True], strict=False))
        rows.append([name, figure(alone), figure(together), f"{same} of {len(replies[False])}"])
        title, share = f"Batch against one at a time: {name}", share_right(exam.questions, replies[True])
        ratios.append(Ratio(name=title, value=together / alone, accuracy=percent(share)))
        bars |= {f"{name}, one at a time": alone, f"kbqa's batch, {name}": together}
    return Section(
        title="Batches",
        method=(
            f"The unseen graph's {len(exam.questions)} questions, with new processes for each of "
            f"{shop.rounds} rounds. The library gets one `ask_many`; HTTP has one client, and batches of "
            f"{HTTP_BATCH}. A batch is shared among {DEFAULT_PROCESSES} processes, as by default, which the "
            "warming questions have started. The command line sets `kbqa ask --file` against a process for "
            "each question, so its gain is mostly that of starting once."
        ),
        rows=rows,
        ratios=ratios,
        bars=bars,
        unit="questions a second; more is better",
    )
