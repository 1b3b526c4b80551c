"""Many clients over HTTP, against vector search behind the same server."""

import os
import sys
from statistics import median

from peers.contenders import in_turns, share_right
from peers.report import Ratio, Section, figure, percent
from peers.servers import KBQA, Load, ask_each, serving, wait_until_idle
from peers.vector_search import SIGNATURE
from peers.workshop import Workshop

CLIENTS = 32
SINGLY, GATHERED = "vector search, a request at a time", "vector search, requests in batches"


def measure(shop: Workshop) -> Section:
    questions = shop.unseen_exam.questions
    loads: dict[tuple[str, int], list[Load]] = {
        (name, workers): []
        for name in ("kbqa", SINGLY, GATHERED)
        for workers in sorted({1, os.cpu_count() or 1})
    }
    for _, (name, workers) in in_turns(loads, shop.rounds + 1):
        loads[name, workers].append(_load(shop, name, workers))

    rows = [
        ["", "Workers", "Questions a second", "Slowest to fastest round", "Right", "Clients' share of a core"]
    ]
    rates, shares = dict[str, float](), {}
    for (name, workers), rounds in loads.items():
        each = [len(questions) / load.seconds for load in rounds]
        rates[name] = max(rates.get(name, 0), median(each))
        shares[name] = percent(share_right(questions, rounds[0].replies()))
        busy = percent(max(load.client_cpu_seconds / load.seconds for load in rounds))
        spread = f"{figure(min(each))} to {figure(max(each))}"
        rows.append([name, str(workers), figure(median(each)), spread, shares[name], busy])
    ratios = [
        Ratio(
            name=f"Questions a second over HTTP, {CLIENTS} clients, against {peer}",
            value=rates["kbqa"] / rates[peer],
            accuracy=f"{shares['kbqa']} against {shares[peer]}",
        )
        for peer in (SINGLY, GATHERED)
    ]
    return Section(
        title="Over HTTP",
        method=(
            f"All run behind `kbqa serve` with default settings but for the workers, and a ratio takes "
            f"the better row of each. The server gathers the requests that arrive together, so the peer runs "
            f"both ways: each request in a thread, or one batch for each gathering. {CLIENTS} keep-alive "
            f"clients on the same machine share the unseen graph's {len(questions)} questions. Each of "
            f"{shop.rounds + 1} rounds starts a new server, and the figure is their median."
        ),
        rows=rows,
        ratios=ratios,
        bars=rates,
        unit="questions a second; more is better",
    )


def _load(shop: Workshop, name: str, workers: int) -> Load:
    program = (
        KBQA if name == "kbqa" else (sys.executable, "-m", "peers.vector_server", str(shop.vector_index))
    )
    settings = {"KBQA_WORKERS": str(workers), "PEER_GATHERS": "1" if name == GATHERED else ""}
    with serving(shop.unseen_kb, program, **settings) as server:
        ask_each(server, shop.unseen_exam.warming, CLIENTS)
        wait_until_idle(server.pid)  # or a worker that is still busy would get no connection
        load = ask_each(server, shop.unseen_exam.questions, CLIENTS)
    if name != "kbqa" and any(reply.text != SIGNATURE for reply in load.replies()):
        raise RuntimeError("kbqa answered in the peer's place. Bring vector_server.py in step.")
    return load
