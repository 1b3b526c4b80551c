"""How many questions the shipped model gets right, declines and gets wrong, with default settings.

python benchmarks/outcomes.py benchmarks/frozen/*/ DATA/hr DATA/misread ...

A folder holds a graph and `questions.jsonl` or `dev.jsonl`, or else such folders, which count together.
"""

import argparse
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from question_sets import loaded, print_header, print_row

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate
from kbqa.matching import Normaliser

COLUMNS = ("Set", "Questions", "Right", "Declined", "Wrong", "Right, of those above 90% confidence")
ALL_ANSWERS = 10_000
SURE = 0.9


def outcomes(
    kb: KnowledgeBase, questions: list[GoldQuestion], normalise: Normaliser | None = None
) -> Counter[str]:
    """Declining an unanswerable question is right. An answer is right only if it is exactly the gold one."""
    counts = Counter(questions=len(questions))
    for gold in questions:
        reply = kb.ask(gold.question, limit=ALL_ANSWERS, triples_limit=0)
        is_right = not evaluate(partial(lambda given, _: given, reply), [gold], normalise).failures
        counts["right" if is_right else "wrong" if reply.answers else "declined"] += 1
        if reply.answers and reply.confidence > SURE:
            counts.update({"sure": 1, "sure and right": is_right})
    return counts


def of_folder(folder: Path) -> Counter[str]:
    asked = [path for name in ("questions.jsonl", "dev.jsonl") if (path := folder / name).exists()]
    if not asked:
        return sum((of_folder(each) for each in sorted(folder.iterdir()) if each.is_dir()), Counter())
    with TemporaryDirectory() as scratch, loaded(_files(folder, Path(scratch))) as kb:
        return outcomes(kb, read_questions(asked[0]))


def _files(folder: Path, scratch: Path) -> Iterator[Path]:
    """A database is kept as the SQL that makes it."""
    for file in sorted(folder.iterdir()):
        if file.suffix == ".sql":
            with closing(sqlite3.connect(made := scratch / f"{file.stem}.sqlite")) as database:
                database.executescript(file.read_text("utf-8"))
            file = made
        yield file


def show(name: str, counts: Counter[str]) -> None:
    figures = (f"{counts[each]:,}" for each in ("questions", "right", "declined", "wrong"))
    print_row([name, *figures, f"{counts['sure and right']:,} of {counts['sure']:,}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    print_header(COLUMNS)
    for folder in folders:
        show(folder.name, of_folder(folder))


if __name__ == "__main__":
    main()
