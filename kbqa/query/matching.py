"""Evaluates a `Compare`: as things, as texts or as measures, by what its sides give."""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.query import bounds, calendar, comparisons, row_units, tree
from kbqa.query.bags import ROOT, Bag, Items, Nodes, Scope, Texts, Truth, codes_of, paired
from kbqa.query.context import Context
from kbqa.query.joins import ALL, NO_ROWS, Ints, Mask, Rows, compose, group, join, repeated, rows_where
from kbqa.query.measures import Measures, comparable, of_one_type, product
from kbqa.query.provenance import Why, abridged, both, nothing, taken
from kbqa.query.tree import Compare, Comparison
from kbqa.query.two_part_times import bound_for
from kbqa.values import ValueType
from kbqa.values.dates import parse_date
from kbqa.values.headers import unit_within
from kbqa.values.units import POUNDS, conversion, unit_of_label

_One = TypeVar("_One", bound=Items)
_STERLING = ("GBP", "pence")
_M_OR_MILLION = re.compile(r"-?[\d.]+m")


class _Pairs(NamedTuple):
    """The pairs of values that the comparison holds for."""

    owners: Rows
    why: Why


def matches(compare: Compare, scope: Scope, context: Context) -> Truth:
    if _has_no_zone(compare.right):
        context.coercion.put_on_calendar(compare.left)
    matcher, left = _Matcher(compare, context), context.bag(compare.left, scope)
    holds = Truth.of(*matcher.of(left, scope), scope.size)
    if scope is ROOT and holds.rows is not ALL:
        context.trace.instead = left.why_of_owners(1)
        if not len(left) and (compare.comparison is not Comparison.EQUAL or matcher.has_measures):
            raise Unanswerable("The graph has no value to compare.")
    return holds


class _Matcher:
    def __init__(self, compare: Compare, context: Context) -> None:
        self._compare, self._context = compare, context
        self._coercion, self._trace = context.coercion, context.trace
        self._is_equality = compare.comparison is Comparison.EQUAL
        self._is_shared = not tree.is_correlated(compare.right)
        """Whether all items are compared with the same."""
        self.has_measures = False

    def of(self, left: Bag[Items], scope: Scope) -> _Pairs:
        compare = self._compare
        if isinstance(compare.right, tree.Period):
            dates, period = (
                self._measures(left, compare.left),
                calendar.bounds_of(compare.right, self._context.now),
            )
            return _where(dates, self._are_within(dates.items.as_dates(), period), nothing)
        right = self._right(scope)
        if _is_textual(compare, left.items, right.items):
            self._trace.textual.add(id(compare))
            if isinstance(compare.right, tree.Literal):
                right = Bag(ALL, Texts.of([compare.right.text]))
            return self._of_texts(self._coercion.texts(left), self._coercion.texts(right))
        if self._is_equality and self._go_by_key(left.items, right.items):
            return self._equal(left, codes_of(left.items), right, codes_of(right.items))
        one, other = self._measures(left, compare.left), self._measures(right, compare.right)
        may_have_zones = any(len(each.odd) for each in self._trace.readings.values())
        is_dated = may_have_zones and not isinstance(compare.right, tree.Literal)
        if is_dated and comparisons.meets_days(one.items, other.items):
            for side in (compare.left, compare.right):
                self._coercion.put_on_calendar(side)
            one = self._measures(self._context.bag(compare.left, scope), compare.left)
            other = self._measures(self._right(scope), compare.right)
        return self._of_measures(one, other)

    def _right(self, scope: Scope) -> Bag[Items]:
        right = self._context.bag(self._compare.right, ROOT if self._is_shared else scope)
        if self._is_shared and not len(right) and not self._is_equality:
            raise Unanswerable("The graph has no value for the thing to compare with.")
        return Bag(right.owners, right.items, abridged(right.why)) if self._is_shared else right

    def _measures(self, bag: Bag[Items], side: tree.Expression) -> Bag[Measures]:
        measures = self._coercion.measures(bag, side)
        self.has_measures = True
        self._trace.has_compared_unknown |= len(measures) < len(bag)
        return measures

    def _go_by_key(self, left: Items, right: Items) -> bool:
        """Numbers and dates do not, since one may have several spellings."""
        if not (isinstance(left, Nodes) and isinstance(right, Nodes)):
            return False
        is_listed = isinstance(self._compare.right, tree.Things)
        return is_listed or not (self._coercion.are_measures(right) and self._coercion.are_measures(left))

    def _of_texts(self, left: Bag[Texts], right: Bag[Texts]) -> _Pairs:
        comparison = self._compare.comparison
        if self._is_shared and len(right) == 1:
            return _with_one(left, comparisons.of_texts(left.items, comparison, right.items), right)
        if self._is_equality:
            codes = Texts.of(text.lower() for side in (left, right) for text in side.items.texts).codes
            own, others = np.split(codes, [len(left.items.texts)])
            return self._equal(left, own[left.items.codes], right, others[right.items.codes])
        left, right = self._paired(left, right)
        return _where(left, comparisons.of_texts(left.items, comparison, right.items), right.why)

    def _of_measures(self, left: Bag[Measures], right: Bag[Measures]) -> _Pairs:
        if not (len(left) and len(right)):
            return _Pairs(NO_ROWS, nothing)
        comparison = self._compare.comparison
        if self._is_shared:
            row_units.check_shared(left.items, right.items)
        if self._is_shared and not self._is_equality and len(right) > 1:
            right = right.take(comparisons.easiest(right.items, comparison))
        if _is_in_pounds(self._compare.right) and self._is_money(left.items):
            right = right.holding(replace(right.items, unit="GBP"))
        if isinstance(self._compare.right, tree.Literal):
            right = right.holding(bound_for(left.items, right.items, self._compare.right.text))
            if left.items.type is right.items.type is ValueType.NUMBER:
                if _M_OR_MILLION.fullmatch(self._compare.right.text):
                    right = right.holding(self._metres_or_millions(left.items, right.items))
                left = left.holding(self._fitted(left.items, right.items))
        one, other = of_one_type(left.items, right.items)
        is_dated = one.precisions is not None and not isinstance(self._compare.right, tree.Literal)
        if self._is_shared and len(right) == 1 and not is_dated:
            return _with_one(left, self._are_within(one, comparisons.bounds_in_terms_of(one, other)), right)
        if is_dated and comparisons.meets_days(one, other):
            self._trace.by_day.add(id(self._compare))
            one, other = calendar.to_days(one), calendar.to_days(other)
        one, other = comparable(one, other)
        if self._is_shared and len(right) > 1:
            comparisons.check_apart(one, other)
            own, others = np.split(group(np.concatenate([one.integers, other.integers]))[1], [len(one)])
            return self._equal(left, own, right, others)
        left, right = self._paired(left.holding(one), right.holding(other))
        row_units.common(left.items, right.items)
        return _where(left, comparisons.pairwise(left.items, comparison, right.items), right.why)

    def _is_money(self, values: Measures) -> bool:
        if values.unit or (column := bounds.column_of(self._compare.left)) is None:
            return values.unit in _STERLING
        return unit_of_label(f"{self._coercion.label(column)} ({POUNDS})") in _STERLING

    def _metres_or_millions(self, values: Measures, bound: Measures) -> Measures:
        column = bounds.column_of(self._compare.left)
        label = "" if column is None else self._coercion.label(column)
        if not bounds.means_millions(values, bound, label, partial(self._coercion.sample, column)):
            return bound
        return replace(bound, integers=product(bound.integers, 10**6), unit=values.unit)

    def _fitted(self, values: Measures, bound: Measures) -> Measures:
        """With the unit that their label mentions, where they have none and the bound has one."""
        side = self._compare.left
        column = bounds.column_of(side)
        sample = partial(self._coercion.sample, column if isinstance(side, tree.Follow) else None)
        if not bound.unit:
            if values.unit == "%":
                bounds.check_fraction(values, bound, sample)
            if values.power and any(isinstance(each, tree.Arithmetic) for each in tree.descendants(side)):
                bounds.check_formula_scale(values, bound)
            return values
        if values.power:
            bounds.check_scale(values, bound, sample)
        if values.unit or column is None:
            return values
        label = self._coercion.label(column)
        if conversion(unit := unit_within(label), bound.unit):
            return replace(values, unit=unit)
        bounds.check_unit(values, bound, label, sample)
        self._trace.assumed_units[label] = bound.unit
        return values

    def _are_within(self, values: Measures, limits: comparisons.Bounds) -> Mask:
        self._trace.bounds[id(self._compare.right)] = limits
        return comparisons.with_bounds(values, self._compare.comparison, limits)

    def _paired(self, left: Bag[_One], right: Bag[_One]) -> tuple[Bag[_One], Bag[_One]]:
        if not self._is_shared:
            return paired(left, right)
        if len(right) == 1:
            return left, right.take(repeated(0, len(left)))
        lefts, rights = join(repeated(0, len(left)), repeated(0, len(right)))
        return left.take(lefts), right.take(rights)

    def _equal(self, left: Bag[Items], own: Ints, right: Bag[Items], others: Ints) -> _Pairs:
        if self._is_shared and len(others) == 1:
            return _with_one(left, own == others[0], right)
        if self._is_shared and not isinstance(right.items, Nodes):  # one of equal values is enough
            samples, _ = group(others)
            right, others = right.take(samples), others[samples]
        if not self._is_shared:
            owners = np.concatenate([left.listed_owners, right.listed_owners])
            own, others = np.split(group(owners, np.concatenate([own, others]))[1], [len(own)])
        rights, lefts = join(others, own)
        return _Pairs(compose(left.owners, lefts), both(taken(left.why, lefts), taken(right.why, rights)))


def _has_no_zone(bound: tree.Expression) -> bool:
    if not isinstance(bound, tree.Literal):
        return isinstance(bound, tree.Period)
    date = parse_date(bound.text) if ":" in bound.text else None
    return date is None or date.offset is None


def _is_in_pounds(bound: tree.Expression) -> bool:
    return isinstance(bound, tree.Literal) and bound.text.lower().endswith((POUNDS, POUNDS[:-1]))


def _is_textual(compare: Compare, left: Items, right: Items) -> bool:
    if compare.comparison in tree.TEXT_TESTS or tree.Text in (type(compare.left), type(compare.right)):
        return True
    if compare.comparison is not Comparison.EQUAL:
        return False
    is_computed = isinstance(right, Measures) and not isinstance(compare.right, tree.Literal)
    return Texts in (type(left), type(right)) and not is_computed and not isinstance(left, Measures)


def _where(left: Bag[Items], mask: Mask, right: Why) -> _Pairs:
    rows = rows_where(mask)
    return _Pairs(compose(left.owners, rows), taken(both(left.why, right), rows))


def _with_one(left: Bag[Items], mask: Mask, right: Bag[Items]) -> _Pairs:
    return _where(left, mask, right.why if right.why is nothing else taken(right.why, repeated(0, len(left))))
