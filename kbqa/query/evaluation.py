"""Evaluates a planned tree. Each node is evaluated once, for all the items that it is asked about."""

from datetime import datetime
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.query import (
    arithmetic,
    calendar,
    conditions,
    languages,
    row_units,
    selection,
    sharing,
    stated_units,
    tree,
)
from kbqa.query.aggregation import aggregated
from kbqa.query.bags import ROOT, Bag, Items, Nodes, Origin, Scope, Texts, nodes_of, paired
from kbqa.query.coercion import Coercion
from kbqa.query.combining import combined
from kbqa.query.deadline import check
from kbqa.query.joins import ALL, Mask, compose, ranges, repeated, rows_where, sizes_of
from kbqa.query.measures import Measures
from kbqa.query.provenance import abridged, both, taken
from kbqa.query.traversal import Traversal
from kbqa.query.tree import Expression
from kbqa.store.protocol import Step
from kbqa.values import ValueType, read_value

_Ends = TypeVar("_Ends", Nodes, Texts)


class Evaluator:
    """A `Context`. Nothing that it holds refers back to it, so its columns are freed with it."""

    def __init__(self, traversal: Traversal, now: datetime, plan: tree.Query) -> None:
        self._traversal, self._ontology, self._plan = traversal, traversal.ontology, plan
        self._index = traversal.index
        self.trace, self.coercion, self.now = traversal.trace, Coercion(traversal), now

    def bag(self, expression: Expression, scope: Scope) -> Bag[Items]:
        check()
        if scope is not ROOT:
            if scope.known and (known := scope.known.get(id(expression))) is not None:
                return known
            if not tree.is_correlated(expression):
                return _for_each(self.bag(expression, ROOT), scope.size)
        bag = self._bag(expression, scope)
        if isinstance(bag.items, Measures) and bag.items.row_units is not None:
            bag = bag.holding(row_units.simplified(bag.items))
        if not isinstance(bag.items, Nodes):
            self.trace.shapes[id(expression)] = bag.items if isinstance(bag.items, Measures) else None
        return bag

    def measures(self, expression: Expression, scope: Scope) -> Bag[Measures]:
        return self.coercion.measures(self.bag(expression, scope), expression)

    def _bag(self, expression: Expression, scope: Scope) -> Bag[Items]:
        match expression:
            case tree.Follow():
                return self._follow(expression, scope)
            case tree.Things():
                things = nodes_of(np.array(sorted({*expression.keys}), np.intp))
                return (
                    things if self._ontology.same_as is None else self._traversal.unified(things).distinct()
                )
            case tree.This() if scope.this is not None:
                return scope.this
            case tree.Where():
                return conditions.kept(self.bag(expression.source, scope), expression.condition, self)
            case tree.GroupKey(place) if 0 <= place < len(scope.keys):
                return scope.keys[place]
            case tree.Owners(step, both_ways):
                return self._traversal.owners(self._ontology.branches(step, both_ways)).distinct()
            case tree.Top() | tree.Aggregate():
                return self._summary(expression, scope)
            case tree.Combine():
                return combined(expression, scope, self)
            case tree.Arithmetic():
                return self._calculate(expression, scope)
            case tree.DatePart(part, source):
                self.coercion.put_on_calendar(source)
                dates = self.measures(source, scope)
                return dates.holding(calendar.part_of(dates.items, part)).distinct()
            case tree.Text(source):
                return self.coercion.texts(self.bag(source, scope)).distinct()
            case tree.Literal(text):
                value = read_value(text)
                is_text = value.type in (ValueType.TEXT, ValueType.MISSING)
                return Bag(ALL, Texts.of([text]) if is_text else Measures.of(value))
            case tree.Select():
                return selection.first_column(expression, self).distinct()
        raise Unanswerable(f"The query has a {type(expression).__name__} where it means nothing.")

    def _summary(self, summary: tree.Top | tree.Aggregate, scope: Scope) -> Bag[Items]:
        if isinstance(summary, tree.Top):
            evaluate = partial(selection.top, summary, context=self)
        else:
            evaluate = partial(aggregated, summary, context=self)
        first = None if scope is ROOT else sharing.first_step(summary.source, scope)
        return sharing.shared_bag(evaluate, first, scope, self) if first else evaluate(scope)

    def _follow(self, walk: tree.Follow, scope: Scope) -> Bag[Items]:
        starts, first = _as_nodes(self.bag(walk.source, scope)), walk.path[0]
        if self._ontology.is_note(first.relation):
            return self._texts(starts, walk)
        if len(walk.path) == 1:
            ends = self._through(self._last_step(starts, walk), walk)
        elif walk.path[1] == first.reversed():  # a co-star is someone else
            ends = self._across(Bag(ALL, starts.items), walk)
            is_other = ends.items.keys != starts.items.keys[ends.owners]
            ends = ends.take(rows_where(is_other)).after(starts).distinct()
        else:
            ends = self._across(starts, walk)
        return self._answerable(ends, walk)

    def _across(self, starts: Bag[Nodes], walk: tree.Follow) -> Bag[Nodes]:
        middles = self._step(starts, walk.path[0], walk)
        is_mediator = self._traversal.are_mediators(middles.items.keys)
        if (rows := rows_where(is_mediator)) is not ALL:
            self.trace.not_crossed[id(walk)] = middles.items.keys[~is_mediator]
        return self._last_step(self._through(middles.take(rows), walk), walk)

    def _texts(self, starts: Bag[Nodes], walk: tree.Follow) -> Bag[Texts]:
        """A name in another language is given only where that is asked for."""
        relation = walk.path[0].relation
        texts, is_foreign = self._traversal.texts(Bag(ALL, starts.items), relation, walk.language)
        if walk.language or self._ontology.gives_names(relation):
            texts = texts.take(rows_where(~is_foreign))
        else:
            texts = self._in_english(texts, is_foreign, walk)
        return texts.after(starts).distinct()

    def _last_step(self, starts: Bag[Nodes], walk: tree.Follow) -> Bag[Nodes]:
        traversal, step = self._traversal, walk.path[-1]
        ends = self._step(starts, step, walk)
        if walk.language:
            return ends.take(rows_where(~traversal.are_foreign(ends.items.keys, walk.language)))
        if len(ends) < 2 or not any(
            traversal.index.may_hold_translations(each, traversal.graph)
            for each in ends.items.origins[0].steps
        ):
            return ends
        own = self._step(Bag(ALL, starts.items), step, walk)
        owners = own.listed_owners
        rivals = (sizes_of(owners, len(starts))[owners] > 1).nonzero()[
            0
        ]  # a lone text is kept in any language
        is_foreign = np.zeros(len(own), bool)
        is_foreign[rivals] = traversal.are_foreign(own.items.keys[rivals])
        return self._in_english(own, is_foreign, walk).after(starts).distinct() if is_foreign.any() else ends

    def _in_english(self, ends: Bag[_Ends], is_foreign: Mask, walk: tree.Follow) -> Bag[_Ends]:
        if not is_foreign.any() or id(walk) in self._in_any_language:
            return ends
        self.trace.in_english.add(id(walk))
        kept = languages.in_english(ends, is_foreign)
        self.trace.has_left_out_foreign |= len(kept) < len(ends)
        return kept

    @cached_property
    def _in_any_language(self) -> set[int]:
        return languages.compared_with_constants(self._plan)

    def _through(self, reached: Bag[Nodes], walk: tree.Follow) -> Bag[Nodes]:
        return reached if walk.through is None else _as_nodes(conditions.kept(reached, walk.through, self))

    def _step(self, starts: Bag[Nodes], step: Step, walk: tree.Follow) -> Bag[Nodes]:
        branches = self._ontology.branches(step, walk.both_ways, walk.repeats)
        if step.forward and (columns := self._index.unit_columns.of(step.relation, self._traversal.graph)):
            ends = stated_units.follow(starts, branches, columns, self._traversal)
        else:
            ends = self._traversal.follow(starts, branches).distinct()
        ends.items.origins = (Origin(branches[0].steps, starts.items),)
        return ends

    def _answerable(self, ends: Bag[Nodes], walk: tree.Follow) -> Bag[Nodes]:
        """Without mediators, and without the classes of Wikidata's own records."""
        ontology, step, masks = self._ontology, walk.path[-1], []
        steps = ontology.branches(step, walk.both_ways)[0].steps
        if not walk.to_mediators and any(map(self._traversal.index.reaches_mediators, steps)):
            masks.append(self._traversal.are_mediators(ends.items.keys))
        if ontology.software_classes and step.relation in ontology.type_relations:
            masks.append(np.isin(ends.items.keys, [*ontology.software_classes]))
        if not masks:
            return ends
        is_left_out = np.logical_or.reduce(masks)
        self.trace.left_out[id(walk)] = ends.items.keys[is_left_out]
        return ends.take(rows_where(~is_left_out))

    def _calculate(self, formula: tree.Arithmetic, scope: Scope) -> Bag[Measures]:
        for side in (formula.left, formula.right):  # two dates differ by days of the calendar
            self.coercion.put_on_calendar(side)
        one, other = stated_units.as_operands(
            formula.operator, self.bag(formula.left, scope), self.bag(formula.right, scope), self._index
        )
        left, right = paired(
            self.coercion.measures(one, formula.left), self.coercion.measures(other, formula.right)
        )
        if len(left):
            rows, results = arithmetic.calculate(formula.operator, left.items, right.items)
            left = Bag(compose(left.owners, rows), results, taken(both(left.why, right.why), rows)).distinct()
        if scope is not ROOT and not isinstance(left.owners, slice):
            self.trace.note_incomplete(formula, scope.size - int(left.filled(scope.size).sum()))
        return left


def _for_each(bag: Bag[Items], count: int) -> Bag[Items]:
    """The same rows for each of so many owners."""
    if len(bag) == 1:
        rows = repeated(0, count)
        return Bag(ALL, bag.items[rows], taken(abridged(bag.why), rows))
    owners, rows = ranges(repeated(0, count), repeated(len(bag), count))
    return Bag(owners, bag.items[rows], taken(abridged(bag.why), rows))


def _as_nodes(bag: Bag[Items]) -> Bag[Nodes]:
    if not isinstance(bag.items, Nodes):
        raise Unanswerable("The query follows a relation from a computed value or a name, which has none.")
    return bag  # type: ignore[return-value]
