"""Walks to numbers whose rows or quantity nodes state their units, and keeps each with its unit."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kbqa.query.bags import Bag, Items, Nodes
from kbqa.query.index import GraphIndex
from kbqa.query.joins import ALL, factorize, group
from kbqa.query.measures import Measures, Symbols
from kbqa.query.ontology import Branch
from kbqa.query.row_units import SEVERAL
from kbqa.query.traversal import Traversal
from kbqa.query.tree import Operator
from kbqa.query.unit_columns import UnitColumn, symbol_of, words_of
from kbqa.query.values import read_nodes
from kbqa.store.protocol import Step
from kbqa.values import ValueType, read_value

_COUNTS = re.compile(r"\b(?:quantity|qty)\b")
_UNIT_PRICE = re.compile(r"\bunit (?:price|cost)\b|\bper unit\b")
_EXCHANGE_RATE = re.compile(r"\b(?:exchange|fx|conversion)\b|^rate(?: to \w+)?$")


def follow(
    starts: Bag[Nodes], branches: Sequence[Branch], columns: Sequence[UnitColumn], traversal: Traversal
) -> Bag[Nodes]:
    """No owner has a node twice. One that it has in two units is marked."""
    own = traversal.follow(Bag(ALL, starts.items), branches)
    units = _units_of(starts.items, columns, traversal)[own.owners]
    every = own.holding(own.items.with_units(units)).after(starts)
    if len(ends := every.distinct()) == len(every):
        return ends
    samples, groups = group(every.listed_owners, every.items.keys)
    is_unclear = np.isin(groups, groups[units != units[samples][groups]])
    return every.holding(every.items.with_units(np.where(is_unclear, SEVERAL, units))).distinct()


def as_operands(
    operator: Operator, left: Bag[Items], right: Bag[Items], index: GraphIndex
) -> tuple[Bag[Items], Bag[Items]]:
    """A price is for one of its row's unit, and an exchange rate brings all rows to one currency."""
    if operator not in (Operator.TIMES, Operator.RATIO):
        return left, right
    one, other = _label(left, index), _label(right, index)
    if _EXCHANGE_RATE.search(one) or _EXCHANGE_RATE.search(other):
        return _bare(left), _bare(right)
    if operator is Operator.RATIO:
        return left, right
    if _COUNTS.search(one) or _UNIT_PRICE.search(other):
        return _bare(left), right
    return left, _bare(right) if _COUNTS.search(other) or _UNIT_PRICE.search(one) else right


def _units_of(holders: Nodes, columns: Sequence[UnitColumn], traversal: Traversal) -> Symbols:
    symbols, codes = [""], np.zeros(len(holders), np.intp)
    for relation, is_currency in reversed(columns):
        ends = traversal.follow(Bag(ALL, holders), traversal.ontology.branches(Step(relation, True), False))
        keys, places = factorize(ends.items.keys)
        codes[ends.owners] = places + len(symbols)
        nodes = read_nodes(traversal.graph, keys.tolist())
        for node in map(nodes.__getitem__, keys.tolist()):
            is_missing = read_value(node.label).type is ValueType.MISSING
            symbols.append("" if is_missing else symbol_of(node, is_currency))
    return np.array(symbols)[codes]


def _label(bag: Bag[Items], index: GraphIndex) -> str:
    origins = bag.items.origins if isinstance(bag.items, Nodes) else ()
    return next((words_of(index.relations[step.relation]) for each in origins for step in each.steps), "")


def _bare(bag: Bag[Items]) -> Bag[Items]:
    if isinstance(bag.items, Measures):
        return bag.holding(replace(bag.items, row_units=None))
    return bag.holding(bag.items.with_units(None)) if isinstance(bag.items, Nodes) else bag
