"""What all queries on one version of a graph share."""

from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from kbqa.cache import Cache
from kbqa.ntriples import XSD_STRING
from kbqa.query.booleans import read_twins
from kbqa.query.deadline import check
from kbqa.query.joins import Ints, is_increasing, rows_where
from kbqa.query.ontology import Ontology
from kbqa.query.typed import Measured
from kbqa.query.unit_columns import UnitColumns
from kbqa.store.protocol import Relation, Snapshot, Step, Term
from kbqa.tables import stored_tables
from kbqa.values.headers import Header, read_header
from kbqa.values.units import unit_of_label
from kbqa.vocabulary import FOREIGN, language_rank

_CACHED_BYTES = 240_000_000
"""An entry may take half of a cache, so this holds a relation of ten million facts, or its values."""


class GraphIndex:
    def __init__(self, graph: Snapshot) -> None:
        self.ontology = Ontology(graph)
        self.relations = graph.relations()
        self.measured = Cache[Step, Measured | tuple[()]](_CACHED_BYTES)
        """The values at the ends of a step's facts. Empty where some are odd."""
        self.zones = Cache[Step, Ints](_CACHED_BYTES / 2)
        """The `zone_shift` of each of those values."""
        self.hubs = Cache[tuple[Step, int], Ints](_CACHED_BYTES / 2)
        """Where a step leads from a node that has many such facts, as a table has rows."""
        self._columns = Cache[int, tuple[Ints, Ints]](_CACHED_BYTES)
        self._sets = WeakValueDictionary[tuple[int, int, int], Ints]()
        self.languages = graph.languages
        self.is_multilingual = FOREIGN in map(language_rank, self.languages)
        self._examples: dict[int, list[Term]] = {}
        self.boolean_twins = read_twins(graph)
        self._headers: dict[int, Header] = {}
        self.unit_columns = UnitColumns(self.relations, self.ontology.of_wikidata)
        self.identifiers = frozenset(
            self.ontology.keys.get(column.relation or "")
            for table in stored_tables(graph)
            for column in table.columns
            if column.kind in ("identifier", "link")
        )

    def column(self, step: Step, graph: Snapshot) -> tuple[Ints, Ints]:
        """The starts and the ends of all its facts, by subject and then object."""
        if (column := self._columns.get(step.relation)) is None:
            subjects, objects = graph.column(step.relation, check)
            column = self._interned(subjects), objects
            self._columns.put(step.relation, column, 2 * objects.nbytes)
        return column if step.forward else (column[1], column[0])

    def has_column(self, step: Step) -> bool:
        """Whether it has been read, and is still kept."""
        return self._columns.get(step.relation) is not None

    def read_hub(self, step: Step, start: int, graph: Snapshot) -> Ints:
        starts, ends = self.column(step, graph)
        ends = self._interned(ends[rows_where(starts == start)])
        self.hubs.put((step, start), ends, ends.nbytes)
        return ends

    def is_interned(self, keys: Ints) -> bool:
        """Then the keys are distinct and in order."""
        return len(keys) > 0 and self._sets.get(_signature(keys)) is keys

    def unit(self, relation: int) -> str:
        """The one that its label ends in."""
        return unit_of_label(self.relations[relation].label)

    def header(self, relation: int) -> Header:
        """The unit and the scale of its bare numbers."""
        if relation not in self._headers:
            self._headers[relation] = read_header(self.relations[relation].label, self._labels)
        return self._headers[relation]

    @cached_property
    def _labels(self) -> set[str]:
        return {each.label.lower() for each in self.relations.values()}

    def has_languages(self, step: Step, graph: Snapshot) -> bool:
        """Whether it leads to texts with language tags, as far as the relation's examples show."""
        return any(term.language for term in self._sampled_objects(step, graph))

    def may_hold_translations(self, step: Step, graph: Snapshot) -> bool:
        """Whether it leads to texts. A few translations among them need not show in the examples."""
        terms = self._sampled_objects(step, graph) if self.is_multilingual else ()
        return any(term.language or term.datatype == XSD_STRING for term in terms)

    def may_be_translated(self, step: Step, graph: Snapshot) -> bool:
        """As `has_languages`, which names and descriptions are taken to have."""
        if step.relation in self.relations:
            return self.has_languages(step, graph)
        return self.ontology.is_note(step.relation)

    def reaches_mediators(self, step: Step) -> bool:
        relation: Relation = self.relations[step.relation]
        if step.forward and step.relation in (lists := self.ontology.lists).holders:
            return any(self.relations[key].mediator_objects for key in (step.relation, *lists.links))
        return relation.mediator_objects if step.forward else relation.mediator_subjects

    def _sampled_objects(self, step: Step, graph: Snapshot) -> list[Term]:
        if step.forward and step.relation not in self._examples:
            nodes = graph.nodes({end for _, end in self.relations[step.relation].examples})
            self._examples[step.relation] = [node.term for node in nodes.values()]
        return self._examples[step.relation] if step.forward else []

    def _interned(self, keys: Ints) -> Ints:
        """A table's rows and the subjects of its full columns become one array, so joining them is free."""
        if not (len(keys) and is_increasing(keys)):
            return keys
        known = self._sets.setdefault(_signature(keys), keys)
        return known if known is keys or np.array_equal(known, keys) else keys


def _signature(keys: Ints) -> tuple[int, int, int]:
    return len(keys), int(keys[0]), int(keys[-1])
