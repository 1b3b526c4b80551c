"""The memory of a server's worker on the large graph."""

from concurrent.futures import ThreadPoolExecutor, wait

import psutil

from peers.contenders import share_right
from peers.report import Ratio, Section, figure, percent
from peers.servers import ask_each, serving
from peers.workshop import Workshop

CLIENTS = 4
_SAMPLE_SECONDS = 0.01
_PATIENT = {"KBQA_QUERY_TIMEOUT": "600", "KBQA_MAX_WAIT": "600"}
"""A question that is stopped early would use less memory."""


def anonymous_mb(process: psutil.Process) -> float:
    """On Linux, `shared` is the resident memory that files back."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


def measure(shop: Workshop) -> Section:
    exams, peaks, replies = shop.exams(shop.large_facts), {}, {}
    stages = {"one-fact questions": exams.one_fact.questions, "then harder ones": exams.harder.questions}
    with serving(shop.generated_kb(shop.large_facts), **_PATIENT) as server, ThreadPoolExecutor(1) as thread:
        worker = psutil.Process(server.pid)
        peaks["at the start"] = anonymous_mb(worker)
        for name, questions in stages.items():
            load, samples = thread.submit(ask_each, server, questions, CLIENTS), []
            while wait([load], _SAMPLE_SECONDS).not_done:
                samples.append(anonymous_mb(worker))
            peaks[name], replies[name] = max(samples), load.result().replies()
    share = share_right(exams.one_fact.questions, replies["one-fact questions"])
    ratio = Ratio(
        name=f"Peak memory of a worker on {shop.large_facts:,} facts, without the page cache",
        value=max(peaks.values()),
        unit=" MB",
        accuracy=percent(share),
    )
    return Section(
        title="Memory",
        method=(
            f"The resident anonymous memory of `kbqa serve` on {shop.large_facts:,} facts, read every "
            f"{1000 * _SAMPLE_SECONDS:g} ms while {CLIENTS} clients ask the questions of the last two "
            "sections."
        ),
        rows=[["", "Peak, MB"], *([name, figure(peak)] for name, peak in peaks.items())],
        ratios=[ratio],
        bars={f"kbqa, {name}": peak for name, peak in peaks.items()},
        unit="peak megabytes; less is better",
    )
