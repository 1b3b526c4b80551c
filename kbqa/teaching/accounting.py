"""Scores how well a query accounts for a question's words. Each word counts once, and each part has a cost.

Of the queries that give the same answers, this tells the one that was meant from those that are lucky.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbqa import english
from kbqa.glossary.templates import ranked_by
from kbqa.linking.links import Match
from kbqa.linking.question import Question
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.items import Item
from kbqa.parsing.labels import Label
from kbqa.parsing.parser import Parser
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.tree import Comparison, Function
from kbqa.store.protocol import Step

_STEP, _JOIN, _OPERATOR, _CLAUSE, _UNNAMED, _BACKWARD = 0.4, 0.15, 0.45, 0.05, 0.8, 0.15
"""Costs."""
_ANY_WORD, _LIKENESS, _NEAR_NAME = 0.33, 0.2, 0.7
"""Gains: of a relation for a word that it may be jargon for, for its label's fit, and of part of a name."""
_RELATIONAL = 0.25
"""A further gain for the noun of "X's partner" or "the partner of X", which stands for some relation."""
_SURE_FIT = 0.45
_CUES = {
    Function.COUNT: "many number count total",
    Function.SUM: "total sum combined overall altogether much many",
    Function.MEAN: "average mean avg",
    Function.MEDIAN: "median",
    Function.LEAST: "minimum min lowest smallest earliest least",
    Function.GREATEST: "maximum max highest largest latest biggest",
    Comparison.GREATER: "more over above after greater larger higher longer later bigger older younger",
    Comparison.LESS: "less fewer under below before smaller lower shorter earlier older younger",
    Comparison.AT_LEAST: "least since between",
    Comparison.AT_MOST: "most until between",
}
_HIGHEST = "top maximum max most highest largest biggest greatest longest"
_LOWEST = "bottom minimum min least fewest lowest smallest shortest"
_AT_ANY_DEPTH = "all any total depth indirectly ancestors descendants under"
_DENYING = " ".join(english.NEGATIONS)
_LAST = ((0.0, -1),)
"""The `near` of a part that guesses at no word, and takes its own after the names have taken theirs."""


class Part(NamedTuple):
    cost: float
    spelled: tuple[frozenset[int], ...] = ()
    """For each of its own words, the places that have it. It takes one of each."""
    near: tuple[tuple[float, int], ...] = ()
    """If it takes none of those, it takes the first of these places that is left, for that gain."""
    gain: float = 1.0
    unspelled: float = 0.0
    """What it costs besides if it takes none of its own words, as a name does that is used twice."""


class Tally(NamedTuple):
    score: float
    left: frozenset[int]
    """The places of the words that nothing has taken."""
    idle: float = 0.0
    """The cost of the steps and operators that no word asked for."""
    guessed: frozenset[int] = frozenset()
    """The places of the words that were taken with little likeness."""


class Account:
    """For one question."""

    def __init__(self, question: Question, items: Sequence[Item], parser: Parser, executor: Executor) -> None:
        self._question, self._executor = question, executor
        self._schema, self._labels = parser.schema, parser.labels
        self._items = sorted((each for each in items if each.span), key=_by_closeness)
        self.start = Tally(0, frozenset(range(len(question.words))))
        self._vectors = {at: self._labels.of(question.words[at]).vectors[0] for at in question.content}
        self._steps: dict[Step, list[Part]] = {}
        self._cues: dict[str, frozenset[int]] = {}
        words = question.words
        superlatives = " ".join(word for word in words if word.endswith("st") and english.compares(word))
        self._ranking = {
            descending: self._places(f"{superlatives} {own}") - self._places(other)
            for descending, own, other in ((True, _HIGHEST, _LOWEST), (False, _LOWEST, _HIGHEST))
        }
        self._relational = {
            at
            for at in question.content.keys() - self._places("number order")
            if "s" in words[at - 1 : at] or "of" in words[at + 1 : at + 2]
        }

    def of(self, query: t.Query) -> Tally:
        return self.added(self.start, self.parts(query))

    def parts(self, query: t.Query) -> list[Part]:
        """Names first, and then the labels that fit best."""
        parts = [part for node in t.descendants(query) for part in self._parts(node)]
        return sorted(
            parts,
            key=lambda each: (bool(each.near), not any(each.spelled), -max(each.near, default=(0, 0))[0]),
        )

    def added(self, tally: Tally, parts: Sequence[Part]) -> Tally:
        score, left, idle, guessed = tally
        for cost, spelled, near, gain, unspelled in parts:
            taken = [min(free) for places in spelled if (free := places & left)]
            score += (gain * len(taken) or -unspelled) - cost
            for fit, at in () if taken else near:
                if at in left:
                    score, taken = score + fit + _RELATIONAL * (at in self._relational), [at]
                    guessed |= {at} if fit < _SURE_FIT else set()
                    break
            left, idle = left.difference(taken), idle + cost * (not taken and abs(cost) > _JOIN)
        return Tally(score, left, idle, guessed)

    def unspelled(self, query: t.Query) -> frozenset[int]:
        """The places of the words that are no name, label or operator of the query."""
        return self.added(self.start, [each._replace(near=()) for each in self.parts(query)]).left

    def spells_as_much(self, query: t.Query, other: t.Query) -> bool:
        """Types aside, whose words any step from their things accounts for."""
        types = (each.span.places for each in self._items if each.span and each.sort is Sort.TYPE)
        return self.unspelled(query) <= self.unspelled(other).union(*types)

    def is_whole(self, query: t.Query) -> bool:
        """Whether it spells every telling word, and has no part that none asked for."""
        return not self.of(query).idle and self.unspelled(query).isdisjoint(self._question.content)

    def has_word_for(self, node: t.Things | t.Instances | t.Aggregate) -> bool:
        return all(any(part.spelled) for part in self._parts(node))

    def passes_over_a_name(self, tally: Tally) -> bool:
        """Or over a number or a date."""
        capitals = self._question.capitals
        return any(
            tally.left.issuperset(each.span.places)
            for each in self._items
            if each.span and (each.literal or (each.sort is Sort.NAME and each.span.start in capitals))
        )

    def unknown_nouns(self, tally: Tally) -> frozenset[int]:
        """The places of such nouns as that of "X's partner", where it guesses at them or passes over them."""
        return (tally.guessed | tally.left) & self._relational

    def passes_over_a_number(self, tally: Tally) -> bool:
        spans = (each.span for each in self._items if each.literal and each.span)
        words = self._question.words
        return any(words[each.start].isdigit() and tally.left.issuperset(each.places) for each in spans)

    @property
    def may_deny(self) -> bool:
        return bool(self._places(_DENYING))

    def is_unasked(self, node: t.Query | t.Order) -> bool:
        """Whether it picks an extreme, or compares things, with no word that asks for that."""
        match node:
            case t.Top(order=(first, *_), limit=1) | t.Select(order=(first, *_), limit=1):
                return not self._ranking[first.descending]
            case t.Compare(kind, _, right) if kind in _CUES and not isinstance(right, t.Literal | t.Period):
                return not self._places(f"{_CUES[kind]} than")
        return False

    def _parts(self, node: t.Query | t.Order) -> Iterator[Part]:
        match node:
            case t.Things(keys):
                yield self._mention(next((each for each in self._items if {*keys} <= {*each.nodes}), None))
            case t.Literal() | t.Period():
                yield self._literal(node)
            case t.Instances(classes):
                yield self._type(classes[0], _CLAUSE)
            case t.Owners():
                yield Part(_JOIN)
            case t.Follow(_, path, repeats=repeats):
                yield from (part for step in path for part in self._step(step))
                yield from [self._cue(_AT_ANY_DEPTH)] * repeats
            case t.Aggregate(kind) | t.Compare(kind) if kind in _CUES:
                yield self._cue(_CUES[kind], _OPERATOR + _CLAUSE * ("=" in kind))
            case t.Not(t.Exists()):  # a word such as "outstanding" may stand for a missing value
                yield self._cue(_DENYING, _JOIN)
            case t.Not() | t.Compare(Comparison.UNEQUAL) | t.Combine(t.SetOperator.DIFFERENCE):
                yield self._cue(f"{_DENYING} other else", _UNNAMED)
            case t.Order(value, descending):
                is_count = isinstance(value, t.Aggregate) and value.function is Function.COUNT
                yield self._cue("", _UNNAMED)._replace(spelled=(self._ranking[descending],))
                yield Part(-_OPERATOR * is_count)  # "most" stands for the count too
            case t.Top() | t.Select():
                numbers = {ranked_by(node, "limit"), ranked_by(node, "place")} - {None, 1}
                yield from (self._literal(t.Literal(str(number))) for number in numbers)
            case t.Or() | t.Combine(t.SetOperator.UNION):
                yield self._cue("or")
            case t.Arithmetic() | t.Combine() | t.Exists():
                yield Part(_OPERATOR)
            case t.Where() | t.DatePart():
                yield Part(_CLAUSE)

    def _literal(self, value: t.Literal | t.Period) -> Part:
        item = next((each for each in self._items if each.literal and each.literal.value == value), None)
        if item or isinstance(value, t.Period):
            return self._mention(item)
        return self._spelling(self._labels.of(value.text), _STEP)

    def _mention(self, item: Item | None) -> Part:
        if not (item and item.span):
            return Part(_UNNAMED)
        places = [at for at in item.span.places if at in self._question.content] or [item.span.start]
        gain = _NEAR_NAME if item.link and item.link.match >= Match.PART else 1.0
        return Part(_CLAUSE, tuple(frozenset([at]) for at in places), gain=gain, unspelled=_UNNAMED)

    def _type(self, key: int, cost: float) -> Part:
        named = next((each for each in self._items if each.sort is Sort.TYPE and each.key == key), None)
        label = self._schema.type_labels.get(key) or self._executor.nodes([key])[key].label
        return (self._mention(named) if named else self._spelling(self._labels.of(label), cost))._replace(
            cost=cost, unspelled=0
        )

    def _step(self, step: Step) -> list[Part]:
        if step not in self._steps:
            self._steps[step] = (
                [*self._parts_of_step(step)] if step.relation in self._schema.relations else [Part(_JOIN)]
            )
        return self._steps[step]

    def _parts_of_step(self, step: Step) -> Iterator[Part]:
        """The types at its ends account for their words too."""
        schema, labels = self._schema, self._labels
        schema.learn(self._executor, [step.relation])
        end, start = schema.ends[step], schema.ends[step.reversed()]
        own = [labels.of(labels.text(step.relation)), *labels.aliases(step.relation)]
        fits = {
            at: max(float((each.vectors @ vector).max()) for each in own)
            for at, vector in self._vectors.items()
        }
        is_join = start.are_mediators or (bool(schema.tables) and schema.is_anonymous(step))
        cost = _JOIN if is_join else _STEP - _LIKENESS * max(fits.values(), default=0)
        cost += _BACKWARD * (not step.forward and schema.is_loop(step.relation))
        near = sorted(((max(fit, _ANY_WORD), at) for at, fit in fits.items()), reverse=True)
        spelled = max(
            (self._spelling(each, cost) for each in own), key=lambda part: sum(map(bool, part.spelled))
        )
        yield spelled._replace(near=_LAST if is_join else tuple(near))
        for type in {end.type, start.type} - {None}:
            yield self._type(type or 0, 0)._replace(near=_LAST, gain=1 - _CLAUSE)

    def _spelling(self, label: Label, cost: float) -> Part:
        content = self._question.content
        return Part(
            cost,
            tuple(frozenset(at for at in content if content[at] == stem) for stem in sorted(label.stems)),
        )

    def _cue(self, words: str, cost: float = _OPERATOR) -> Part:
        return Part(cost, (self._places(words),), gain=cost + 1 - _OPERATOR)

    def _places(self, words: str) -> frozenset[int]:
        if words not in self._cues:
            own = words.split()
            self._cues[words] = frozenset(at for at, word in enumerate(self._question.words) if word in own)
        return self._cues[words]


def _by_closeness(item: Item) -> tuple[bool, int]:
    return bool(item.link and item.link.match >= Match.PART), -item.span.length if item.span else 0
