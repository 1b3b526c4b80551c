"""How good and how quick completions are, as a simulated typist types a set's dev questions.

python benchmarks/completing.py DATA/chinook DATA/nobel ...    each folder holds a graph and dev.jsonl

The typist looks at eight offers after each character. Taking the k-th costs k arrow keys and Enter, and they
take the one that saves most keystrokes, if any does. Case, accents and punctuation are ignored. They take:

- names: a name after which the text is the start of their question. Only names are offered.
- words: the same, or their very question. Names and questions are offered.
- answers: the same, or a question whose reply has exactly their gold answers. A count may agree by chance.

"Offers" are the distinct questions that were shown. "Meant" ones are answered with the rows of the query that
they were worded from. Times are the processor's, in ms, on a newly opened knowledge base with no warm-up.
"""

import argparse
import keyword
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random

import numpy as np
from question_sets import loaded, percent, print_header, print_row

from kbqa import KnowledgeBase, names
from kbqa.completing import Completion, complete
from kbqa.completing.choosing import Question
from kbqa.completing.completions import offers_for
from kbqa.completing.labels import label_of
from kbqa.completing.results import DEFAULT_COMPLETIONS
from kbqa.completing.wordings import NameSlot, NumberSlot
from kbqa.errors import KbqaError
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate
from kbqa.notation.reading import read_query
from kbqa.notation.resolver import slug
from kbqa.query.schema import Schema
from kbqa.reply import Reply
from kbqa.tree_json.writing import to_json

ROWS = 1000
COLUMNS = (
    *("Set", "Offers", "Answered", "Meant", "Saved: names", "words", "answers"),
    *("Offer: first", "median", "95%", "Harder question: first", "median", "95%"),
)


class Typist:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.offers = cache(partial(offers_for, kb, limit=DEFAULT_COMPLETIONS))
        self.ask = cache(partial(kb.ask, triples_limit=0, limit=ROWS))
        self.seen: dict[str, Question] = {}

    def keystrokes(self, gold: GoldQuestion, way: str) -> int:
        goal, text, count = gold.question.rstrip("?. "), "", 0
        while len(text) < len(goal):
            text, count = goal[: len(text) + 1], count + 1
            shown = enumerate(self._shown(text, way), 2)
            takes = [(self._reach(offer, gold, goal, way), cost) for cost, offer in shown]
            reach, cost = max(takes, key=lambda take: take[0] - take[1], default=(0, 0))
            if reach - cost > len(text):
                text, count = goal[:reach], count + cost
        return count

    def _shown(self, text: str, way: str) -> list[Completion]:
        offers = self.offers(text)
        if way == "names":
            return offers.names
        shown = offers.merged(DEFAULT_COMPLETIONS)
        self.seen |= {
            each.text: each for each in offers.questions if each.text in {one.text for one in shown}
        }
        return shown

    def _reach(self, offer: Completion, gold: GoldQuestion, goal: str, way: str) -> int:
        """How many characters of the goal it stands for."""
        words, own = names.words(offer.text), list(names.WORD.finditer(goal))
        if offer.kind == "question" and way == "answers":
            verdict = evaluate(lambda _: self.ask(offer.text), [gold])
            if not verdict.failures:
                return len(goal)
        is_start = words == [names.fold(each[0]) for each in own[: len(words)]]
        return (
            own[len(words) - 1].end() if is_start and (offer.kind == "name" or len(words) == len(own)) else 0
        )


def meant_reply(kb: KnowledgeBase, question: Question) -> Reply | None:
    """None where the notation cannot tell which relation or type a label means."""
    with kb.store.snapshot() as graph:
        answerer = kb.answerer(graph)
        executor = answerer.executor(graph)
        try:
            query = read_query(notation(question, answerer.paths.schema), executor)
            return kb.query(to_json(query, executor), triples_limit=0, limit=ROWS)
        except KbqaError:
            return None


def notation(question: Question, schema: Schema) -> str:
    _, draft, filler = question
    stored = {label_of(each): each.relation.label for each in schema.profiles.values()}
    labels = {role: stored.get(label, label) for role, label in draft.labels._asdict().items()}
    slugs = {
        role: slug(label)
        for role, label in (labels | {"type": schema.sole_type or draft.labels.type}).items()
    }
    slugs = {role: each + "_" * keyword.iskeyword(each) for role, each in slugs.items()}
    query = draft.query
    if isinstance(draft.slot, NameSlot) and schema.profiles[draft.slot.step.relation].is_symmetric:
        query = query.replace("{slot}.{relation}", "union({slot}.{relation}, {slot}.inv({relation}))")
    return query.format(
        slot=f"v({filler!r})" if isinstance(draft.slot, NumberSlot) else repr(filler), **slugs
    )


def is_meant(reply: Reply, meant: Reply | None) -> bool:
    """A reply may show more columns."""
    if meant is None or not reply.answers or reply.total != meant.total:
        return False
    rows = [{cell.label for cell in answer.cells if cell} for answer in reply.answers]
    wanted = [{cell.label for cell in answer.cells if cell} for answer in meant.answers]
    return reply.total > len(rows) or all(each in rows or any(each <= row for row in rows) for each in wanted)


def timed(location: str, work: Callable[[KnowledgeBase, str], object], texts: Sequence[str]) -> list[str]:
    times = []
    with KnowledgeBase(location) as kb:
        for text in texts:
            start = time.process_time()
            work(kb, text)
            times.append(1000 * (time.process_time() - start))
    return [f"{each:.1f}" for each in (times[0], *np.percentile(times, [50, 95]))] if times else ["-"] * 3


def measure(kb: KnowledgeBase, questions: Sequence[GoldQuestion]) -> list[str]:
    """The harder questions are those of the offers that are about a type."""
    keystrokes = [each.question[:end] for each in questions for end in range(1, len(each.question) + 1)]
    offering = timed(kb.location, complete, keystrokes)
    typist, length = Typist(kb), sum(len(each.question.rstrip("?. ")) for each in questions)
    ways = ("names", "words", "answers")
    saved = [1 - sum(typist.keystrokes(each, way) for each in questions) / length for way in ways]
    replies = [(typist.ask(text), meant_reply(kb, each)) for text, each in typist.seen.items()]
    answered, meant = np.mean(
        [(bool(reply.answers), is_meant(reply, meant)) for reply, meant in replies], axis=0
    )
    harder = [text for text, each in typist.seen.items() if not each.draft.query.startswith("{slot}")][:40]
    asking = timed(kb.location, KnowledgeBase.ask, harder)
    return [f"{len(replies):,}", *map(percent, (answered, meant, *saved)), *offering, *asking]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--questions", type=int, default=30, help="how many to draw from each set")
    options = parser.parse_args()
    print_header(COLUMNS)
    for folder in options.sets:
        answerable = [each for each in read_questions(folder / "dev.jsonl") if each.answers]
        with loaded(folder.iterdir()) as kb:
            complete(kb, "w")  # loads the models
            questions = Random(0).sample(answerable, min(options.questions, len(answerable)))
            print_row([folder.name, *measure(kb, questions)])


if __name__ == "__main__":
    main()
