"""Conditions hold in any order, so a query need not read a hub to find one of its neighbours."""

from dataclasses import replace

from kbqa.query.index import GraphIndex
from kbqa.query.ontology import IS_A, Ontology
from kbqa.query.traversal import FEW_STARTS
from kbqa.query.tree import (
    Compare,
    Comparison,
    Condition,
    Exists,
    Expression,
    Follow,
    Instances,
    Owners,
    Things,
    This,
    Where,
    all_of,
    conjuncts,
    reverse,
)
from kbqa.store.protocol import Snapshot, Step

_FEW_FACTS = 300
_NARROWER = 30
"""Testing an item costs more than listing it, so another start must be this many times smaller."""


def from_narrowest(tree: Where, graph: Snapshot, index: GraphIndex) -> Where:
    conditions, source = conjuncts(tree.condition), tree.source
    starts = {at: start for at, each in enumerate(conditions) if (start := _as_start(each, source, index))}
    test = _as_test(source, index.ontology) if starts else None
    if test is None or (size := _size(source, graph, index)) <= _FEW_FACTS:
        return tree
    least, at = min((_size(start, graph, index), at) for at, start in starts.items())
    if least * _NARROWER > size:
        return tree
    return Where(starts[at], all_of(test, *conditions[:at], *conditions[at + 1 :]))


def _size(tree: Expression, graph: Snapshot, index: GraphIndex) -> int:
    """About how many facts its first step has. Counts are stored, so none is read."""
    match tree:
        case Things(keys):
            return len(keys)
        case Instances(keys):
            step = Step(IS_A, False)
        case Follow(Things(keys), (step, *_)):
            pass
        case Owners(step):
            keys = ()
        case _:
            raise TypeError(tree)
    steps = index.ontology.branches(step)[0].steps
    if isinstance(tree, Owners) or len(keys) > FEW_STARTS:
        return sum(index.relations[each.relation].facts for each in steps)
    return sum(counts.get(each, 0) for counts in graph.steps(keys).values() for each in steps)


def _as_test(source: Expression, ontology: Ontology) -> Condition | None:
    match source:
        case Instances():
            return Compare(Comparison.EQUAL, This(), source)
        case Follow(Things()) if _can_be_reversed(source, ontology):
            backwards = replace(source, source=This(), path=reverse(source.path), to_mediators=True)
            return Compare(Comparison.EQUAL, backwards, source.source)
        case Owners(step, both_ways):
            return Exists(Follow(This(), (step,), both_ways=both_ways, to_mediators=True))
    return None


def _as_start(condition: Condition, source: Expression, index: GraphIndex) -> Expression | None:
    match condition:
        case Compare(Comparison.EQUAL, This(), Things() as things):
            return things
        case Compare(Comparison.EQUAL, Follow(This(), path) as walk, Things() as things):
            if _can_be_reversed(walk, index.ontology):
                to_mediators = not isinstance(source, Follow) or source.to_mediators
                return replace(walk, source=things, path=reverse(path), to_mediators=to_mediators)
    return None


def _can_be_reversed(walk: Follow, ontology: Ontology) -> bool:
    """A language, or the condition of a single step, would then be on its other end."""
    if walk.language:
        return False
    return (len(walk.path) > 1 or walk.through is None) and not ontology.is_note(walk.path[0].relation)
