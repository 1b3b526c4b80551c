"""Defined words and backward aliases: what each means for one item, and where a question uses it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple, TypeVar, cast

from kbqa.english import EMPTY_WORDS
from kbqa.errors import InputError, Unanswerable
from kbqa.glossary.entries import Alias, Definition
from kbqa.glossary.kinds import Kind, adjective_in, kind_in
from kbqa.glossary.templates import read_tree
from kbqa.glossary.wordings import Tokens, tokens_of
from kbqa.linking.links import Match
from kbqa.linking.literals import literals_in
from kbqa.linking.question import Span
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.parsing.virtual import Virtual
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.paths import start_of
from kbqa.query.schema import label_stems, spelled_out
from kbqa.store.protocol import Step
from kbqa.tree_json.writing import BACKWARD, Json
from kbqa.values import ValueKind

_Tree = TypeVar("_Tree", bound=t.Query | t.Order)
_BY_SOURCE = (t.Follow, t.Where, t.Top, t.Aggregate, t.DatePart, t.Text, t.Exists, t.Select)


class Sort(Enum):
    MEASURE = 0
    """A value for each item."""
    TOTAL = 1
    """A value for any set of items, which `This` then stands for."""
    SET = 2
    PATH = 3


class Meaning(NamedTuple):
    sort: Sort
    owners: t.Instances | t.Owners
    body: Any
    """An expression or, for a set, a condition. It speaks of `This`."""


class Word(NamedTuple):
    key: str
    name: str
    meaning: Meaning
    virtual: Virtual
    is_hint: bool = False
    kind: Kind | None = None


class Use(NamedTuple):
    word: Word
    span: Span


def applied(body: _Tree, item: t.Expression) -> _Tree:
    """With `item` for each `This` that no inner ranking, condition or total has taken for its own."""
    if isinstance(body, t.This):
        return cast("_Tree", item)
    if isinstance(body, _BY_SOURCE):
        return cast("_Tree", replace(body, source=applied(body.source, item)))
    return t.rebuilt(body, lambda child: applied(child, item))


def meaning_of(tree: t.Query) -> Meaning:
    """Of a definition's tree, which is a query that can be run."""
    match tree:
        case t.Where(t.Instances() | t.Owners() as owners, condition):
            return Meaning(Sort.SET, owners, condition)
        case t.Select(t.Instances() | t.Owners() as owners, (body,), None | (), None, ()):
            is_path = isinstance(body, t.Follow) and start_of(body) == t.This()
            return Meaning(
                Sort.TOTAL if tree.group_by == () else Sort.PATH if is_path else Sort.MEASURE, owners, body
            )
    raise InputError("Its tree is neither a Where nor a Select of one column, over a type or owners.")


def is_backward(alias: Alias) -> bool:
    return (alias.target or "").startswith(BACKWARD)


def shape_of(things: t.Expression, schema: SchemaGraph, executor: Executor) -> Shape:
    match things:
        case t.Instances(classes):
            return schema.members(executor, classes[0])
        case t.Owners(step) if step.relation in schema.relations:
            schema.learn(executor, [step.relation])
            return schema.ends[step.reversed()]
        case t.Follow(_, path):
            return shape_of(t.Owners(path[-1].reversed()), schema, executor)
    return Shape(kind=ValueKind.THING)


class Words:
    """For one version of a graph. A word is looked up when a question first has part of it."""

    def __init__(self, entries: Sequence[tuple[str, Definition | Alias]], are_hints: bool = False) -> None:
        """Each with the id by which a reply names it.

        A hint that does not fit the graph is passed over, where any other word is a reason to decline.
        """
        self._entries: dict[str, list[Definition | Alias]] = {}
        self._words: dict[str, Word | None] = {}
        self._are_hints = are_hints
        self._ids = {entry.key: id for id, entry in entries}
        for entry in {each.key: each for _, each in entries}.values():
            for first in tokens_of(entry.name).texts[:1]:
                self._entries.setdefault(first, []).append(entry)

    def may_be_in(self, text: str) -> bool:
        return bool(self._entries) and not self._entries.keys().isdisjoint(tokens_of(text).texts)

    def uses(self, search: Search, schema: SchemaGraph) -> list[Use]:
        """Of two that overlap the longer counts. So does a name or a label of the graph that is longer."""
        tokens, uses = tokens_of(search.question.text), list[Use]()
        entries = [each for text in dict.fromkeys(tokens.texts) for each in self._entries.get(text, ())]
        for entry in sorted(entries, key=lambda each: -len(each.name)):
            whole = self._word(entry, schema, search.executor)
            found = [(whole, each) for each in _runs(entry.name, whole, tokens, search, schema)]
            for word, places in found or _adjectives_of_kind(whole, tokens, search, schema):
                span = search.question.span_at(*tokens.extent(places))
                is_taken = any(span.overlaps(each.span) and span != each.span for each in uses)
                if (
                    not span.length
                    or is_taken
                    or _is_part(span, places, search, schema, self._are_hints or not word)
                ):
                    continue
                if not (word or self._are_hints):
                    raise Unanswerable(
                        f'The meaning of "{entry.name}" no longer fits the graph. Define it again.'
                    )
                uses += [Use(word, span)] if word else []
        return uses

    def _word(self, entry: Definition | Alias, schema: SchemaGraph, executor: Executor) -> Word | None:
        """None if it does not fit the graph."""
        if entry.key not in self._words:
            word = None
            with suppress(InputError):
                meaning = meaning_of(read_tree(_tree_of(entry, schema, executor), executor))
                word = Word(
                    self._ids[entry.key],
                    entry.name,
                    meaning,
                    _virtual(entry.name, meaning, schema, executor),
                    self._are_hints,
                    kind_in(entry.name, meaning.body, executor) if meaning.sort is Sort.SET else None,
                )
            executor.check()  # a time limit that has run out is an InputError too
            self._words[entry.key] = word
        return self._words[entry.key]


def _tree_of(entry: Definition | Alias, schema: SchemaGraph, executor: Executor) -> Json | None:
    if isinstance(entry, Definition):
        return entry.tree
    key = executor.index.ontology.keys.get((entry.target or "").removeprefix(BACKWARD), 0)
    schema.learn(executor, {key} & schema.relations.keys())
    step = {"path": [entry.target], "both_ways": schema.is_mutual(Step(key, True))}
    walk = {"op": "Follow", "source": {"op": "This"}, **step}
    return {"op": "Select", "source": {"op": "Owners", "step": entry.target}, "columns": [walk]}


def _virtual(name: str, meaning: Meaning, schema: SchemaGraph, executor: Executor) -> Virtual:
    """ "Late orders" are the orders whose "late" is yes."""
    start, label = shape_of(meaning.owners, schema, executor), name.lower()
    if meaning.sort is Sort.SET:
        noun = "" if start.type is None else schema.type_labels.get(start.type, "")
        return Virtual(
            adjective_in(name, noun) or label, start, Shape(kind=ValueKind.TEXT), is_yes_or_no=True
        )
    if meaning.sort is Sort.PATH:
        return Virtual(label, start, shape_of(meaning.body, schema, executor))
    return Virtual(label, start, Shape(kind=ValueKind.NUMBER))


def _runs(name: str, word: Word | None, tokens: Tokens, search: Search, schema: SchemaGraph) -> list[range]:
    """ "Late" without its noun counts where the question speaks of orders, or names one."""
    whole = tokens_of(name).texts
    short = tokens_of(word.virtual.label).texts if word else whole
    runs = [each[: len(short)] for each in tokens.runs_of(whole)]
    if not word or short == whole:
        return runs
    alone = [each for each in tokens.runs_of(short) if each not in runs and _is_predicate(each, tokens)]
    if not alone or any(tokens.runs_of(whole[len(short) :])):
        return runs + alone
    things = (each.nodes for links in search.links.values() for each in links if each.match < Match.PART)
    is_named = any(
        schema.shape_of(search.executor, nodes).type == word.virtual.start.type for nodes in things
    )
    return runs + alone * is_named


def _adjectives_of_kind(
    word: Word | None, tokens: Tokens, search: Search, schema: SchemaGraph
) -> list[tuple[Word, range]]:
    """The "big" of "big dogs" counts alone where the question speaks only of dogs."""
    if not (word and word.kind):
        return []
    runs = [
        each for each in tokens.runs_of(tokens_of(word.kind.adjective).texts) if _is_predicate(each, tokens)
    ]
    others = (label for key, label in schema.type_labels.items() if key != word.virtual.start.type)
    if not (runs and word.kind.is_subject_of(search, frozenset[str]().union(*map(label_stems, others)))):
        return []
    alone = word._replace(virtual=word.virtual._replace(label=word.kind.adjective))
    return [(alone, each) for each in runs]


def _is_predicate(places: range, tokens: Tokens) -> bool:
    """Unlike the "long" of "how long" or of "long albums"."""
    after = tokens.texts[places.stop : places.stop + 1]
    return tokens.texts[places[0] - 1] != "how" and (EMPTY_WORDS | {"per", "but"}).issuperset(after)


def _is_part(span: Span, places: range, search: Search, schema: SchemaGraph, or_all: bool) -> bool:
    """Of a name, an amount or a label: "price" in "unit price". With `or_all`, a whole label counts too."""
    tokens = tokens_of(search.question.text)
    amounts = (tokens.covering(each.start, each.end) for each in literals_in(search.question.text))
    if search.longer_name(span) or any(places[0] in each and each != places for each in amounts):
        return True
    first = tokens.texts[places[0]][:3]
    labels = (each.label for each in schema.relations.values() if first in each.label.lower())
    return any(
        run[0] <= places[0] and places.stop <= run.stop and (or_all or run != places)
        for label in labels
        for run in tokens.runs_of(tokens_of(spelled_out(label)).texts)
    )
