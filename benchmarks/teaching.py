"""What one correction mends, on the dev questions that are answered wrongly or declined, and what 50 lose.

python benchmarks/teaching.py DATA [--sets hr spider ...] [--most 50] [--seed 0] [--verbose]

A question without answers is taught by declining it. One whose correction is refused counts as not right, and
so do its rewrites. Where readings are offered, the one that gets most rewrites right is picked, and these
corrections have a row of their own too. A gold tree is left out if it does not give the gold rows,
as where the gold SQL cuts a tie.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from time import process_time
from typing import Any

import teaching_cases
from question_sets import print_header, print_row
from teaching_cases import Asked, Case

from kbqa import KnowledgeBase
from kbqa.errors import InputError
from kbqa.teaching.listing import ListedCorrection
from kbqa.teaching.proposals import SeveralReadings

SETS = ("chinook", "hr", "statements", "unesco", "nobel", "geoquery", "pathquestion", "spider")
COLUMNS = (
    *("Set", "Taught by", "Refused", "Right", "Rewrites right (before)", "Rewrites wrong"),
    *("Paraphrases right (before)", "Paraphrases wrong (before)", "Right answers lost", "Median seconds"),
)
ALL_ANSWERS = 10_000
SPIDER_DATABASES = 14


class Trial:
    """Of one way to teach, on one set."""

    def __init__(self, say: Callable[..., None]) -> None:
        self.counts, self.seconds, self._say = Counter[str](), list[float](), say
        self.picked = Counter[str]()
        """The part of the counts that is of corrections for which a reading had to be picked."""

    def run(self, kb: KnowledgeBase, lessons: list[tuple[Case, dict[str, Any]]], right: list[Case]) -> None:
        """Each correction alone, and then all together."""
        entries = [entry for case, way in lessons for entry in self._alone(kb, case, way)]
        kb.import_glossary(json.dumps({"corrections": entries}))
        self._count(kb, [each.asked for each in right] if entries else [], "others")
        kb.import_glossary("{}", replace=True)

    def _alone(self, kb: KnowledgeBase, case: Case, way: dict[str, Any]) -> list[dict[str, Any]]:
        variants = {"rewrites": case.rewrites(), "paraphrases": case.paraphrases()}
        before = self.counts.copy()
        for kind, asked in variants.items():
            self._count(kb, asked, f"{kind} before", is_quiet=True)
        started, is_picked = process_time(), False
        try:
            correction = kb.teach(case.asked.question, **way).correction
        except SeveralReadings as choice:
            self._say("OFFERED", case.asked.question, str(choice))
            correction, is_picked = _picked(kb, case, choice, variants["rewrites"]), True
        except InputError as refusal:
            self._say("REFUSED", case.asked.question, str(case.answers)[:60], str(refusal)[:40])
            self.counts.update(
                {"taught": 1, "refused": 1} | {kind: len(own) for kind, own in variants.items()}
            )
            return []
        finally:
            self.seconds.append(process_time() - started)
        self._say("TAUGHT", correction.text, [each.text for each in correction.slots])
        for kind, asked in {"taught": [case.asked], **variants}.items():
            self._count(kb, asked, kind)
        self.picked.update(self.counts - before if is_picked else ())
        kb.forget(correction.id)
        return [correction.model_dump()]

    def _count(self, kb: KnowledgeBase, questions: list[Asked], kind: str, is_quiet: bool = False) -> None:
        for question, is_right in questions:
            reply = kb.ask(question, limit=ALL_ANSWERS, triples_limit=0)
            outcome = "right" if is_right(reply) else "wrong" if reply.answers else "declined"
            self.counts.update([kind, f"{kind} {outcome}"])
            if outcome != "right" and not is_quiet and (outcome, kind) != ("declined", "paraphrases"):
                self._say(f"  {kind} {outcome}:", question, "=>", reply.text[:150], reply.taught)

    def add(self, other: "Trial") -> None:
        self.counts.update(other.counts)
        self.picked.update(other.picked)
        self.seconds += other.seconds

    def print(self, name: str, way: str) -> None:
        print_row([name, way, *_cells(self.counts), f"{median(self.seconds or [0]):.2f}"])
        if self.picked:
            print_row([name, "of these, with a pick", *_cells(self.picked), ""])


def _picked(
    kb: KnowledgeBase, case: Case, choice: SeveralReadings, rewrites: list[Asked]
) -> ListedCorrection:
    def right_with(id: str) -> int:
        taught = kb.teach(case.asked.question, reading=id)
        right = sum(is_right(kb.ask(text, limit=ALL_ANSWERS)) for text, is_right in rewrites)
        kb.forget(taught.correction.id)
        return right

    best = max((each.id for each in choice.proposals), key=right_with)
    return kb.teach(case.asked.question, reading=best).correction


def _cells(counts: Counter[str]) -> list[str]:
    def right(kind: str) -> str:
        return f"{counts[f'{kind} right']} of {counts[kind]} ({counts[f'{kind} before right']})"

    return [
        f"{counts['refused']}",
        f"{counts['taught right']} of {counts['taught']}",
        right("rewrites"),
        f"{counts['rewrites wrong']}",
        right("paraphrases"),
        f"{counts['paraphrases wrong']} ({counts['paraphrases before wrong']})",
        f"{counts['others'] - counts['others right']} of {counts['others']}",
    ]


def trials(folder: Path, most: int, random: Random, say: Callable[..., None]) -> dict[str, Trial]:
    is_spider, found = folder.name == "spider", defaultdict[str, Trial](partial(Trial, say))
    for kb, cases in (teaching_cases.of_spider if is_spider else teaching_cases.of_folder)(folder):
        verdicts = [
            each.asked.is_right(kb.ask(each.asked.question, limit=ALL_ANSWERS, triples_limit=0))
            for each in cases
        ]
        right, wrong = (
            [case for case, own in zip(cases, verdicts, strict=True) if own is wanted]
            for wanted in (True, False)
        )
        wrong = random.sample(wrong, min(len(wrong), -(-2 * most // SPIDER_DATABASES) if is_spider else most))
        by_answers = [
            (each, {"answers": each.answers} if each.answers else {"decline": True}) for each in wrong
        ]
        found["answers"].run(kb, by_answers, right)
        if by_tree := [
            (each, {"tree": tree})
            for each in wrong
            if (tree := each.tree()) and each.asked.is_right(kb.query(tree, limit=ALL_ANSWERS))
        ]:
            found["tree"].run(kb, by_tree, right)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--most", type=int, default=50, help="corrections of one set; twice that for Spider")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    say = print if options.verbose else lambda *_: None
    totals = defaultdict[str, Trial](partial(Trial, say))
    print_header(COLUMNS)
    for name in options.sets:
        for way, trial in trials(options.data / name, options.most, Random(options.seed), say).items():
            trial.print(name, way)
            totals[way].add(trial)
    for way, trial in totals.items():
        trial.print("all", way)


if __name__ == "__main__":
    main()
