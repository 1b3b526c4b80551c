"""Rewrites a tree into the one that is run: fewer kinds of node, the narrowest start, and no node twice."""

from dataclasses import replace
from typing import Any

from kbqa.errors import Unanswerable
from kbqa.query import statements
from kbqa.query.index import GraphIndex
from kbqa.query.narrowing import from_narrowest
from kbqa.query.ontology import IS_A, SUBCLASS_OF
from kbqa.query.tree import (
    Aggregate,
    And,
    Combine,
    Compare,
    Comparison,
    Condition,
    During,
    Exists,
    Expression,
    Follow,
    Function,
    Instances,
    Literal,
    Not,
    Or,
    Period,
    Query,
    SetOperator,
    Text,
    Things,
    This,
    Where,
    descendants,
    is_correlated,
    rebuilt,
    where,
)
from kbqa.query.validation import validate
from kbqa.store.protocol import Snapshot, Step
from kbqa.values import ValueType, read_value

_MIRRORED = {
    Comparison.EQUAL: Comparison.EQUAL,
    Comparison.LESS: Comparison.GREATER,
    Comparison.GREATER: Comparison.LESS,
    Comparison.AT_MOST: Comparison.AT_LEAST,
    Comparison.AT_LEAST: Comparison.AT_MOST,
}
_TOTALS = (Function.SUM, Function.MEAN, Function.MEDIAN)
_TYPES, _MEMBERS, _SUBCLASSES = (Step(IS_A, True),), (Step(IS_A, False),), (Step(SUBCLASS_OF, False),)


class Planner:
    def __init__(self, graph: Snapshot, index: GraphIndex) -> None:
        self._graph, self._index, self._ontology = graph, index, index.ontology

    def plan(self, tree: Any) -> Any:
        for node in descendants(tree):
            validate(node, self._ontology)
        return self._planned(
            statements.Ranks(self._ontology).applied(tree) if self._ontology.has_ranks else tree
        )

    def _planned(self, tree: Any) -> Any:
        return rebuilt(self._rewritten(tree), self._planned)

    def _rewritten(self, tree: Query) -> Query:
        match tree:
            case Follow():
                if self._takes_in_subclasses(tree, forward=False):
                    return replace(tree, source=self._with_subclasses(tree.source), path=_MEMBERS)
            case Things(keys) if twins := self._index.boolean_twins:
                return Things((*keys, *(twins[key] for key in keys if twins.get(key, key) not in keys)))
            case Where():
                return from_narrowest(tree, self._graph, self._index)
            case Instances():
                return Follow(self._with_subclasses(Things(tree.classes)), _MEMBERS, to_mediators=True)
            case Compare():
                return self._comparison(tree)
            case During():
                return statements.during(tree.time, self._ontology)
            case Aggregate() if tree.function in _TOTALS:
                return _by_holder(tree)
            case Combine() if tree.operator is not SetOperator.UNION:
                return self._rewritten(test) if (test := _as_test(tree)) else tree
            case Or():
                return self._rewritten(one) if (one := _as_one_list(tree)) else tree
        return tree

    def _takes_in_subclasses(self, walk: Expression, forward: bool) -> bool:
        """Whether it is one step between things and their types, so that a dog is also an animal."""
        ontology = self._ontology
        if not (ontology.has_subclasses and isinstance(walk, Follow)) or walk.both_ways or walk.repeats:
            return False
        (step, *others) = walk.path
        return not others and step.forward == forward and step.relation in ontology.type_relations

    def _with_subclasses(self, classes: Expression) -> Expression:
        if not self._ontology.has_subclasses:
            return classes
        return Combine(SetOperator.UNION, classes, Follow(classes, _SUBCLASSES, to_mediators=True))

    def _comparison(self, tree: Compare) -> Condition:
        comparison, left, right = tree.comparison, tree.left, tree.right
        if _constancy(left) > _constancy(right) and comparison in (*_MIRRORED, Comparison.UNEQUAL):
            comparison, left, right = _MIRRORED.get(comparison, comparison), right, left
        if isinstance(left, Period):
            raise Unanswerable("A period can only be compared with the dates in the graph.")
        if comparison is Comparison.UNEQUAL:
            return And((*self._have_values(left, right), Not(Compare(Comparison.EQUAL, left, right))))
        if comparison is Comparison.EQUAL and isinstance(right, Instances):
            types = Follow(left, _TYPES, to_mediators=True)
            return Compare(comparison, types, self._with_subclasses(Things(right.classes)))
        if (
            comparison is Comparison.EQUAL
            and isinstance(right, Things)
            and self._takes_in_subclasses(left, True)
        ):
            right = self._with_subclasses(right)
        return Compare(comparison, left, right)

    def _have_values(self, left: Expression, right: Expression) -> list[Condition]:
        """A size that is "unknown" is not known to differ from 10."""
        if not isinstance(right, Literal | Period):
            return [Exists(left), Exists(right)]
        is_note = isinstance(left, Follow) and self._ontology.is_note(left.path[0].relation)
        is_text = isinstance(right, Literal) and read_value(right.text).type in (
            ValueType.TEXT,
            ValueType.MISSING,
        )
        if is_text or is_note or isinstance(left, Text):
            return [Exists(left)]
        return [Or((Compare(Comparison.LESS, left, right), Compare(Comparison.GREATER, left, right)))]


def _constancy(tree: Expression) -> int:
    """What changes least goes on the right."""
    if isinstance(tree, Literal | Period):
        return 3
    return 0 if is_correlated(tree) else 2 if isinstance(tree, Instances) else 1


def _by_holder(total: Aggregate) -> Aggregate:
    """Two orders of 5 make 10, though the set of their amounts holds one 5."""
    if total.value is not None:
        return replace(total, value=_step_by_step(total.value))
    if found := _split(_step_by_step(total.source)):
        return Aggregate(total.function, *found)
    return total


def _step_by_step(values: Expression) -> Expression:
    """Where a path leads across mediators, those hold the values."""
    match values:
        case Where(source, condition):
            return Where(_step_by_step(source), condition)
        case Follow(path=(first, last)) if last != first.reversed():
            holders = replace(values, path=(first,), to_mediators=True, language=None)
            return replace(values, source=holders, path=(last,), through=None)
    return values


def _split(values: Expression) -> tuple[Expression, Expression] | None:
    """The things that have these values, and the way from one of them to its own."""
    if isinstance(values, Follow):
        return values.source, replace(values, source=This())
    if isinstance(values, Where) and (found := _split(values.source)):
        return found[0], Where(found[1], values.condition)
    return None


def _as_test(combine: Combine) -> Where | None:
    """A set that depends on no item is looked into, and not copied for each."""
    left, right, is_intersection = combine.left, combine.right, combine.operator is SetOperator.INTERSECTION
    if is_intersection and is_correlated(right):
        left, right = right, left
    if is_correlated(right):
        return None
    is_member = Compare(Comparison.EQUAL, This(), right)
    return where(left, is_member if is_intersection else Not(is_member))


def _as_one_list(options: Or) -> Compare | None:
    """ "In Oslo or in Rome" reads the city once."""
    sides, keys = set[Expression](), list[int]()
    for option in options.conditions:
        match option:
            case Compare(Comparison.EQUAL, side, Things(own)):
                sides.add(side)
                keys += own
            case _:
                return None
    return Compare(Comparison.EQUAL, sides.pop(), Things(tuple(keys))) if len(sides) == 1 else None
