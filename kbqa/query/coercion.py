"""Gives a bag the kind of item that an operation needs, and notes for SPARQL how its values were read."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.query import row_units, tree
from kbqa.query.bags import Bag, Items, Nodes, Texts
from kbqa.query.joins import NO_ROWS, group
from kbqa.query.measures import Measures, comparable, different_units
from kbqa.query.trace import Reading
from kbqa.query.traversal import Traversal
from kbqa.query.tree import Expression
from kbqa.query.two_part_times import is_unclear
from kbqa.query.typed import Measured
from kbqa.query.values import Values
from kbqa.values import ValueType
from kbqa.values.headers import SCALE_NAMES, Header
from kbqa.values.units import UNCLEAR_TIME, names_country, read_by_sign


class Coercion:
    def __init__(self, traversal: Traversal) -> None:
        self._values, self._index, self._trace = Values(traversal), traversal.index, traversal.trace
        self._graph = traversal.graph
        self._on_calendar: set[int] = set()

    def put_on_calendar(self, expression: Expression) -> None:
        """From now on its moments are read as they are written, whatever their time zones."""
        self._on_calendar.add(id(expression))
        if isinstance(expression, tree.Aggregate):
            self.put_on_calendar(expression.value or expression.source)

    def measures(self, bag: Bag[Items], expression: Expression) -> Bag[Measures]:
        if isinstance(bag.items, Measures):
            return bag.holding(bag.items)
        rows, measures, is_plain = self._measured(bag.items)
        has_homonyms = False
        if isinstance(bag.items, Nodes) and bag.items.units is not None:
            measures, is_converted = row_units.applied(measures, bag.items.units[rows])
            if is_converted is not None:
                is_plain = ~is_converted if is_plain is None else is_plain & ~is_converted
                keys = bag.items[rows].keys
                has_homonyms = len(group(keys, measures.integers)[0]) > len(group(keys)[0])
        if measures.type is ValueType.TIME and self._are_unclear(bag.items, measures):
            measures = replace(measures, unit=UNCLEAR_TIME)
        if unknown := len(bag) - len(measures):
            self._trace.unknown[expression] = max(unknown, self._trace.unknown.get(expression, 0))
        odd = NO_ROWS if is_plain is None else (~is_plain).nonzero()[0]
        is_written = len(odd) and measures.type is ValueType.DATE and id(expression) in self._on_calendar
        if is_written and isinstance(bag.items, Nodes):
            measures = self._values.as_written(bag.items[rows], measures, odd)
        self._trace.readings[id(expression)] = Reading(
            measures, bag.items[rows][odd], measures[odd], unknown > 0, has_homonyms
        )
        return bag.take(rows).holding(measures)

    def sample(self, relation: int | None) -> Measures:
        """Some of its values. There are none where those cannot be read."""
        known = None if relation is None else self._index.relations.get(relation)
        examples = known.examples if known else ()
        with suppress(Unanswerable):
            return self._values.measured(Nodes(np.array([end for _, end in examples], np.intp)), {}).measures
        return Measures(NO_ROWS)

    def label(self, relation: int) -> str:
        known = self._index.relations.get(relation)
        return known.label if known else "name"

    def texts(self, bag: Bag[Items]) -> Bag[Texts]:
        if isinstance(bag.items, Measures):
            raise Unanswerable("A computed value is no text, so it has no letters to compare.")
        return bag.holding(bag.items if isinstance(bag.items, Texts) else self._values.texts(bag.items))

    def are_measures(self, nodes: Nodes) -> bool:
        return self._values.are_all(
            nodes, ValueType.NUMBER, ValueType.DATE, ValueType.TIME, ValueType.BOOLEAN, ValueType.MISSING
        )

    def by_value(self, bag: Bag[Items], expression: Expression) -> Bag[Items]:
        """For telling items apart: numbers of one unit go by their magnitude, as do "1" and "true"."""
        if not isinstance(items := bag.items, Nodes):
            return bag
        twins = self._index.boolean_twins
        if not (
            self._values.are_all(items, ValueType.NUMBER) or (twins and np.isin(items.keys, [*twins]).any())
        ):
            return bag
        try:
            return self.measures(bag, expression)
        except Unanswerable:
            return bag

    def joined(
        self, left: Bag[Items], right: Bag[Items], *sides: Expression
    ) -> tuple[Bag[Items], Bag[Items], Items]:
        """Two bags with one kind of item, and all their items in turn."""
        one, other = left.items, right.items
        if isinstance(one, Nodes) and isinstance(other, Nodes) and self._read_alike(one, other):
            return (
                left,
                right,
                Nodes(np.concatenate([one.keys, other.keys]), origins=one.origins + other.origins),
            )
        if Measures in (type(one), type(other)) or Texts not in (type(one), type(other)):
            first, second = self.measures(left, sides[0]), self.measures(right, sides[1])
            return first, second, _concatenated(first.items, second.items)
        former, latter = self.texts(left), self.texts(right)
        merged = Texts.of([*former.items.texts, *latter.items.texts])
        rows = np.concatenate([former.items.codes, latter.items.codes + len(former.items.texts)])
        return former, latter, merged[rows]

    def check_quantity(self, expression: Expression) -> None:
        while isinstance(expression, tree.Where):
            expression = expression.source
        if isinstance(expression, tree.Follow) and expression.path[-1].relation in self._index.identifiers:
            label = self._index.relations[expression.path[-1].relation].label
            raise Unanswerable(f'"{label}" holds identifiers, which cannot be added up or averaged.')

    def _are_unclear(self, items: Nodes | Texts, times: Measures) -> bool:
        relations = (self._index.relations[key] for key in _relations(items))
        has_seconds = times.scale or (times.integers % 60).any()
        return not has_seconds and any(is_unclear(each, self._graph) for each in relations)

    def _measured(self, items: Nodes | Texts) -> Measured:
        """In the unit and on the scale that the relation's label gives."""
        unit, power = self._header(items)
        sign = read_by_sign(unit)
        aliases = {sign: unit} if sign and not self._name_country(items) else {}
        rows, measures, is_plain = measured = self._values.measured(items, {"": unit, **aliases})
        if measures.type is not ValueType.NUMBER:
            return measured
        return Measured(rows, replace(measures, power=power if _relations(items) else None), is_plain)

    def _name_country(self, items: Nodes | Texts) -> bool:
        ends = [end for key in _relations(items) for _, end in self._index.relations[key].examples]
        return any(map(names_country, self._graph.values(ends).values()))

    def _read_alike(self, one: Nodes, other: Nodes) -> bool:
        return one.units is other.units is None and self._header(one) == self._header(other)

    def _header(self, items: Nodes | Texts) -> Header:
        headers = set(map(self._index.header, _relations(items)))
        if len(headers) > 1:
            raise different_units(
                *(f"{SCALE_NAMES.get(power, '')} {unit}".strip() for unit, power in headers)
            )
        return headers.pop() if headers else Header()


def _relations(items: Nodes | Texts) -> set[int]:
    origins = items.origins if isinstance(items, Nodes) else ()
    return {step.relation for origin in origins for step in origin.steps if step.forward}


def _concatenated(left: Measures, right: Measures) -> Measures:
    is_mixed = left.is_mixed or right.is_mixed or (bool(left.unit and right.unit) and left.unit != right.unit)
    units = row_units.concatenated(left, right)
    first, second = comparable(left, right)
    known = [each.precisions for each in (first, second) if each.precisions is not None]
    return replace(
        first,
        integers=np.concatenate([first.integers, second.integers]),
        unit=first.unit or second.unit if units is None else "",
        row_units=units,
        precisions=np.concatenate(known) if known else None,
        is_mixed=is_mixed,
        is_cut=left.is_cut or right.is_cut,
    )
