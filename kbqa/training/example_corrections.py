"""Keeps the examples that are still answered wrongly as corrections, so that every one holds."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import InputError, Unanswerable
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import evaluate
from kbqa.glossary.entries import Correction
from kbqa.limits import MAX_TAUGHT_ANSWERS, check_question
from kbqa.progress import track
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot
from kbqa.teaching.correcting import Corrector, Undecided, with_corrections
from kbqa.teaching.expected import Expected

MAX_CORRECTIONS = 1000
_JUDGED = Request(limit=MAX_TAUGHT_ANSWERS, triples_limit=0)


def corrections_of(
    examples: Sequence[GoldQuestion], answerer: Answerer, graph: Snapshot
) -> tuple[list[Correction], list[GoldQuestion]]:
    """With the examples that are then right. One that would misread another holds for itself alone."""
    made, solved = _made(examples, answerer, graph)
    while made:
        taught = _knowing([*made.values()], answerer, graph)
        verdicts = [_is_right(gold, taught, graph) for gold in solved]
        at_fault = {id for is_right, reply in verdicts if not is_right for id in reply.taught}
        at_fault |= made.keys() - {each.key for each in taught.glossary.document.corrections}
        narrowed = {id: made[id].alone() for id in at_fault & made.keys() if made[id] != made[id].alone()}
        judged = [(gold, is_right) for gold, (is_right, _) in zip(solved, verdicts, strict=True)]
        # Those that a correction was mending, until it was narrowed, need their own.
        relying = [
            gold
            for gold, is_right in judged
            if not is_right and Correction(question=gold.question).key not in made
        ]
        if not (changes := narrowed or _made(relying, taught, graph)[0]):
            return [*made.values()], [gold for gold, is_right in judged if is_right]
        made |= changes
    return [], solved


def _made(
    examples: Sequence[GoldQuestion], answerer: Answerer, graph: Snapshot
) -> tuple[dict[str, Correction], list[GoldQuestion]]:
    """By their ids, and with the examples that are right or have one. Twins that disagree get none."""
    made: dict[str, Correction] = {}
    taught, solved, answers = answerer, [], defaultdict[str, set[frozenset[str]]](set)
    for gold in examples:
        answers[gold.question].add(frozenset(gold.answers))
    for gold in track(examples, "Correcting"):
        may_correct = len(made) < MAX_CORRECTIONS and len(answers[gold.question]) == 1
        if _is_right(gold, taught, graph)[0]:
            solved.append(gold)
        elif may_correct and (correction := _correction(gold, answerer, graph)):
            made[correction.key], taught = correction, _knowing([correction], taught, graph)
            solved.append(gold)
    return made, solved


def _is_right(gold: GoldQuestion, answerer: Answerer, graph: Snapshot) -> tuple[bool, Reply]:
    reply = answerer.reply(gold.question, graph, _JUDGED)
    return not evaluate(lambda _: reply, [gold]).failures, reply


def _correction(gold: GoldQuestion, answerer: Answerer, graph: Snapshot) -> Correction | None:
    """None if no query gives its answers. If several do, the likeliest holds for this question alone."""
    with suppress(InputError, Unanswerable):
        check_question(gold.question)
        corrector, expected = (
            Corrector(gold.question, answerer, graph, Request()),
            Expected(gold.answers, gold.rows, gold.ordered),
        )
        try:
            correction = corrector.by_answers(expected) if gold.answers else corrector.declining()
        except Undecided as undecided:
            correction = undecided.corrections[0].alone()
        return correction.model_copy(update={"trained": True})
    return None


def _knowing(corrections: Sequence[Correction], answerer: Answerer, graph: Snapshot) -> Answerer:
    return answerer.with_glossary(with_corrections(answerer.glossary.document, corrections, answerer, graph))
