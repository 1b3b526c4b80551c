"""Near misses made by changing a question's words: a swap of names, a bound for a value, or one more word.

A name that is only cut short is no miss, and is made here to stand beside them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from typing import Any

from kbqa import names
from kbqa.english import content_stems
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.missing import MISSING, MISSING_STEP, is_complete
from kbqa.phrasing import inflected
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.schema import label_stems, spelled_out
from kbqa.store.protocol import NodeKind, Step
from kbqa.training.domains import COMMON
from kbqa.training.parser_data import Annotated, Annotation
from kbqa.training.reshaping.graph import bottom_up, steps_in, with_steps
from kbqa.values import ValueType, read_value

_UNKNOWN_TYPE = t.Instances((MISSING,))
_BEFORE_VALUES = r"(?:\b(in|on) |\bexactly |(?<= is | of )|(?<= has )|(?<= with | have | cost ))"
_BEFORE_NAMES = re.compile(r"(?i)\b(?:in|from|at|by|for|on|to|the|an?|does|did|do) $")
_CONTRASTS = {
    word: [other for other in meanings if other != own]
    for meanings in COMMON.contrasts
    for own in meanings
    for word in own.split()
}


class NearMisses:
    """On one graph."""

    def __init__(self, executor: Executor, random: Random) -> None:
        self._executor, self._random = executor, random
        self._labels = frozenset[str]().union(
            *(label_stems(each.label) for each in executor.index.relations.values())
        )

    def of(self, annotations: list[Annotation], share: float) -> Iterator[Annotation]:
        """Each way is tried on that share of the questions, times a weight for how seldom it can be taken."""
        ways: dict[Callable[[str, t.Query], Annotation | None], float] = {
            self._swapped: 8,
            self._bounded: 24,
            self._bounded_text: 1,
            self._sole: 24,
            self._hedged: 4,
            self._with_longer_name: 0.2,
            self._shortened: 2,
            self._with_step: 0.8,
            self._with_noun: 1.5,
            self._with_adjective: 1,
            self._contrasted: 12,
        }
        for text, query in annotations:
            for way, weight in ways.items() if query and is_complete(query) and FOLLOWS not in text else ():
                tries = range(int(share * weight + self._random.random()))
                yield from filter(None, (way(text, query) for _ in tries if query))

    def _swapped(self, text: str, query: t.Query) -> Annotation | None:
        """As "is France the capital of Paris", which is no question about the capital of France."""
        named = self._named(text, query)
        if not (isinstance(query, t.Compare) and len(named) == 2 == len(_nodes(query, t.Things))):
            return None
        (one, first), (other, second) = sorted(named.items(), key=lambda each: each[1].start())
        between = text[first.end() : second.start()]
        if first.end() >= second.start() or len(between.split()) + len(text[second.end() :].split()) < 2:
            return None
        swapped = text[: first.start()] + second[0] + between + first[0] + text[second.end() :]
        return Annotation(swapped, _replaced(query, {one: other, other: one}))

    def _bounded(self, text: str, query: t.Query) -> Annotation | None:
        """As "born since 1879", where the bound is itself a stored value."""
        literals = _nodes(query, t.Literal)
        equal = [
            each
            for each in _nodes(query, t.Compare)
            if each.comparison is t.Comparison.EQUAL and [each.right] == literals
        ]
        if (
            len(equal) != 1
            or not isinstance(walk := equal[0].left, t.Follow)
            or walk.path[-1].relation in self._executor.index.identifiers
        ):
            return None
        if not (
            found := re.search(rf"(?i){_BEFORE_VALUES}({re.escape(literals[0].text)})\b(?![.,:/-]\d)", text)
        ):
            return None
        is_date = read_value(found[2]).type is ValueType.DATE or bool(
            re.fullmatch(r"(?:1[5-9]|20)\d\d", found[2])
        )
        if is_date != bool(found[1]):
            return None
        comparison, phrases = self._random.choice(
            [*(COMMON.date_bounds if is_date else COMMON.number_bounds).items()]
        )
        changed = text[: found.start()] + self._random.choice(phrases).format(found[2]) + text[found.end() :]
        return Annotation(changed, _replaced(query, {equal[0]: replace(equal[0], comparison=comparison)}))

    def _bounded_text(self, text: str, query: t.Query) -> Annotation | None:
        """As "severity above Low"."""
        if not (options := self._stored_texts(text, query)):
            return None
        _, found = self._random.choice(options)
        before, phrase = text[: found.start()], self._random.choice(COMMON.text_bounds)
        if not phrase.startswith("{") and _BEFORE_NAMES.search(before):
            return None
        return Annotation(before + phrase.format(found[0]) + text[found.end() :], None)

    def _sole(self, text: str, query: t.Query) -> Annotation | None:
        """As "who only speaks Welsh", where some speak several languages."""
        options = [each for each in self._stored_texts(text, query) if self._has_several(each[0].left)]
        if not options or re.search(r"(?i)\b(only|and|or|not|both|but)\b|n't", text):
            return None
        equal, found = self._random.choice(options)
        before, after = text[: found.start()], text[found.end() :]
        verb = re.search(r"(?<= )[a-z]+ $", before)
        if verb and content_stems(verb[0].split()) and self._random.random() < 0.5:
            changed = f"{before[: verb.start()]}only {verb[0]}{found[0]}{after}"
        else:
            changed = before + self._random.choice(COMMON.exclusions).format(found[0]) + after
        is_one = t.Compare(t.Comparison.EQUAL, t.Aggregate(t.Function.COUNT, equal.left), t.Literal("1"))
        wheres = [each for each in _nodes(query, t.Where) if equal in t.conjuncts(each.condition)]
        narrowed = _replaced(query, {each: t.where(each, is_one) for each in wheres})
        return Annotation(changed, narrowed) if wheres else None

    def _hedged(self, text: str, _: t.Query) -> Annotation | None:
        """As "who almost won" and "shops near Cork"."""
        found, phrases = re.match(r"(?i)who ()\w+ed ", text), COMMON.hedges
        if not found:
            found, phrases = (
                re.search(r"(?:s|born|lives?|based|located) (in )[A-Z][a-z]+\W*$", text),
                COMMON.vicinities,
            )
        if not (found and (phrase := self._unknown(phrases, text))):
            return None
        return Annotation(f"{text[: found.start(1)]}{phrase} {text[found.end(1) :]}", None)

    def _with_longer_name(self, text: str, query: t.Query) -> Annotation | None:
        """As "Alien 2"."""
        if not ((named := self._named(text, query)) and (ending := self._unknown(COMMON.sequels, text))):
            return None
        things, found = self._random.choice([*named.items()])
        changed = f"{text[: found.end()]} {ending}{text[found.end() :]}"
        return Annotation(changed, _replaced(query, {things: t.Things((MISSING,))}))

    def _shortened(self, text: str, query: t.Query) -> Annotation | None:
        """As "Curie" for Marie Curie. The example is left out if that does not link her."""
        options = [found for found in self._named(text, query).values() if len(found[0].split()) > 1]
        if not options:
            return None
        found = self._random.choice(options)
        first, *_, last = found[0].split()
        short = last if self._random.random() < 0.8 else first
        taken = self._executor.graph.named([names.key_of(names.words(short))])
        is_name = short.isalpha() and len(short) > 3 and not (taken or label_stems(short) & self._labels)
        return Annotation(text[: found.start()] + short + text[found.end() :], query) if is_name else None

    def _with_step(self, text: str, query: t.Query) -> Annotation | None:
        """As "where was X's mother born"."""
        starts = {each.source for each in _nodes(query, t.Follow)}
        named = [each for each in self._named(text, query).items() if each[0] in starts]
        if not named or not (noun := self._unknown(COMMON.roles, text)):
            return None
        things, found = self._random.choice(named)
        is_owner = text[found.end() :].lstrip().startswith(("'", "’"))
        phrase = (
            f"{found[0]}'s {noun}" if is_owner or self._random.random() < 0.6 else f"the {noun} of {found[0]}"
        )
        changed = text[: found.start()] + phrase + text[found.end() :]
        return Annotation(changed, _replaced(query, {things: t.Follow(things, (MISSING_STEP,))}))

    def _with_noun(self, text: str, query: t.Query) -> Annotation | None:
        """As "which dentists were born in Cork"."""
        who = re.match(r"(?i)who (was|is|has|were|are|have|\w+ed) (?!the\b)", text)
        nouns = COMMON.professions if who or self._random.random() < 0.65 else COMMON.things
        if not (noun := self._unknown(nouns, text)):
            return None
        if who and not (isinstance(query, t.Follow) and query.path[-1].forward):
            is_plural, verb = self._random.random() < 0.6, who[1].lower()
            verb = {"was": "were", "is": "are", "has": "have"}.get(verb, verb) if is_plural else verb
            return Annotation(
                f"{text[0]}hich {inflected(noun, is_plural)} {verb} {text[who.end() :]}", _UNKNOWN_TYPE
            )
        if not (typed := self._typed(text, query)):
            return None
        members, found = typed
        changed = text[: found.start()] + inflected(noun, found.lastgroup == "many") + text[found.end() :]
        return Annotation(changed, _replaced(query, {members: _UNKNOWN_TYPE}))

    def _with_adjective(self, text: str, query: t.Query) -> Annotation | None:
        """As "how many overdue orders"."""
        if not (
            (typed := self._typed(text, query)) and (adjective := self._unknown(COMMON.adjectives, text))
        ):
            return None
        members, found = typed
        narrowed = t.Where(members, t.Exists(t.Follow(t.This(), (MISSING_STEP,))))
        return Annotation(
            f"{text[: found.start()]}{adjective} {text[found.start() :]}",
            _replaced(query, {members: narrowed}),
        )

    def _contrasted(self, text: str, query: t.Query) -> Annotation | None:
        """As "minimum load", where the graph has only the maximum."""
        relations = self._executor.index.relations
        options = [
            (key, found[0], meanings)
            for key in sorted({step.relation for step in steps_in(query)} & relations.keys())
            for word in names.words(spelled_out(relations[key].label))
            if (meanings := _CONTRASTS.get(word))
            and len(found := [*re.finditer(rf"(?i)\b{word}\b", text)]) == 1
        ]
        if not options:
            return None
        key, word, meanings = self._random.choice(options)
        other = self._random.choice(meanings).split()
        if content_stems(other) & (self._labels | content_stems(names.words(text))) or not self._unknown(
            other[:1], text
        ):
            return None
        missing = bottom_up(
            query, lambda node: with_steps(node, lambda step: MISSING_STEP if step.relation == key else step)
        )
        changed = text[: word.start()] + other[0] + text[word.end() :]
        return None if is_complete(missing) else Annotation(changed, missing)

    def _named(self, text: str, query: t.Query) -> dict[t.Things, re.Match[str]]:
        """The things of the query that the text names once, by their labels."""
        spelled = self._spelled(text, query)
        return {things: found for things, (kind, found) in spelled.items() if kind is not NodeKind.VALUE}

    def _spelled(self, text: str, query: t.Query) -> dict[t.Things, tuple[NodeKind, re.Match[str]]]:
        spelled = {}
        for things in _nodes(query, t.Things):
            node = self._executor.nodes(things.keys[:1])[things.keys[0]]
            found = [*re.finditer(rf"(?i)\b{re.escape(node.label)}\b", text)]
            if len(found) == 1:
                spelled[things] = node.kind, found[0]
        return spelled

    def _stored_texts(self, text: str, query: t.Query) -> list[tuple[t.Compare, re.Match[str]]]:
        """The query's tests for a stored text that the question spells once."""
        named = self._spelled(text, query)
        return [
            (each, named[each.right][1])
            for each in _nodes(query, t.Compare)
            if each.comparison is t.Comparison.EQUAL and each.right in named
            if named[each.right][0] is NodeKind.VALUE
        ]

    def _has_several(self, values: t.Expression) -> bool:
        match values:
            case t.Follow(t.This(), (Step(relation, True),)):
                subjects = self._executor.graph.column(relation).subjects
                return len(set(subjects.tolist())) < len(subjects)
        return False

    def _typed(self, text: str, query: t.Query) -> tuple[t.Instances, re.Match[str]] | None:
        """The query's one type, where the text has its noun after a word that asks."""
        types = _nodes(query, t.Instances)
        if len(types) != 1 or isinstance(query, t.Condition):
            return None
        label = spelled_out(self._executor.nodes(types[0].classes[:1])[types[0].classes[0]].label)
        many, one = (re.escape(inflected(label, each)) for each in (True, False))
        before = r"(?<=which )|(?<=many )|(?<=what )|(?<=all )|(?<=list )|(?<=list the )|(?<=number of )|^"
        found = re.search(rf"(?i)(?:{before})(?:(?P<many>{many})|(?P<one>{one}))\b", text)
        return (types[0], found) if found else None

    def _unknown(self, phrases: list[str], text: str) -> str:
        """One that is no name or label of the graph, or else the empty string."""
        phrase = self._random.choice(phrases)
        stems, key = content_stems(names.words(phrase)), names.key_of(names.words(phrase))
        is_known = stems & (self._labels | content_stems(names.words(text))) or self._executor.graph.named(
            [key]
        )
        return "" if is_known else phrase


def near_misses(source: Annotated, share: float, random: Random) -> Annotated:
    return source._replace(annotations=[*NearMisses(source.executor, random).of(source.annotations, share)])


def _nodes(query: t.Query, kind: type[Any]) -> list[Any]:
    return [*dict.fromkeys(each for each in t.descendants(query) if isinstance(each, kind))]


def _replaced(query: t.Query, changes: dict[Any, Any]) -> t.Query:
    tree: t.Query = bottom_up(query, lambda node: changes.get(node, node))
    return tree
