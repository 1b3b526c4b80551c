"""One question at a time, against the three peers that answer."""

from functools import partial
from importlib.metadata import version

from kbqa import KnowledgeBase
from peers import cfo, llama_retriever, vector_search
from peers.contenders import Contender, answered, median_ms, p99_ms, pooled, right, start_kbqa
from peers.report import Ratio, Section, figure, percent
from peers.workshop import Workshop

VECTORS, LLAMA, CFO = "Vector search", "LlamaIndex's retriever", "CFO's networks"
_LLAMA_QUESTIONS = 50


def measure(shop: Workshop) -> Section:
    warming, questions, index = shop.unseen_exam.warming, shop.unseen_exam.questions, shop.vector_index
    contenders = {
        "kbqa": Contender(partial(start_kbqa, shop.unseen_kb), warming, questions),
        VECTORS: Contender(partial(vector_search.start, index), warming, questions),
        LLAMA: Contender(partial(llama_retriever.start, index), warming[:3], questions[:_LLAMA_QUESTIONS]),
        CFO: Contender(cfo.start, warming, questions),
    }
    results = pooled(contenders, shop.rounds)
    rows = [["", "Questions", "Median, ms", "99th percentile, ms", "Answered", "Right"]]
    for name, each in results.items():
        shares = ["", ""] if name == CFO else [percent(answered(each)), percent(right(each))]
        rows.append(
            [name, str(len(each) // shop.rounds), figure(median_ms(each)), figure(p99_ms(each)), *shares]
        )

    def ratio(peer: str) -> Ratio:
        theirs = results[peer]
        asked = {outcome.gold.question for outcome in theirs}
        ours = [outcome for outcome in results["kbqa"] if outcome.gold.question in asked]
        return Ratio(
            name=f"One-fact median, times as fast as: {peer}",
            value=median_ms(theirs) / median_ms(ours),
            accuracy=percent(right(ours)) + ("" if peer == CFO else f" against {percent(right(theirs))}"),
        )

    return Section(
        title="One question",
        method=_method(shop),
        rows=rows,
        ratios=[ratio(peer) for peer in (VECTORS, LLAMA, CFO)],
        bars={
            name if name == CFO else f"{name}, {right(each):.0%} right": median_ms(each)
            for name, each in results.items()
        },
        unit="median milliseconds; less is better",
    )


def _method(shop: Workshop) -> str:
    index = vector_search.read_index(shop.vector_index)
    wordings = ", ".join(f"`{wording}` {percent(share)}" for wording, share in index.accuracies.items())
    with KnowledgeBase(shop.unseen_kb) as kb:
        return (
            f"The unseen graph has {kb.info().triples:,} triples, whose facts make {len(index.triples):,} "
            f"sentences. Vector search uses the best of these wordings: {wordings}. LlamaIndex "
            f"{version('llama-index-core')} is slow enough to get a sample of the questions, and its ratio "
            f"is over that sample. CFO's networks run in torch {version('torch')}. The times are "
            f"pooled from {shop.rounds} rounds, each with new processes."
        )
