"""The ways to go on from a set, as trees in which `This` stands for it."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from kbqa.linking.literals import LiteralKind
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
_FEW_STEPS = 40
"""Things with more, as in Wikidata, get no conditions or rankings that take two steps."""


class Extensions:
    """For one question."""

    def __init__(
        self, question: Question, items: Sequence[Item], schema: SchemaGraph, executor: Executor
    ) -> None:
        self._schema, self._executor, self._stems = schema, executor, {*question.content.values()}
        self._names = [each for each in items if each.sort in (Sort.NAME, Sort.CHOICE)]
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
            if self._schema.ends[step].kind is ValueKind.THING or self._leads_to_category(step):
                yield self.walk(THIS, step)
            if self._schema.is_loop(step.relation) and not self._schema.is_mutual(step):
                yield t.Follow(THIS, (step,), repeats=True)
        for condition in self._conditions(shape):
            yield from (t.Where(THIS, each) for each in (condition, t.Not(condition))[: 1 + may_deny])
        numbers = (
            each.value for each in self._literals if each.kind in (LiteralKind.NUMBER, LiteralKind.ORDINAL)
        )
        counts = [int(each.text) for each in numbers if isinstance(each, t.Literal) and each.text.isdecimal()]
        places = [(1, 0), *(each for count in counts if count > 1 for each in ((count, 0), (1, count - 1)))]
        for value, descending, place in product(self._figures(shape), (True, False), places):
            yield t.Top(THIS, (t.Order(value, descending),), *place)

    def summaries(self, shape: Shape) -> Iterator[t.Expression]:
        for function, value in product(_SUMMARIES, self._ordered(shape)):
            yield t.Aggregate(function, THIS, value)

    def commonest(self, shape: Shape, step: Step) -> Iterator[t.Expression]:
        """The value with the most or the fewest items, or with the highest or lowest total."""
        totals = (t.Aggregate(Function.SUM, THIS, each) for each in self._ordered(shape))
        for figure, descending in product((t.Aggregate(Function.COUNT, THIS), *totals), (True, False)):
            order = t.Order(figure, descending)
            yield t.Select(THIS, (t.GroupKey(),), (self.walk(THIS, step),), order=(order,), limit=1)

    def claims(self, shape: Shape) -> Iterator[t.Condition]:
        yield t.Exists(THIS)
        for item in (*self._names, *self._types):
            other = t.Instances(item.nodes) if item.sort is Sort.TYPE else t.Things(item.nodes)
            if item.span and (item.sort is Sort.TYPE or item.shape.type == shape.type):
                yield t.Compare(Comparison.EQUAL, THIS, other)
        for value in self._ordered(shape):
            others = [*(each.value for each in self._literals)]
            for comparison, right in product(_COMPARISONS[:3], others):
                yield t.Compare(comparison, value, right)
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

    def _leads_to_category(self, step: Step) -> bool:
        """Things may share it, as in "born in the same year"."""
        return (
            step.relation in self._executor.index.relations
            and step.relation not in self._executor.index.identifiers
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
            if (
                self._schema.ends[step].kind or 0
            ) >= ValueKind.NUMBER and step.relation not in self._executor.index.identifiers:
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
        """More than a named thing has, than the item's own manager has, or than the average."""
        (step,) = value.path
        if value.source != THIS and step in shape.steps:
            yield t.Compare(comparison, self.walk(THIS, step), value)
        if value.source == THIS:
            for item in self._names:
                if item.span and step in item.shape.steps:
                    yield t.Compare(comparison, value, self.walk(t.Things(item.nodes), step))
            yield t.Compare(comparison, value, t.Aggregate(Function.MEAN, t.Owners(step), value))
