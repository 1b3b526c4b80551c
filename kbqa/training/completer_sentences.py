"""The questions that the next-word model learns from, each with the labels that its query uses."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import sqlglot
from sqlglot import exp

from kbqa import names
from kbqa.evaluation.spider import Question
from kbqa.models.completer_inputs import Labels, Sentence, words_around_slot
from kbqa.models.generator_inputs import END, SLOT
from kbqa.query.schema import spelled_out
from kbqa.training import annotated
from kbqa.training.domains import Domain
from kbqa.training.generator_lessons import written_pairs

_MAX_WORDS = 15
_OWN_WORDS = frozenset({"it", "key", "name"})
"""Of the notation. They are no labels."""


def written_sentences(folders: Iterable[Path]) -> Iterator[Sentence]:
    for entry in (entry for folder in folders for entry in annotated.entries(folder)):
        if "MISSING" in entry.notation or entry.notation == annotated.BEYOND:
            continue
        query = ast.parse(entry.notation, mode="eval").body
        if labels := _labels_in_notation(query):
            whole = [each for each in entry.wordings if annotated.FOLLOWS not in each]
            yield from _sentences(labels, whole, _named_in(query))


def spider_sentences(questions: Iterable[Question]) -> Iterator[Sentence]:
    """Those on one table."""
    for question in questions:
        query = sqlglot.parse_one(question.sql, "mysql")  # where double quotes make a text, as in Spider
        tables = [each.name for each in query.find_all(exp.Table)]
        texts = [each for each in query.find_all(exp.Literal) if each.is_string]
        conditions = {each.left.name for each in query.find_all(exp.EQ) if each.right in texts}
        groups = {key.name for each in query.find_all(exp.Group) for key in each.expressions}
        columns = {each.name for each in query.find_all(exp.Column) if not each.name.lower().endswith("name")}
        if len(tables) == 1 and (
            labels := _labels(tables, columns - conditions - groups, conditions, groups)
        ):
            yield from _sentences(labels, [question.text], [each.name for each in texts])


def one_fact_sentences(domains: Sequence[Domain], random: Random) -> Iterator[Sentence]:
    for fact, _, words in written_pairs(domains, random):
        label, forward = fact.labels[0]
        labels = Labels(relation=label) if forward else Labels(condition=label)
        yield Sentence(labels, [*words_around_slot(" ".join(words)), END])


def _labels(*parts: Iterable[str]) -> Labels | None:
    """None if the query has several of a part."""
    spelled = [{spelled_out(label) for label in part} for part in parts]
    if not any(spelled) or any(len(part) > 1 for part in spelled):
        return None
    return Labels(*("".join(part) for part in spelled))


def _labels_in_notation(query: ast.expr) -> Labels | None:
    types, conditions, groups = _words_in(_start(query)), set[str](), set[str]()
    for node in ast.walk(query):
        match node:
            case ast.Compare(left, [ast.Eq()], [ast.Constant(str())]):
                conditions |= _words_in(left)
            case ast.Call(ast.Attribute(ast.Constant(), "inv"), [step]):
                conditions |= _words_in(step)
            case ast.Call(ast.Attribute(_, "group"), [key]):
                groups |= _words_in(key)
            case ast.Call(ast.Name("inv"), [ast.Attribute(ast.Name(members), link)]) if {link} == types:
                types, groups = {members}, types
    return _labels(types, _words_in(query) - types - conditions - groups, conditions, groups)


def _start(node: ast.expr) -> ast.expr:
    """The type or the name that the first chain of steps starts from."""
    match node:
        case ast.Call(ast.Name("owners")):
            return ast.Constant("")
        case ast.Attribute(source) | ast.Call(ast.Attribute(source)) | ast.Call(_, [source, *_]):
            return _start(source)
    return node


def _words_in(tree: ast.expr) -> set[str]:
    """Its types and relations."""
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {
        each.id if isinstance(each, ast.Name) else each.attr for each in found if each not in called
    } - _OWN_WORDS


def _named_in(query: ast.expr) -> list[str]:
    """Its names, but not the literals that it quotes."""
    nodes = list(ast.walk(query))
    quoted = [each for node in nodes if isinstance(node, ast.Call) for each in node.args]
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in quoted)
    return [text for text in texts if isinstance(text, str)]


def _sentences(labels: Labels, questions: Iterable[str], named: Sequence[str]) -> Iterator[Sentence]:
    """Those that spell out each name."""
    for question in questions:
        text = f" {' '.join(names.words(question))} "
        for name in named:
            text = text.replace(f" {' '.join(names.words(name))} ", f" {SLOT} ", 1)
        words = text.replace(f" the {SLOT}", f" {SLOT}").split()
        if words.count(SLOT) == len(named) and len(words) <= _MAX_WORDS:
            yield Sentence(labels, [*words, END])
