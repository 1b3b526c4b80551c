"""The ways to go on from a set, as trees in which `This` stands for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product

from kbqa.glossary.words import applied
from kbqa.linking.links import Match
from kbqa.linking.literals import Found, LiteralKind
from kbqa.linking.question import Question
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.items import Item
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.tree import Comparison, Function
from kbqa.store.protocol import Step
from kbqa.values import ValueKind

THIS = t.This()
_ORDERS = (Comparison.GREATER, Comparison.LESS)
_COMPARISONS = (Comparison.EQUAL, *_ORDERS, Comparison.AT_LEAST, Comparison.AT_MOST)
_SUMMARIES = (Function.SUM, Function.MEAN, Function.LEAST, Function.GREATEST, Function.MEDIAN)
_OF_SHARING = re.compile(r"\b(same|shar(e[ds]?|ing)|co|fellow|together|alongside)\b", re.I)
"""Only with one of these does a query go from things to a value, and on to others that have it."""
_OF_NAME = Shape(kind=ValueKind.TEXT)
_FEW_STEPS = 40
"""Things with more, as in Wikidata, get no conditions or rankings that take two steps."""


class Extensions:
    """For one question."""

    def __init__(
        self,
        question: Question,
        items: Sequence[Item],
        shared: Iterable[Item],
        schema: SchemaGraph,
        executor: Executor,
    ) -> None:
        """The `shared` values are tried though the question does not name them."""
        self._schema, self._executor, self._stems = schema, executor, {*question.content.values()}
        named = (each for each in items if _is_surely_name(each, question) or _is_one_of_two(each, schema))
        self._names = [*named, *shared]
        self._may_share = bool(_OF_SHARING.search(question.text))
        self.has_alternatives = "or" in question.words
        self._types = [each for each in items if each.sort is Sort.TYPE]
        self._literals = [each.literal for each in items if each.literal]
        self._relations = [
            each.key for each in items if each.sort is Sort.RELATION and each.key in schema.relations
        ]

    def starts(self) -> Iterator[t.Expression]:
        yield from (t.Things(each.nodes) for each in self._names)
        yield from (t.Instances(each.nodes) for each in self._types)
        for one, other in permutations(self._names, 2):
            if (
                one.span
                and other.span
                and one.span.stop <= other.span.start
                and one.shape.type == other.shape.type
            ):
                yield t.Combine(t.SetOperator.UNION, t.Things(one.nodes), t.Things(other.nodes))
        if not self._types:
            yield from (
                t.Owners(Step(key, True)) for key in self._relations if key in self._executor.index.relations
            )

    def onward(self, shape: Shape, may_deny: bool) -> Iterator[t.Expression]:
        """To other sets of things."""
        for step in self.steps(shape):
            if self._schema.ends[step].kind is ValueKind.THING or (self._may_share and self._is_fact(step)):
                yield self.walk(THIS, step)
            if self._schema.is_loop(step.relation) and not self._schema.is_mutual(step):
                yield t.Follow(THIS, (step,), repeats=True)
        for condition in self._conditions(shape):
            yield from (
                t.Where(THIS, each)
                for each in (condition, t.Not(condition))[: 1 + (may_deny or isinstance(condition, t.Exists))]
            )
        for value, descending, place in product(self._figures(shape), (True, False), self._places()):
            yield t.Top(THIS, (t.Order(value, descending),), *place)

    def is_detour(self, way: t.Expression, source: t.Expression) -> bool:
        """Straight back along the last step, a second ranking, or a search for what a name's steps reach."""
        match way:
            case t.Where(_, t.Compare(Comparison.EQUAL, _, t.Things())):
                return any(isinstance(each, t.Owners) for each in t.descendants(source))
        if isinstance(way, t.Follow) and isinstance(source, t.Follow):
            return way.path == t.reverse(source.path) and not self._may_share
        return isinstance(way, t.Top) and isinstance(source, t.Top)

    def summaries(self, shape: Shape) -> Iterator[t.Expression]:
        for function, value in product(_SUMMARIES, self._ordered(shape)):
            yield t.Aggregate(function, THIS, value)

    def commonest(self, shape: Shape, step: Step) -> Iterator[t.Expression]:
        """The value with the most or the fewest items, or with the highest or lowest total."""
        totals = (t.Aggregate(Function.SUM, THIS, each) for each in self._ordered(shape))
        for figure, descending in product((t.Aggregate(Function.COUNT, THIS), *totals), (True, False)):
            order = t.Order(figure, descending)
            yield t.Select(THIS, (t.GroupKey(),), (self.walk(THIS, step),), order=(order,), limit=1)

    def frequent(self, step: Step) -> Iterator[t.Expression]:
        """The values that more or fewer items have than a number says."""
        for literal, comparison in product(self._literals, _COMPARISONS):
            having = t.Compare(comparison, t.Aggregate(Function.COUNT, THIS), literal.value)
            yield from [t.Select(THIS, (t.GroupKey(),), (self.walk(THIS, step),), having)] * (
                literal.kind is LiteralKind.NUMBER
            )

    def claims(self, shape: Shape) -> Iterator[t.Condition]:
        yield t.Exists(THIS)
        for item in (*self._names, *self._types):
            other = t.Instances(item.nodes) if item.sort is Sort.TYPE else t.Things(item.nodes)
            is_alike = item.shape.type == shape.type and not item.shape.steps.isdisjoint(shape.steps)
            if item.span and (item.sort is Sort.TYPE or is_alike):
                yield t.Compare(Comparison.EQUAL, THIS, other)
        for value in self._ordered(shape):
            for comparison, literal in product(_COMPARISONS[:3], self._literals):
                yield t.Compare(comparison, value, literal.value)
            for item, comparison in product(self._names, _ORDERS):
                if value.source == THIS and value.path[0] in item.shape.steps:
                    yield t.Compare(comparison, value, self.walk(t.Things(item.nodes), value.path[0]))

    def steps(self, shape: Shape) -> list[Step]:
        schema, types = self._schema, self._executor.index.ontology.type_relations
        steps = [
            step
            for step in sorted(shape.steps)
            if step.relation in schema.relations
            and step.relation not in types
            and not schema.external_ids.is_unasked(step.relation, self._stems)
        ]
        schema.learn(self._executor, [step.relation for step in steps])
        return [*dict.fromkeys(Step(step.relation, step.forward or schema.is_mutual(step)) for step in steps)]

    def walk(self, source: t.Expression, step: Step) -> t.Follow:
        schema = self._schema
        return t.Follow(source, (step,), None, schema.is_mutual(step), False, schema.ends[step].are_mediators)

    def values(self, shape: Shape) -> Iterator[t.Expression]:
        """What a table may show of each item."""
        yield from (walk for walk in self._walks(shape) if not walk.to_mediators)
        yield from (each for each in self._figures(shape) if isinstance(each, t.Aggregate))

    def sortable(self, value: t.Expression) -> t.Expression:
        """Things are sorted by their names."""
        kind = self._schema.ends.get(value.path[0], _OF_NAME).kind if isinstance(value, t.Follow) else None
        if (kind is ValueKind.THING or value == THIS) and self._schema.name_step:
            return t.Text(t.Follow(value, (self._schema.name_step,)))
        return t.Text(value) if kind is ValueKind.TEXT else value

    def _places(self) -> Iterator[tuple[int, int]]:
        """Limits and offsets: of the first, of "the top 3" and of "the third"."""
        yield 1, 0
        for each in self._literals:
            count = (
                int(each.value.text)
                if isinstance(each.value, t.Literal) and each.value.text.isdecimal()
                else 0
            )
            if count > 1 and each.kind in (LiteralKind.NUMBER, LiteralKind.ORDINAL):
                yield (count, 0) if each.kind is LiteralKind.NUMBER else (1, count - 1)

    def _is_fact(self, step: Step) -> bool:
        """Neither a name nor a key."""
        index = self._executor.index
        return step.relation in index.relations and step.relation not in index.identifiers

    def _may_compare(self, value: t.Expression, literal: Found) -> bool:
        kind = self._schema.ends[value.path[0]].kind if isinstance(value, t.Follow) else ValueKind.NUMBER
        return literal.kind is LiteralKind.YEAR or (literal.kind is LiteralKind.DATE) == (
            kind is not ValueKind.NUMBER
        )

    def _walks(self, shape: Shape) -> Iterator[t.Follow]:
        """Of one step, and of two where the first leads to things."""
        steps = self.steps(shape)
        for step in steps:
            yield (first := self.walk(THIS, step))
            if len(steps) <= _FEW_STEPS and (end := self._schema.ends[step]).kind is ValueKind.THING:
                onward = self.steps(end)
                yield from (
                    self.walk(first, each)
                    for each in onward
                    if len(onward) <= _FEW_STEPS and each != step.reversed()
                )

    def _ordered(self, shape: Shape) -> Iterator[t.Follow]:
        """The walks to numbers and dates."""
        for walk in self._walks(shape):
            (step,) = walk.path
            if (self._schema.ends[step].kind or 0) >= ValueKind.NUMBER and self._is_fact(step):
                yield walk

    def _figures(self, shape: Shape) -> Iterator[t.Expression]:
        """What things can be ranked or picked by."""
        for walk in self._ordered(shape):
            yield walk
            if isinstance(walk.source, t.Follow) and not walk.source.path[0].forward:
                yield t.Aggregate(Function.SUM, walk.source, self.walk(THIS, walk.path[0]))
        for step in self.steps(shape):
            if self._schema.ends[step].kind is ValueKind.THING:
                yield t.Aggregate(Function.COUNT, self.walk(THIS, step))

    def _conditions(self, shape: Shape) -> Iterator[t.Condition]:
        for walk in self._walks(shape):
            back = {walk.path[0].reversed(), *walk.path * walk.both_ways}
            for item in self._names:
                if not back.isdisjoint(item.shape.steps):
                    yield t.Compare(Comparison.EQUAL, walk, t.Things(item.nodes))
            if walk.source == THIS:
                yield t.Exists(walk)
        yield from self._by_identity(shape)
        for literal in self._literals:
            for value, comparison in product(self._figures(shape), _COMPARISONS):
                if self._may_compare(value, literal):
                    yield t.Compare(comparison, value, literal.value)
            if shape.are_mediators and literal.kind in (LiteralKind.YEAR, LiteralKind.DATE):
                yield t.During(literal.value)
        for value, comparison in product(self._ordered(shape), _ORDERS):
            yield from self._against_others(value, comparison, shape)

    def _by_identity(self, shape: Shape) -> Iterator[t.Condition]:
        for item in self._types:
            if item.span and shape.type is None:
                yield t.Compare(Comparison.EQUAL, THIS, t.Instances(item.nodes))
        for item in self._names:
            if item.span and item.shape.type == shape.type:
                yield t.Compare(Comparison.UNEQUAL, THIS, t.Things(item.nodes))

    def _against_others(self, value: t.Follow, comparison: Comparison, shape: Shape) -> Iterator[t.Condition]:
        """More than the item's own manager has, than what is named has, or than the average."""
        (step,) = value.path
        if value.source != THIS and step in shape.steps:
            yield t.Compare(comparison, self.walk(THIS, step), value)
        extreme = Function.GREATEST if comparison is Comparison.GREATER else Function.LEAST
        for item in (each for each in self._names if each.span):
            things = t.Things(item.nodes)
            first = value.source.path[0] if isinstance(value.source, t.Follow) else step
            if first in item.shape.steps:
                yield t.Compare(comparison, value, applied(value, things))
            for back in (
                self.steps(item.shape) if item.shape.kind is ValueKind.TEXT and value.source == THIS else ()
            ):
                if step in self._schema.ends[back].steps:
                    yield t.Compare(comparison, value, t.Aggregate(extreme, self.walk(things, back), value))
        if value.source == THIS:
            yield t.Compare(comparison, value, t.Aggregate(Function.MEAN, t.Owners(step), value))


def _is_surely_name(item: Item, question: Question) -> bool:
    """Any word is part of some name."""
    if item.sort is not Sort.NAME or item.link is None:
        return False
    span = item.link.span
    is_marked = span.start in question.capitals or (
        span == question.likeliest[0] and not question.is_common_word(span)
    )
    return item.link.match < Match.PART or is_marked


def _is_one_of_two(item: Item, schema: SchemaGraph) -> bool:
    """A question need not spell a yes or a sex. Any other value would fit a few answers by luck."""
    return item.sort is Sort.CHOICE and len(schema.choices.get(item.key, ())) == 2
