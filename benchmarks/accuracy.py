"""The shipped model on graphs with question files, with no training on them.

python benchmarks/accuracy.py DATA/nobel DATA/wiki27k ...    each folder holds a graph and dev.jsonl
python benchmarks/accuracy.py benchmarks/fresh/*s.jsonl      each file has a graph of its name beside it
"""

import argparse
from functools import partial
from pathlib import Path

from question_sets import ONE_FACT, loaded, percent, print_header, print_row

from kbqa import names
from kbqa.evaluation.questions import read_questions
from kbqa.evaluation.scoring import evaluate
from kbqa.training.domains import held_back_domains, training_domains

COLUMNS = ("Set", "Questions", "Hits@1", "Answered", "Right of those", "Unanswerable declined", "Overlap")


def pattern(question: str, mention: str) -> tuple[str, ...]:
    return tuple(names.words(question.replace(mention, " SLOT ", 1)))


def written_patterns() -> set[tuple[str, ...]]:
    relations = [each for domain in training_domains() + held_back_domains() for each in domain.relations]
    return {pattern(wording, "{}") for each in relations for wording in each.ask + each.ask_inverse}


def measure(path: Path, written: set[tuple[str, ...]]) -> list[str]:
    files = path.iterdir() if path.is_dir() else path.parent.glob(f"{path.stem}.*")
    questions = read_questions(path / "dev.jsonl" if path.is_dir() else path)
    one_fact = [each for each in questions if each.kind in ONE_FACT]
    unanswerable = [each for each in questions if each.kind == "unanswerable"]
    with loaded(files) as kb:
        guess = partial(kb.ask, min_confidence=0)
        guessing = evaluate(guess, one_fact).overall
        careful = evaluate(kb.ask, one_fact + unanswerable).overall
        replies = [guess(each.question) for each in one_fact]
    overlapping = sum(pattern(r.question, r.reading.mention) in written for r in replies if r.reading)
    declined = f"{percent(careful.unanswerable_declined)} of {len(unanswerable)}" if unanswerable else "-"
    shares = map(percent, (guessing.hits_at_1, careful.coverage, careful.precision))
    return [path.stem, f"{len(one_fact):,}", *shares, declined, percent(overlapping / len(replies))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    paths, written = parser.parse_args().sets, written_patterns()
    print_header(COLUMNS)
    for path in paths:
        print_row(measure(path, written))


if __name__ == "__main__":
    main()
