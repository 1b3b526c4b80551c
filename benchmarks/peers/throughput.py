"""Many clients over HTTP, against vector search behind the same server."""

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
    loads: dict[str, list[Load]] = {name: [] for name in programs}
    for _, name in in_turns(programs, shop.rounds + 1):
        with serving(shop.unseen_kb, programs[name]) as server:
            ask_each(server, exam.warming, CLIENTS)
            loads[name].append(ask_each(server, exam.questions, CLIENTS))
    if any(reply.text != SIGNATURE for reply in loads[VECTORS][0].replies()):
        raise RuntimeError(
            "kbqa answered in the peer's place. Bring vector_server.py in step with the server."
        )

    rows = [["", "Questions a second", "Slowest to fastest round", "Right", "The clients' share of a core"]]
    rates, shares = {}, {}
    for name, rounds in loads.items():
        each = [len(exam.questions) / load.seconds for load in rounds]
        rates[name], shares[name] = median(each), percent(share_right(exam.questions, rounds[0].replies()))
        busy = percent(max(load.client_cpu_seconds / load.seconds for load in rounds))
        rows.append(
            [name, figure(rates[name]), f"{figure(min(each))} to {figure(max(each))}", shares[name], busy]
        )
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
            f"Both run behind `kbqa serve` with one worker and default settings. {CLIENTS} keep-alive "
            f"clients on the same machine share the unseen graph's {len(exam.questions)} questions. Each of "
            f"{shop.rounds + 1} rounds starts a new server, and the figure is their median."
        ),
        rows=rows,
        goals=[goal],
        bars=rates,
        unit="questions a second; more is better",
    )
