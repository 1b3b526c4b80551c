"""Turns nodes into texts or measures. A value that cannot be read declines the query, and is named."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.ids import is_blank
from kbqa.query.bags import Nodes, Texts
from kbqa.query.deadline import batches, check, key_batches
from kbqa.query.joins import NO_ROWS, Ints, factorize
from kbqa.query.measures import Measures, product
from kbqa.query.traversal import Traversal
from kbqa.query.typed import Measured, OddValue, Typed, as_measures, distinct
from kbqa.query.value_nodes import NEW_YEAR, ValueNodes
from kbqa.store.arrays import OVERSIZED
from kbqa.store.protocol import Node, NodeKind, Snapshot
from kbqa.values import Precision, Value, ValueType, read_value
from kbqa.values.dates import zone_shift
from kbqa.values.value import MISSING

_WHOLE_COLUMN = 4000
"""For more values than this, all of their relation's are read, and kept."""
_LARGEST_COLUMN = 10_000_000
_LARGE_INTEGER_BYTES = 40


class Values:
    def __init__(self, traversal: Traversal) -> None:
        self._graph, self._index = traversal.graph, traversal.index
        self._units = list(self._graph.units)

    def texts(self, nodes: Nodes) -> Texts:
        keys, places = factorize(nodes.keys)
        texts: list[str] = []
        for batch in key_batches(keys):
            found = self._graph.values(batch)
            if thing := next((key for key in batch if key not in found), None):
                raise Unanswerable(f'"{self._label(thing)}" is a thing and no text.')
            texts += map(found.__getitem__, batch)
        return Texts.of(texts)[places]

    def are_all(self, nodes: Nodes, *types: ValueType) -> bool:
        """Whether there are nodes, and all are values of these types. The first most often tells."""
        if not (len(nodes) and self._have_types(nodes[np.arange(1)].keys, types)):
            return False
        if whole := self._of_column(nodes):
            return whole.measures.type in types
        return self._have_types(nodes.keys, types)

    def measured(self, items: Nodes | Texts, meant: Mapping[str, str]) -> Measured:
        """`meant` is as in `as_measures`."""
        if isinstance(items, Nodes) and (whole := self._of_column(items)):
            rows, measures, is_plain = whole.take(items.rows)
            if measures.type is ValueType.NUMBER:
                measures = replace(measures, unit=meant.get(measures.unit, measures.unit))
            return Measured(rows, measures, is_plain)
        try:
            return as_measures(self._typed(items), self._units, meant)
        except OddValue as odd:
            (row,) = odd.args
            text = self._label(items.keys[row]) if isinstance(items, Nodes) else items.texts[items.codes[row]]
            raise Unanswerable(
                f'The value "{text[:60]}" cannot be read as a number or a date like the others, so the '
                "result could be wrong."
            ) from None

    def as_written(self, nodes: Nodes, dates: Measures, odd: Ints) -> Measures:
        """The nodes' dates without their time zones, which only those in the `odd` rows can have."""
        assert dates.precisions is not None
        rows = odd[dates.precisions[odd] == Precision.MOMENT]
        if not (len(rows) and (shifts := self._zone_shifts(nodes[rows])).any()):
            return dates
        integers = dates.integers.copy()
        integers[rows] += product(shifts, 10**dates.scale).astype(integers.dtype)
        return replace(dates, integers=integers)

    def _zone_shifts(self, nodes: Nodes) -> Ints:
        def read(keys: Ints) -> Ints:
            wanted, places = factorize(keys)
            parts = [NO_ROWS]
            for batch in key_batches(wanted):
                texts = self._graph.values(batch)
                parts.append(np.array([zone_shift(texts.get(key, "")) for key in batch], np.int64))
            return np.concatenate(parts)[places]

        if nodes.step is None or not self._of_column(nodes):
            return read(nodes.keys)
        if (whole := self._index.zones.get(nodes.step)) is None:
            self._index.zones.put(nodes.step, whole := read(nodes.base), whole.nbytes)
        return whole[nodes.rows]

    def _have_types(self, keys: Ints, types: Iterable[ValueType]) -> bool:
        return set(types).issuperset(distinct(self._graph.records(keys, check)["type"]))

    def _of_column(self, nodes: Nodes) -> Measured | None:
        step, cache = nodes.step, self._index.measured
        if step is None or len(nodes) <= _WHOLE_COLUMN or len(nodes.base) > _LARGEST_COLUMN:
            return None
        if (whole := cache.get(step)) is None:
            whole = () if step.relation in self._index.ontology.of_wikidata else self._whole(nodes.base)
            is_large = whole and whole.measures.integers.dtype == object
            cache.put(
                step, whole, len(nodes.base) * (10 + _LARGE_INTEGER_BYTES * bool(is_large)) if whole else 1
            )
        return whole or None

    def _whole(self, column: Ints) -> Measured | tuple[()]:
        """Only where all are values that read alike. Each distinct one is read once."""
        keys, places = factorize(column)
        try:
            typed = self._of_keys(keys, only_values=True)
            return as_measures(typed, self._units, {}).take(places) if typed.is_uniform else ()
        except OddValue:
            return ()

    def _typed(self, items: Nodes | Texts) -> Typed:
        if isinstance(items, Texts):
            codes, places = factorize(items.codes)
            values = ([read_value(items.texts[code]) for code in batch] for batch in key_batches(codes))
            return self._of_values(values).take(places)
        typed, ontology = self._of_keys(items.keys), self._index.ontology
        if not any(step.relation in ontology.of_wikidata for each in items.origins for step in each.steps):
            return typed
        known = ValueNodes(items.origins, self._graph, ontology)
        is_new_year = (typed.types == ValueType.DATE) & (typed.mantissas % Precision.YEAR.span == NEW_YEAR)
        rows = np.arange(len(items)) if known else is_new_year.nonzero()[0]
        return self._read_again(typed, items.keys, rows, known)

    def _of_keys(self, keys: Ints, only_values: bool = False) -> Typed:
        """Some graphs make entities of their years, and a record has no room for a very long number."""
        records = self._graph.records(keys, check)
        typed, is_entity = Typed.of_records(records), records["kind"] != NodeKind.VALUE.value
        if only_values and is_entity.any():
            raise OddValue(0)
        return self._read_again(typed, keys, (is_entity | (typed.exponents == OVERSIZED)).nonzero()[0])

    def _read_again(self, typed: Typed, keys: Ints, rows: Ints, known: ValueNodes | None = None) -> Typed:
        """These rows from their nodes' texts, and not from their records."""
        if not len(rows):
            return typed

        def read(batch: list[int]) -> list[Value]:
            nodes = read_nodes(self._graph, batch)
            values = [_value_of(nodes[key]) for key in batch]
            if odd := [key for key, value in zip(batch, values, strict=True) if value.type is ValueType.TEXT]:
                raise OddValue(int((keys == odd[0]).argmax()))
            return values if known is None else list(map(known.refined, values))

        wanted, places = factorize(keys[rows])
        return typed.patched(rows, self._of_values(map(read, key_batches(wanted))).take(places))

    def _of_values(self, pages: Iterable[list[Value]]) -> Typed:
        parts = [Typed.of_values(page, self._units) for page in pages]
        return Typed.concatenated(parts or [Typed.of_values([], self._units)])

    def _label(self, key: int) -> str:
        return read_nodes(self._graph, [int(key)])[key].label[:60]


def read_nodes(graph: Snapshot, keys: list[int]) -> dict[int, Node]:
    """The keys are distinct."""
    nodes: dict[int, Node] = {}
    for batch in batches(keys):
        nodes.update(graph.nodes(batch))
    if len(nodes) < len(keys):
        raise Unanswerable("The query names something that the graph does not hold.")
    return nodes


def is_unknown_value(node: Node) -> bool:
    """Wikidata, among others, says by a bare blank node that there is a value which nobody knows."""
    text = node.term.text
    is_nameless = node.label == text and is_blank(text)
    return node.kind is NodeKind.ENTITY and (is_nameless or "/.well-known/genid/" in text)


def _value_of(node: Node) -> Value:
    if node.kind is NodeKind.VALUE:
        return read_value(node.label, node.term.datatype)
    return MISSING if is_unknown_value(node) else read_value(node.label)._replace(is_plain=False)
