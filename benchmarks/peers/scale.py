"""Questions to a large generated graph: against a small one, and harder ones against one fact."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from kbqa.evaluation.scoring import matches
from peers.contenders import Contender, Outcome, answered, median_ms, p99_ms, pooled, race, right, start_kbqa
from peers.report import Ratio, Section, figure, percent
from peers.workshop import SMALL_FACTS, Workshop
from peers.world_questions import HARDER_KINDS, NAMESAKES, ONE_FACT_KINDS

_TIMES = ["Questions", "Median, ms", "99th percentile, ms", "Answered"]


def measure_one_fact(shop: Workshop) -> Section:
    contenders = {}
    for facts in (SMALL_FACTS, shop.large_facts):
        exam, start = shop.exams(facts).one_fact, partial(start_kbqa, shop.generated_kb(facts))
        contenders[f"{facts:,} facts"] = Contender(start, exam.warming, exam.questions)
    results = pooled(contenders, shop.rounds)
    rows = [["", "", *_TIMES, "Right"]]
    for name, outcomes in results.items():
        for kind, each in _by_kind(outcomes, ONE_FACT_KINDS).items():
            rows.append(
                [name if kind == "all" else "", kind, *_times(each, shop.rounds), percent(right(each))]
            )
    small, large = results.values()
    ratio = Ratio(
        name=f"One-fact median on {shop.large_facts:,} facts, as a multiple of that on {SMALL_FACTS:,}",
        value=median_ms(large) / median_ms(small),
        accuracy=f"{percent(right(large))} against {percent(right(small))}",
    )
    return Section(
        title="A large graph",
        method=(
            "Both graphs get the same mix of five wordings, each question about another person. Half of the "
            "names are exact, a quarter have two letters swapped, and a quarter are given to other entities "
            f"until at least {NAMESAKES} bear them. {len(exam.warming)} other questions come first. The "
            f"files are in the system's cache. The times are pooled from {shop.rounds} rounds. The "
            "median falls between the exact names and the others, so it varies more than theirs do."
        ),
        rows=rows,
        ratios=[ratio],
        bars={f"kbqa, {name}": median_ms(each) for name, each in results.items()},
        unit="median milliseconds; less is better",
    )


def measure_harder(shop: Workshop) -> Section:
    exams, start = shop.exams(shop.large_facts), partial(start_kbqa, shop.generated_kb(shop.large_facts))
    warming, questions = exams.one_fact.warming + exams.harder.warming, exams.harder.questions
    mixed = [*questions, *exams.one_fact.questions]
    outcomes = race({"kbqa": Contender(start, warming, mixed)})["kbqa"]
    harder = [outcome for outcome in outcomes if outcome.gold.kind in HARDER_KINDS]
    one_fact = median_ms(outcome for outcome in outcomes if outcome.gold.kind in ONE_FACT_KINDS)
    rows = [["", *_TIMES, "Cut short", "Right"]]
    for kind, each in _by_kind(harder, HARDER_KINDS).items():
        cut_short = fmean("cut short" in (outcome.reply.reason or "") for outcome in each)
        rows.append([kind, *_times(each), percent(cut_short), percent(fmean(map(is_exact, each)))])
    # Declining is quick, so it must not be able to bring the figure down.
    given = [outcome for outcome in harder if outcome.reply.answers]
    middle, slowest = (
        max(of(each) for each in (harder, given) if len(each) > 1) for of in (median_ms, p99_ms)
    )
    accuracy = f"{percent(fmean(map(is_exact, harder)))}, with {percent(answered(harder))} answered"
    ratios = [
        Ratio(
            name=f"{name} of harder questions on {shop.large_facts:,} facts, in one-fact medians",
            value=value / one_fact,
            accuracy=accuracy,
        )
        for name, value in (("Median", middle), ("99th percentile", slowest))
    ]
    return Section(
        title="Harder questions",
        method=(
            f"On {shop.large_facts:,} facts, in turns with the one-fact mix, whose median was "
            f"{figure(one_fact)} ms. Cities and countries are drawn by their number of people, so the hubs "
            "are among them. Here *right* takes the right total, and no wrong answer on the first page. "
            "Declined questions are timed too, but a ratio takes the answered ones alone if they are slower."
        ),
        rows=rows,
        ratios=ratios,
        bars={
            "kbqa, one-fact median": one_fact,
            "kbqa, harder: median": median_ms(harder),
            "kbqa, harder: 99th percentile": slowest,
        },
        unit="milliseconds; less is better",
    )


def is_exact(outcome: Outcome) -> bool:
    gold, reply = set(outcome.gold.answers), outcome.reply
    return reply.total == len(gold) and all(
        answer.label in gold or any(matches(each, answer.id, answer.label) for each in gold)
        for answer in reply.answers
    )


def _by_kind(outcomes: list[Outcome], kinds: Sequence[str]) -> dict[str, list[Outcome]]:
    return {"all": outcomes} | {kind: [each for each in outcomes if each.gold.kind == kind] for kind in kinds}


def _times(each: list[Outcome], rounds: int = 1) -> list[str]:
    return [str(len(each) // rounds), figure(median_ms(each)), figure(p99_ms(each)), percent(answered(each))]
