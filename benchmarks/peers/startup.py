"""A whole `kbqa ask` process, against the mere import of torch."""

import subprocess
import sys
from statistics import median
from time import perf_counter

from kbqa.reply import Reply
from peers.contenders import in_turns, share_right
from peers.report import Ratio, Section, figure, percent
from peers.servers import KBQA
from peers.workshop import Workshop

OURS, TORCH = "kbqa ask", 'python -c "import torch"'


def measure(shop: Workshop) -> Section:
    questions = shop.unseen_exam.questions[: 3 * shop.rounds + 1]
    ask = [*KBQA, "ask", "--json", "--kb", str(shop.unseen_kb)]
    times: dict[str, list[float]] = {OURS: [], TORCH: []}
    replies = []
    for number, name in in_turns(times, len(questions)):
        command = (
            [*ask, questions[number].question] if name == OURS else [sys.executable, "-c", "import torch"]
        )
        start = perf_counter()
        output = subprocess.check_output(command)
        times[name].append(perf_counter() - start)
        if name == OURS:
            replies.append(Reply.model_validate_json(output))
    seconds = {name: median(each[1:]) for name, each in times.items()}
    ratio = Ratio(
        name="`kbqa ask`, whole process, as a share of the time to import torch",
        value=seconds[OURS] / seconds[TORCH],
        accuracy=f"{percent(share_right(questions, replies))} of {len(questions)}",
    )
    return Section(
        title="A whole process",
        method=(
            f"The median of {len(questions) - 1} runs each, after one that fills the file cache. Each run "
            "asks the unseen graph another question, with `--json`."
        ),
        rows=[["", "Seconds"], *([f"`{name}`", figure(each)] for name, each in seconds.items())],
        ratios=[ratio],
        bars=seconds,
        unit="seconds; less is better",
    )
