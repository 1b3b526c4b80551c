"""What a graph's own vocabulary implies: which stored steps stand for a relation, and by which axioms."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kbqa.query.lists import Lists
from kbqa.store.protocol import UNLIMITED, Edge, Snapshot, Step
from kbqa.vocabulary import OWL, RDF, RDFS, SAME_AS, SKOS, WIKIBASE, WIKIDATA, Role, property_of, role_of

RANK = WIKIBASE + "#rank"
MEMBER, INTERSECTION = RDFS + "member", OWL + "intersectionOf"

IS_A, SUBCLASS_OF = -1, -2
"""Relations of their own, for all those that give a type and all those that give a wider class."""

_IN_WIKIDATA = WIKIDATA + "prop/"
_SUBCLASS, _SUBCLASS_IN_WIKIDATA = RDFS + "subClassOf", _IN_WIKIDATA + "direct/P279"
_BROADER, _NARROWER, _RELATED = SKOS + "broader", SKOS + "narrower", SKOS + "related"
_BROADER_CHAIN, _NARROWER_CHAIN = SKOS + "broaderTransitive", SKOS + "narrowerTransitive"
_EQUIVALENT_CLASS = OWL + "equivalentClass"

_IMPLICATIONS = {
    RDFS + "subPropertyOf": (True, False),
    OWL + "equivalentProperty": (True, True),
    OWL + "inverseOf": (False, True),
}
"""Whether such an axiom keeps the direction, and whether it also holds from right to left."""
# What the standards say of their own terms: a relation, one that it implies, and whether in its direction.
_STANDARD = (
    *((one, other, False) for one, other in ((_BROADER, _NARROWER), (_NARROWER, _BROADER))),
    *(
        (one, other, False)
        for one, other in ((_BROADER_CHAIN, _NARROWER_CHAIN), (_NARROWER_CHAIN, _BROADER_CHAIN))
    ),
    (_BROADER, _BROADER_CHAIN, True),
    *(
        (each, each, False)
        for each in (_RELATED, _EQUIVALENT_CLASS, SAME_AS, OWL + "disjointWith", OWL + "differentFrom")
    ),
)
_TRANSITIVE = (_EQUIVALENT_CLASS, _BROADER_CHAIN, _NARROWER_CHAIN)
"""Not `rdfs:subClassOf`: one step along it gives a class's parents, and `SUBCLASS_OF` all its ancestors."""
_HIERARCHIES = (_BROADER, _NARROWER, _SUBCLASS_IN_WIKIDATA, _SUBCLASS)
_SOFTWARE_CLASSES = [f"{WIKIBASE}#{name}" for name in ("Statement", "BestRank", "Item", "Reference")]
_FEW_ALIASES = 10_000

Axioms = tuple[Edge, ...]


class Branch(NamedTuple):
    """Stored steps, any of which leads where a relation does."""

    steps: dict[Step, Axioms]
    repeats: Axioms | None = None
    """Where they may be taken many times over, what says so."""


class Ontology:
    """Of one edition. A property that only axioms mention gets a negative key."""

    def __init__(self, graph: Snapshot) -> None:
        self.keys = dict(graph.relation_keys)
        self.ids = {key: id for id, key in self.keys.items()}
        stored = {key: relation for key, relation in graph.relations().items() if relation.facts}
        self._stored = set(stored)
        self.lists = Lists(graph, stored)
        self._narrower: defaultdict[int, list[tuple[Step, Axioms]]] = defaultdict(list)
        self._transitive: dict[int, Axioms] = {}
        self._branches: dict[tuple[Step, bool, bool], list[Branch]] = {}
        self.type_relations = frozenset(key for key in self._stored if role_of(self.ids[key]) is Role.TYPE)
        self.same_as = self.keys.get(SAME_AS)
        self.aliased = self._read_aliased(graph)
        """The nodes that are said to be the same as others. None where there are too many to keep."""
        self.has_ranks = RANK in self.keys
        self._read_standard()
        self._read_implications(graph)
        self._read_characteristics(graph)
        self.hierarchies = frozenset(map(self.key_of, _HIERARCHIES))
        self.has_subclasses = bool(self.branches(Step(SUBCLASS_OF, True))[0].steps)
        self.of_wikidata = frozenset(key for key in self._stored if self.ids[key].startswith(_IN_WIKIDATA))
        self.software_classes = self._read_software_classes(graph)
        """Of Wikidata's own records, such as "Best Rank". They say nothing of the world."""

    @property
    def implied_relations(self) -> list[int]:
        """Those that follow from another's facts, or from their own when reversed."""
        return [key for key in self._narrower if key not in (IS_A, SUBCLASS_OF)]

    def key_of(self, id: str) -> int:
        if id not in self.keys:
            self.keys[id] = key = SUBCLASS_OF - 1 - len(self.keys)
            self.ids[key] = id
        return self.keys[id]

    def is_note(self, relation: int) -> bool:
        """Whether its triples are no facts, but names, descriptions or bookkeeping."""
        return relation >= 0 and relation not in self._stored

    def part_of_statement(self, relation: int) -> str:
        """Which of a Wikibase property's relations it is, if any: "claim", "statement" or "qualifier"."""
        id = self.ids.get(relation, "")
        if not property_of(id) or "/direct/" in id:
            return ""
        return next((part for part in ("statement", "qualifier") if f"/{part}/" in id), "claim")

    def gives_names(self, relation: int) -> bool:
        return role_of(self.ids[relation]) in (Role.NAME, Role.ALIAS)

    def is_as_stored(self, step: Step) -> bool:
        """Whether the step leads just where its own facts do."""
        first, *others = self.branches(step)
        is_alone = not others and first.repeats is None and first.steps.keys() == {step}
        is_hidden = self.software_classes and step.relation in self.type_relations
        return is_alone and not is_hidden and self.same_as is None and step.relation not in self.lists.holders

    def branches(self, step: Step, both_ways: bool = False, repeats: bool = False) -> list[Branch]:
        if (known := self._branches.get((step, both_ways, repeats))) is None:
            known = self._branches[step, both_ways, repeats] = list(
                self._branches_of(step, both_ways, repeats)
            )
        return known

    def _branches_of(self, step: Step, both_ways: bool, repeats: bool) -> Iterator[Branch]:
        if repeats and step.relation == self.keys[_SUBCLASS]:  # the chain may cross equivalent classes
            step = Step(SUBCLASS_OF, step.forward)
        implying = self._implying(step)
        if both_ways:
            implying = self._implying(step.reversed()) | implying
        if repeats or step.relation in self._transitive:
            yield Branch(self._with_facts(implying), self._transitive.get(step.relation, ()))
            return
        yield Branch(self._with_facts(implying))
        for narrower, axioms in implying.items():
            if narrower.relation in self._transitive and (
                steps := self._with_facts(self._implying(narrower))
            ):
                yield Branch(steps, (*self._transitive[narrower.relation], *axioms))

    def _implying(self, step: Step) -> dict[Step, Axioms]:
        """Breadth first, so each comes with its fewest axioms, and a cycle ends the search."""
        found: dict[Step, Axioms] = {step: ()}
        waiting = [step]
        for wider in waiting:
            for narrower, axioms in self._narrower.get(wider.relation, ()):
                if (narrower := narrower if wider.forward else narrower.reversed()) not in found:
                    found[narrower] = (*axioms, *found[wider])
                    waiting.append(narrower)
        return found

    def _with_facts(self, steps: dict[Step, Axioms]) -> dict[Step, Axioms]:
        return {step: axioms for step, axioms in steps.items() if step.relation in self._stored}

    def _imply(self, narrower: int, wider: int, keeps_direction: bool, *axioms: Edge) -> None:
        self._narrower[wider].append((Step(narrower, keeps_direction), axioms))

    def _read_aliased(self, graph: Snapshot) -> frozenset[int] | None:
        if self.same_as is None:
            return frozenset()
        if graph.relations([self.same_as])[self.same_as].facts > _FEW_ALIASES:
            return None
        return frozenset(
            key for fact in graph.pairs(Step(self.same_as, True), None, UNLIMITED) for key in fact
        )

    def _read_software_classes(self, graph: Snapshot) -> frozenset[int]:
        if not any(id.startswith((WIKIBASE, _IN_WIKIDATA + "statement/")) for id in self.keys):
            return frozenset()
        properties = filter(None, map(property_of, self.keys))
        having_none = {id.replace("/entity/", "/prop/novalue/") for id in properties}
        return frozenset(graph.node_keys([*_SOFTWARE_CLASSES, *having_none]).values())

    def _read_standard(self) -> None:
        for narrower, wider, keeps_direction in _STANDARD:
            self._imply(self.key_of(narrower), self.key_of(wider), keeps_direction)
        for relation in sorted(self.type_relations):
            self._imply(relation, IS_A, True)
        for relation in self.lists.places:
            self._imply(relation, self.key_of(MEMBER), True)
        for id in (_SUBCLASS, _SUBCLASS_IN_WIKIDATA, _EQUIVALENT_CLASS, INTERSECTION):
            self._imply(self.key_of(id), SUBCLASS_OF, True)
        for id in (OWL + "unionOf", OWL + "disjointUnionOf"):
            self._imply(self.key_of(id), SUBCLASS_OF, False)
        self._imply(self.key_of(OWL + "oneOf"), IS_A, False)
        self._transitive = dict.fromkeys([SUBCLASS_OF, *map(self.key_of, _TRANSITIVE)], ())

    def _read_implications(self, graph: Snapshot) -> None:
        for id, (keeps_direction, is_mutual) in _IMPLICATIONS.items():
            if (relation := self.keys.get(id)) not in self._stored:
                continue
            assert relation is not None
            facts = sorted(graph.pairs(Step(relation, True), None, UNLIMITED))
            nodes = graph.nodes({key for fact in facts for key in fact})
            for subject, object in facts:
                one, other = (self.key_of(nodes[key].term.text) for key in (subject, object))
                for pair in ((one, other), (other, one))[: 1 + is_mutual]:
                    self._imply(*pair, keeps_direction, Edge(subject, relation, object))

    def _read_characteristics(self, graph: Snapshot) -> None:
        if (relation := self.keys.get(RDF + "type")) is None:
            return
        symmetric, transitive = OWL + "SymmetricProperty", OWL + "TransitiveProperty"
        for id, key in graph.node_keys([symmetric, transitive]).items():
            members = sorted(end for _, end in graph.pairs(Step(relation, False), [key], UNLIMITED))
            for member, node in graph.nodes(members).items():
                own, axiom = self.key_of(node.term.text), Edge(member, relation, key)
                if id == symmetric:
                    self._imply(own, own, False, axiom)
                else:
                    self._transitive[own] = (axiom,)
