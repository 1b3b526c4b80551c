"""Makes parser examples of Spider's questions and of the model-written ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from kbqa.evaluation.spider import Question as SpiderQuestion
from kbqa.linking.question import Question
from kbqa.models.parser_inputs import MAX_QUESTION_PIECES
from kbqa.models.runtime import Networks
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.missing import MISSING
from kbqa.parsing.parser import Parser
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.paths import followed_relations
from kbqa.training import annotated
from kbqa.training.domains import COMMON
from kbqa.training.oracle import Unwritable
from kbqa.training.parser_examples import Example
from kbqa.training.parser_replay import example_of
from kbqa.training.script_trees import NoTree, ScriptTrees
from kbqa.training.scripts import Script
from kbqa.training.sql import Converter, UnsupportedSql
from kbqa.training.worlds import World
from kbqa.values import ValueType, read_value

_AFTER_ANOTHER = 0.08
_LOWER_CASE, _UNMARKED, _MISTYPED = 0.35, 0.4, 0.1


class Annotation(NamedTuple):
    text: str
    query: t.Query | None
    """None where it is beyond the language."""


class Annotated(NamedTuple):
    """Valid while its graph is open, which it is until the next one comes."""

    executor: Executor
    annotations: list[Annotation]


def of_spider(questions: Iterable[SpiderQuestion], executor: Executor) -> Iterator[Annotation]:
    """On one database, in both wordings."""
    converter = Converter(executor.graph)
    for question in questions:
        try:
            query = _with_missing_names(converter.convert(question.sql))
        except UnsupportedSql:
            continue
        yield from (
            Annotation(text, query) for text in dict.fromkeys((question.text, question.synonyms)) if text
        )


def of_entries(entries: Iterable[annotated.Entry], executor: Executor) -> Iterator[Annotation]:
    """Now and then a question also follows one that it has nothing to do with."""
    random, asked = Random(0), list[str]()
    for entry in entries:
        query, whole = (
            entry.query(executor),
            [text for text in entry.wordings if annotated.FOLLOWS not in text],
        )
        yield from (Annotation(text.replace(annotated.FOLLOWS, FOLLOWS), query) for text in entry.wordings)
        if asked and whole and random.random() < _AFTER_ANOTHER:
            yield Annotation(random.choice(asked) + FOLLOWS + random.choice(whole), query)
        asked += whole


def of_scripts(scripts: Iterable[Script], world: World, executor: Executor) -> Iterator[Annotation]:
    trees = ScriptTrees(world, executor)
    for script in scripts:
        with suppress(NoTree):
            yield Annotation(script.question, trees.query(script))


def examples_of(
    annotations: Iterable[Annotation], executor: Executor, networks: Networks, left_out: Counter[str]
) -> Iterator[Example]:
    """`left_out` counts those that the parser could not write, by cause."""
    parser = Parser(executor, networks)
    for text, query in annotations:
        question = Question(text, networks)
        try:
            if not question.words or len(question.pieces.ids) > MAX_QUESTION_PIECES:
                raise Unwritable("too many words")
            wanted = followed_relations(query) if query else frozenset()
            yield example_of(query, parser.prepare(question, executor, wanted=wanted))
        except Unwritable as cause:
            left_out[str(cause)] += 1


def retyped(annotation: Annotation, random: Random) -> Annotation:
    """As people type: in lower case, without the last mark, or with a slip of the keys."""
    text = annotation.text.lower() if random.random() < _LOWER_CASE else annotation.text
    text = text.rstrip("?. ") if random.random() < _UNMARKED else text
    if random.random() < _MISTYPED and (words := [*re.finditer(r"[^\W\d_]{6,}", text)]):
        word = random.choice(words)
        at = random.randrange(word.start() + 1, word.end() - 2)
        text = (
            text[:at]
            + random.choice((text[at + 1] + text[at], text[at], text[at] + text[at : at + 2]))
            + text[at + 2 :]
        )
    return annotation._replace(text=text)


def of_overviews(world: World, executor: Executor, count: int, random: Random) -> Iterator[Annotation]:
    """A thing alone is the query for all about it."""
    things = [thing for thing in world.sides_of if thing.id]
    for thing in random.sample(things, min(count, len(things))):
        for key in executor.graph.node_keys([thing.id or ""]).values():
            yield Annotation(random.choice(COMMON.overview).format(thing.name), t.Things((key,)))


def _with_missing_names(tree: Any) -> Any:
    """The converter leaves a text as a literal where the graph lacks it."""
    is_equality = isinstance(tree, t.Compare) and tree.comparison in (
        t.Comparison.EQUAL,
        t.Comparison.UNEQUAL,
    )
    if (
        is_equality
        and isinstance(tree.right, t.Literal)
        and read_value(tree.right.text).type is ValueType.TEXT
    ):
        return t.Compare(tree.comparison, tree.left, t.Things((MISSING,)))
    return t.rebuilt(tree, _with_missing_names)
