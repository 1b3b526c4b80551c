"""The cells of a result, and the order of its rows."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Context, Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from kbqa.ntriples import XSD, XSD_STRING
from kbqa.query.bags import Bag, Items, Nodes, Texts
from kbqa.query.deadline import ITEMS_A_BATCH, check, checked, key_batches, sorted_in_batches
from kbqa.query.joins import Ints, Rows, factorize, group, listed, order_of
from kbqa.query.measures import SHOWN_DIGITS, Measures
from kbqa.query.ranking import alphabetical
from kbqa.query.selection import Table
from kbqa.query.two_part_times import text_of
from kbqa.query.values import read_nodes
from kbqa.store.protocol import Node, NodeKind, Snapshot, Term
from kbqa.store.reading import rank
from kbqa.values import Value, ValueType
from kbqa.values.dates import clock_text, date_of
from kbqa.values.headers import SCALE_NAMES
from kbqa.values.numbers import EXACT
from kbqa.values.units import UNCLEAR_TIME

COMPUTED = -1
"""The key of a cell that is no node of the graph: a count, a sum, yes or no."""

_FEW_RIVALS = 1000


class Cell(NamedTuple):
    node: Node
    unit: str = ""
    """Of a computed number."""


def computed(text: str, datatype: str = XSD_STRING, unit: str = "") -> Cell:
    return Cell(Node(COMPUTED, Term(text, datatype), NodeKind.VALUE, text, 0), unit)


class Cells:
    def __init__(self, graph: Snapshot) -> None:
        self._graph = graph
        self._nodes: dict[int, Node] = {}

    def of(self, items: Items) -> list[Cell]:
        if isinstance(items, Texts):
            return [computed(items.texts[code]) for code in checked(items.codes.tolist())]
        if not isinstance(items, Nodes):
            return [_of_value(items.value(row), items) for row in checked(range(len(items)))]
        keys: list[int] = items.keys.tolist()
        nodes = self.nodes(keys)
        return [Cell(nodes[key]) for key in checked(keys)]

    def nodes(self, keys: Collection[int]) -> dict[int, Node]:
        """Each is read once a question."""
        if missing := [key for key in {*keys} if key not in self._nodes]:
            self._nodes.update(read_nodes(self._graph, missing))
        return {key: self._nodes[key] for key in keys}

    def remember(self, nodes: Iterable[Node]) -> None:
        self._nodes.update({node.key: node for node in nodes})

    def first_rows(self, table: Table, owners: Ints, places: Sequence[Rows], count: int) -> Ints:
        """In the order asked for. Else things come by falling prominence, and computed values by size."""
        if len(owners) < 2:
            return np.arange(len(owners))
        if table.order is not None:
            numbers = table.order
        elif (leading := table.scope.keys[0] if table.scope.keys else table.scope.this) is not None:
            numbers = self._numbers(leading, table.scope.size, count)
        else:
            numbers = np.zeros(table.scope.size, np.intp)
        numbers = numbers[owners]
        last = min(max(count, 1), len(numbers)) - 1
        early = (numbers <= np.partition(numbers, last)[last]).nonzero()[0]
        keys = [numbers[early], owners[early], *(listed(each, len(owners))[early] for each in places)]
        order = np.lexsort(keys[::-1]) if len(early) < ITEMS_A_BATCH else order_of(group(*keys)[1])
        return np.take(early, order[:count])

    def _numbers(self, bag: Bag[Items], size: int, count: int) -> Ints:
        if isinstance(bag.items, Nodes):
            own = self._by_prominence(bag.items.keys, count)
        else:
            own = (
                alphabetical(bag.items) if isinstance(bag.items, Texts) else factorize(bag.items.integers)[1]
            )
        numbers = np.full(size, max(count, int(own.max(initial=0))) + 1)
        numbers[bag.owners] = own
        return numbers

    def _by_prominence(self, keys: Ints, count: int) -> Ints:
        """The place of each among the first so many. The others share the next."""
        distinct, places = factorize(keys)
        rivals = distinct
        if len(distinct) > max(count, _FEW_RIVALS):
            prominences = self._graph.records(distinct, check)["prominence"].copy()
            rivals = distinct[prominences >= np.partition(prominences, -count)[-count]]
        first: list[Node] = []
        for batch in key_batches(rivals):
            first += self._graph.foremost(batch, count)
        if len(rivals) > ITEMS_A_BATCH:
            first = list(islice(sorted_in_batches(first, rank), count))
        self.remember(first)
        numbers = np.full(len(distinct), len(first))
        numbers[distinct.searchsorted([node.key for node in first])] = np.arange(len(first))
        return numbers[places]


def _of_value(value: Value, among: Measures) -> Cell:
    if value.type is ValueType.DATE:
        date = date_of(value)
        return computed(*(date if date.seconds else date._replace(seconds=None)).xsd())
    if value.unit == UNCLEAR_TIME:
        return computed(text_of(value.magnitude))
    if value.type is ValueType.TIME:
        return computed(clock_text(value.magnitude.normalize()), XSD + "time")
    if value.type is ValueType.BOOLEAN:
        return computed("true" if value.magnitude else "false", XSD + "boolean")
    text = f"{(_rounded(value.magnitude) if among.is_cut else value.magnitude).normalize(EXACT):f}"
    unit = f"{SCALE_NAMES[among.power]} {value.unit}" if among.power and value.unit else value.unit
    return computed(text, XSD + ("decimal" if "." in text else "integer"), unit)


def _rounded(number: Decimal) -> Decimal:
    if int(number.normalize(EXACT).as_tuple().exponent) > -SHOWN_DIGITS:
        return number
    return Context(prec=max(SHOWN_DIGITS, number.adjusted() + 3)).plus(number)
