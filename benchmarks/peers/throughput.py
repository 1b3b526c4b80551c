"""Many clients over HTTP, against vector search behind the same server."""

import os
import sys
from statistics import median

from peers.contenders import in_turns, share_right
from peers.latency import VECTORS
from peers.report import Goal, Section, figure, percent
from peers.servers import KBQA, Load, ask_each, serving
from peers.vector_search import SIGNATURE
from peers.workshop import Workshop

CLIENTS = 32


def measure(shop: Workshop) -> Section:
    exam = shop.unseen_exam
    programs = {"kbqa": KBQA, VECTORS: (sys.executable, "-m", "peers.vector_server", str(shop.vector_index))}
    loads: dict[tuple[str, int], list[Load]] = {
        (name, workers): [] for name in programs for workers in sorted({1, os.cpu_count() or 1})
    }
    for _, (name, workers) in in_turns(loads, shop.rounds + 1):
        with serving(shop.unseen_kb, programs[name], KBQA_WORKERS=str(workers)) as server:
            ask_each(server, exam.warming, CLIENTS)
            load = ask_each(server, exam.questions, CLIENTS)
        if name == VECTORS and any(reply.text != SIGNATURE for reply in load.replies()):
            raise RuntimeError("kbqa answered in the peer's place. Bring vector_server.py in step.")
        loads[name, workers].append(load)

    rows = [
        [
            "",
            "Workers",
            "Questions a second",
            "Slowest to fastest round",
            "Right",
            "The clients' share of a core",
        ]
    ]
    rates, shares = dict.fromkeys(programs, 0.0), {}
    for (name, workers), rounds in loads.items():
        each = [len(exam.questions) / load.seconds for load in rounds]
        rates[name] = max(rates[name], median(each))
        shares[name] = percent(share_right(exam.questions, rounds[0].replies()))
        busy = percent(max(load.client_cpu_seconds / load.seconds for load in rounds))
        spread = f"{figure(min(each))} to {figure(max(each))}"
        rows.append([name, str(workers), figure(median(each)), spread, shares[name], busy])
    goal = Goal(
        name=f"Questions a second over HTTP, {CLIENTS} clients, against vector search",
        value=rates["kbqa"] / rates[VECTORS],
        must=2,
        aim=4,
        accuracy=" against ".join(shares.values()),
    )
    return Section(
        title="Over HTTP",
        method=(
            f"Both run behind `kbqa serve` with default settings but for the workers, and the ratio takes "
            f"the better row of each. {CLIENTS} keep-alive "
            f"clients on the same machine share the unseen graph's {len(exam.questions)} questions. Each of "
            f"{shop.rounds + 1} rounds starts a new server, and the figure is their median."
        ),
        rows=rows,
        goals=[goal],
        bars=rates,
        unit="questions a second; more is better",
    )
