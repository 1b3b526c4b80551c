"""Finds gold queries for questions that come with answers alone, among those that a parser finds likely."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa import names
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.web_tables import without_notes
from kbqa.linking.links import Match
from kbqa.linking.question import Question
from kbqa.matching import Normaliser
from kbqa.models.parser_inputs import MAX_QUESTION_PIECES, Sort
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.runtime import Networks
from kbqa.parsing.decoding import Decoded, decode
from kbqa.parsing.parser import Parse, Parser
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.training.judging import gives
from kbqa.training.oracle import Unwritable
from kbqa.training.parser_examples import Example
from kbqa.training.parser_replay import example_of

_WIDTH, _MARGIN = 10, 9.0
_LUCKY_MARGIN = 4.0
"""A small count, a yes or a no is often right by luck, so its query must be this near the likeliest."""
_LEAST_USES, _MOST_SOLVED = 100, 0.13


class Searched(NamedTuple):
    words: frozenset[str]
    example: Example
    """Of declining, where it is not solved."""
    is_solved: bool


def searched(
    questions: Sequence[tuple[str, list[str]]], executor: Executor, networks: Networks, model: ParserModel
) -> Iterator[Searched]:
    """For questions on a web table."""
    parser = Parser(executor, networks)
    for text, answers in questions:
        question = Question(text, networks)
        if question.words and len(question.pieces.ids) <= MAX_QUESTION_PIECES:
            parse = parser.prepare(question, executor)
            gold = GoldQuestion(question=text, answers=answers)
            query = next(solutions(parse, gold, executor, model, without_notes), None)
            try:
                yield Searched(frozenset(names.words(text)), example_of(query, parse), query is not None)
            except Unwritable:
                continue


def worth_learning(found: Sequence[Searched]) -> list[Example]:
    """A question may be unsolved by chance. One with a word that nearly always is, such as the "next" of a
    row's place, teaches declining."""
    uses = Counter(word for each in found for word in each.words)
    solved = Counter(word for each in found if each.is_solved for word in each.words)
    hard = {word for word, n in uses.items() if n >= _LEAST_USES and solved[word] < _MOST_SOLVED * n}
    beyond = [each for each in found if not (each.is_solved or hard.isdisjoint(each.words))]
    return [each.example for each in (*(each for each in found if each.is_solved), *beyond[::2])]


def solutions(
    parse: Parse,
    gold: GoldQuestion,
    executor: Executor,
    model: ParserModel,
    normalise: Normaliser | None = None,
) -> Iterator[t.Query]:
    """The queries that give the answers, the likeliest first."""
    decoded = [each for each in decode(parse, model, _WIDTH, _MARGIN) if each.query is not None]
    answers = gold.answers
    is_guessable = len(answers) == 1 and (len(answers[0]) == 1 or answers[0] in ("yes", "no"))
    for each in decoded:
        if is_guessable and each.log_chance < decoded[0].log_chance - _LUCKY_MARGIN:
            break
        if each.query and _uses_every_name(parse, each) and gives(each.query, gold, executor, normalise):
            yield each.query


def _uses_every_name(parse: Parse, decoded: Decoded) -> bool:
    """Of the whole names and the literals that no label of the schema explains."""
    items, edges = parse.options.items, parse.encoded.edges
    tokens = decoded.tokens
    if any(token >= len(items) for token in tokens):
        return True
    explaining = [*tokens, *(at for at, each in enumerate(items) if each.sort is Sort.RELATION)]
    needed = [
        at
        for at, each in enumerate(items)
        if each.span and each.sort is not Sort.TYPE and (each.link is None or each.link.match is Match.NAME)
    ]
    is_explained = edges[explaining, len(items) :].any(0)
    return all(np.any(is_explained & (edges[at, len(items) :] > 0)) for at in needed)
