"""Exact answer sets on questions beyond one fact, with the shipped model and after `kbqa train`.

python benchmarks/harder_accuracy.py DATA [--trained]
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from time import perf_counter

from question_sets import ONE_FACT, loaded, percent, print_header, print_row

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate, f1_of
from kbqa.training.adapting import adapt

COLUMNS = ("Set", "Questions", "Exact", "Answered", "Exact of those")
FRESH = Path(__file__).parent / "fresh"
ALL_ANSWERS, LEARNED = 10_000, 400


def show(name: str, kb: KnowledgeBase, questions: Sequence[GoldQuestion]) -> None:
    """An answer to an unanswerable question counts as a wrong one."""
    ask = partial(kb.ask, limit=ALL_ANSWERS)
    guessing = evaluate(partial(ask, min_confidence=0), questions).overall
    given = [
        f1_of(gold.answers, answers) == 1 for gold in questions if (answers := ask(gold.question).answers)
    ]
    shares = map(percent, (guessing.exact, len(given) / len(questions), sum(given) / len(given)))
    print_row([name, f"{len(questions):,}", *shares])


def shipped(data: Path) -> None:
    for name in ("orchestras", "rentals"):
        with loaded(FRESH.glob(f"{name}.*")) as kb:
            show(f"{name}, harder", kb, read_questions(FRESH / f"{name}.harder.jsonl"))
    for name in ("nobel", "wiki27k", "geoquery", "pathquestion"):
        questions = read_questions(data / name / "dev.jsonl")
        harder = [gold for gold in questions if gold.answers and gold.kind not in ONE_FACT]
        with loaded((data / name).iterdir()) as kb:
            show(f"{name}, harder", kb, harder)
            if len(harder) < len(questions):
                show(f"{name}, all kinds", kb, questions)


def trained(data: Path) -> None:
    geoquery = read_questions(data / "geoquery/dev.jsonl")
    Random(0).shuffle(geoquery)
    paths = read_questions(data / "pathquestion/train.jsonl")
    fifth = len(geoquery) // 5
    splits = {
        "geoquery": (geoquery[fifth:], geoquery[:fifth]),
        "pathquestion": (Random(0).sample(paths, LEARNED), read_questions(data / "pathquestion/dev.jsonl")),
    }
    for name, (learning, judging) in splits.items():
        with loaded((data / name).iterdir()) as kb:
            start = perf_counter()
            adapt(kb, learning)
            show(f"{name}, after {perf_counter() - start:.0f} s on {len(learning):,} others", kb, judging)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trained", action="store_true")
    arguments = parser.parse_args()
    print_header(COLUMNS)
    (trained if arguments.trained else shipped)(arguments.data)


if __name__ == "__main__":
    main()
