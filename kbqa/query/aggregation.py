"""Evaluates an `Aggregate`."""

import numpy as np

from kbqa.query import arithmetic, ranking, row_units
from kbqa.query.bags import Bag, Items, Scope
from kbqa.query.context import Context
from kbqa.query.joins import ALL, Ints, sizes_of
from kbqa.query.measures import Measures
from kbqa.query.provenance import merged, taken
from kbqa.query.selection import first_column
from kbqa.query.tree import (
    Aggregate,
    Combine,
    Expression,
    Follow,
    Function,
    Literal,
    Select,
    SetOperator,
    This,
    Where,
    is_correlated,
)
from kbqa.values import ValueType

_EXTREMES = (Function.LEAST, Function.GREATEST)


def aggregated(aggregate: Aggregate, scope: Scope, context: Context) -> Bag[Items]:
    function, source = aggregate.function, aggregate.source
    if function is Function.COUNT:
        members = context.coercion.by_value(context.bag(source, scope), source).distinct()
        counts = Measures(sizes_of(members.listed_owners, scope.size))
        return Bag(ALL, counts, merged(members.why, members.owners, scope.size))
    values = _values(aggregate, scope, context)
    if value := or_zero(aggregate):
        context.trace.unknown.pop(value, None)
    if function in _EXTREMES:
        row_units.of_owners(values.items, values.listed_owners, scope.size)
        winners = _winners(values, function, scope)
        if id(aggregate) in context.trace.shown:
            values = _as_written(values, winners, aggregate, scope, context)
        return values.take(winners).distinct()
    context.coercion.check_quantity(aggregate.value or source)
    owners, results = arithmetic.summarise(function, values.items, values.listed_owners, scope.size)
    return Bag(owners, results, taken(merged(values.why, values.owners, scope.size), owners))


def _winners(values: Bag[Measures], function: Function, scope: Scope) -> Ints:
    scores = ranking.scores_of(Bag(ALL, values.items), len(values), function is Function.GREATEST)
    return ranking.at_places([scores], values.listed_owners, scope.size, 1, 0)


def _as_written(
    values: Bag[Measures], winners: Ints, aggregate: Aggregate, scope: Scope, context: Context
) -> Bag[Measures]:
    """Moments without their time zones, unless another would then win. They stay in UTC if one would."""
    measured, trace = aggregate.value or aggregate.source, context.trace
    instants = trace.readings.get(id(measured))
    if not (instants and len(instants.odd) and values.items.type is ValueType.DATE):
        return values
    context.coercion.put_on_calendar(measured)
    written = _values(aggregate, scope, context)
    if np.array_equal(_winners(written, aggregate.function, scope), winners):
        return written
    trace.readings[id(measured)], trace.shows_utc = instants, True
    return values


def or_zero(total: Aggregate) -> Expression | None:
    """The x of `sum(union(x, 0))`, which is 0 where x is empty."""
    match total:
        case Aggregate(Function.SUM, Combine(SetOperator.UNION, value, Literal("0")), None):
            return value
    return None


def holder_of(value: Expression) -> Expression | None:
    """The things whose values these are, where those are not the items themselves."""
    while isinstance(value, Where):
        value = value.source
    if isinstance(value, Follow) and not isinstance(value.source, This) and is_correlated(value):
        return value.source
    return None


def _values(aggregate: Aggregate, scope: Scope, context: Context) -> Bag[Measures]:
    """Equal values all count, where different things or rows have them."""
    source, value = aggregate.source, aggregate.value
    if value is None:
        members = first_column(source, context) if isinstance(source, Select) else context.bag(source, scope)
        return context.coercion.measures(members, source)
    members = context.bag(source, scope)
    if (holder := holder_of(value)) is None:
        return context.measures(value, Scope.over(members.items)).after(members)
    holders = context.bag(holder, Scope.over(members.items)).after(members)
    each = Scope(len(holders), known={id(holder): Bag(ALL, holders.items)})
    return context.measures(value, each).after(holders)
