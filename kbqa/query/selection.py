"""Evaluates a `Select` or a `Top`: groups, conditions on them, order and columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.query import ranking, row_units
from kbqa.query.bags import ROOT, Bag, Items, Scope, codes_of
from kbqa.query.conditions import truth
from kbqa.query.context import Context
from kbqa.query.joins import (
    ALL,
    Ints,
    Rows,
    compose,
    factorize,
    group,
    join,
    listed,
    repeated,
    rows_where,
    sizes_of,
)
from kbqa.query.measures import Measures
from kbqa.query.provenance import Why, both, merged, nothing, taken
from kbqa.query.tree import Order, Select, Text, Top

NULL = -1


class Table(NamedTuple):
    scope: Scope
    """The items or groups that are left."""
    why: Why
    """Of each of those."""
    order: Ints | None
    """A number for each. The lowest comes first."""
    columns: list[Bag[Items]]


def table_of(select: Select, context: Context) -> Table:
    source = context.bag(select.source, ROOT)
    scope, why = Scope.over(source.items), source.why
    if select.group_by is not None:
        scope, why = _grouped(source, select, context)
        context.trace.groups[id(select)] = scope.size
    if select.having is not None:
        kept, reasons = truth(select.having, scope, context)
        scope, why = scope.take(kept), both(taken(why, kept), reasons)
    order = None
    if select.order:
        scores: Sequence[ranking.Scores] = _scores(select.order, scope, repeated(0, scope.size), context)
        if select.limit is not None:
            why, kept = _ranked(select, repeated(0, scope.size), why, scores, 1, context)
            scope, scores = scope.take(kept), [each.of(kept) for each in scores]
        order = ranking.in_order(scores)
    return Table(scope, why, order, [context.bag(column, scope) for column in select.columns])


def first_column(select: Select, context: Context) -> Bag[Items]:
    """A value comes once for each row that has it."""
    _, why, _, (column, *_) = table_of(select, context)
    return Bag(repeated(0, len(column)), column.items, both(taken(why, column.owners), column.why))


def top(node: Top, scope: Scope, context: Context) -> Bag[Items]:
    bag = context.bag(node.source, scope)
    scores = _scores(node.order, Scope.over(bag.items), bag.listed_owners, context)
    why, kept = _ranked(node, bag.listed_owners, bag.why, scores, scope.size, context)
    return Bag(compose(bag.owners, kept), bag.items[kept], why)


def _scores(order: Sequence[Order], scope: Scope, rivalries: Ints, context: Context) -> list[ranking.Scores]:
    """Items with one number in `rivalries` are ranked against each other."""
    scores = []
    for each in order:
        bag, coercion = context.bag(each.value, scope), context.coercion
        values = coercion.texts(bag) if isinstance(each.value, Text) else coercion.measures(bag, each.value)
        if isinstance(values.items, Measures) and values.items.row_units is not None:
            row_units.of_owners(values.items, rivalries[values.owners], int(rivalries.max(initial=0)) + 1)
        scores.append(ranking.scores_of(values, scope.size, each.descending))
    return scores


def _ranked(
    node: Top | Select, owners: Ints, why: Why, scores: Sequence[ranking.Scores], count: int, context: Context
) -> tuple[Why, Ints]:
    """The rows at the node's places, for each of `count` owners. They rest on their values too."""
    assert node.limit is not None
    kept = ranking.at_places(scores, owners, count, node.limit, node.offset)
    values = [each.best.of_owners(kept) for each in scores]
    if count == 1:
        context.trace.winners = values[0]
    context.trace.has_ties |= int(sizes_of(owners[kept], count).max(initial=0)) > node.limit
    return both(taken(why, kept), *(each.why_of_owners(len(kept)) for each in values)), kept


def crossed(bags: list[Bag[Items]], count: int) -> tuple[Rows, list[Rows]]:
    """A row for each way to pick one value of an owner from each bag: its owner, and its place in each.

    Where an owner has no value in a bag, its place there is NULL.
    """
    owners: Rows = ALL
    places: list[Rows] = []
    for bag in bags:
        if isinstance(bag.owners, slice):
            places.append(owners)
            continue
        lacking = (~bag.filled(count)).nonzero()[0]
        kept, own = join(listed(owners, count), np.concatenate([bag.owners, lacking]))
        own = listed(own, len(bag) + len(lacking))
        owners = compose(owners, kept)
        places = [*(compose(each, kept) for each in places), np.where(own < len(bag), own, NULL)]
    return owners, places


def present(places: Rows) -> Rows:
    return ALL if isinstance(places, slice) else rows_where(places != NULL)


def _grouped(source: Bag[Items], select: Select, context: Context) -> tuple[Scope, Why]:
    assert select.group_by is not None
    if not select.group_by:
        return Scope(1, Bag(source.owners, source.items)), merged(source.why, source.owners, 1)
    items = Scope.over(source.items)
    keys = [context.coercion.by_value(context.bag(key, items), key).distinct() for key in select.group_by]
    members, places = crossed(keys, items.size)
    samples, groups = group(*(_codes(*each) for each in zip(keys, places, strict=True)))
    why, shared = taken(source.why, members), []
    for expression, key, own in zip(select.group_by, keys, places, strict=True):
        if (filled := present(own)) is not ALL:
            context.trace.lacking.add(id(expression))
        why = both(why, merged(taken(key.why, compose(own, filled)), filled, len(groups)))
        sampled = compose(own, samples)
        shared.append(Bag(present(sampled), key.items[compose(sampled, present(sampled))], nothing))
    scope = Scope(len(samples), Bag(groups, source.items[members]), tuple(shared))
    return scope, merged(why, groups, len(samples))


def _codes(key: Bag[Items], places: Rows) -> Ints:
    """The items that lack the key come last."""
    codes = codes_of(key.items)
    if present(places) is ALL:
        return codes[places]
    distinct, codes = factorize(codes)
    return np.append(codes, len(distinct))[places]
