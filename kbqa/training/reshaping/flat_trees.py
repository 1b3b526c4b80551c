"""Rewrites trees for a `FlatTable`, where a linked thing is only a name in some rows."""

from dataclasses import replace
from typing import Any, NamedTuple

from kbqa.parsing.missing import MISSING
from kbqa.query import tree as t
from kbqa.store.protocol import NodeKind, Step
from kbqa.training.normal_form import normalised
from kbqa.training.reshaping.flat_table import FlatTable, Route
from kbqa.training.reshaping.graph import Graph, Inexpressible, steps_in
from kbqa.vocabulary import Role, role_of

_TOTALS = (t.Function.SUM, t.Function.MEAN, t.Function.MEDIAN)


class _Set(NamedTuple):
    """The things at the end of `route` from the rows that `tree` gives. Without a route it gives values."""

    tree: t.Expression
    route: Route | None = None
    has_all_rows: bool = False
    """Whether no other row leads to these things."""


class _Scope(NamedTuple):
    this: _Set | None = None
    keys: tuple[_Set, ...] = ()


class FlatTrees:
    def __init__(self, graph: Graph, table: FlatTable) -> None:
        self._graph, self._table = graph, table

    def query(self, query: t.Query) -> t.Query:
        for walk in (node for node in t.descendants(query) if isinstance(node, t.Follow)):
            if walk.both_ways or walk.repeats or walk.language or walk.path[1:] == (walk.path[0].reversed(),):
                raise Inexpressible
        tree: t.Query = self._any(normalised(query), _Scope())
        return tree

    def _any(self, tree: Any, scope: _Scope) -> Any:
        if isinstance(tree, t.Compare):
            return self._comparison(tree, scope)
        if isinstance(tree, t.Condition | t.Order):
            return t.rebuilt(tree, lambda child: self._any(child, scope))
        return self._shown(self._set(tree, scope))

    def _set(self, tree: t.Expression, scope: _Scope) -> _Set:
        match tree:
            case t.This() if scope.this:
                return scope.this
            case t.GroupKey(place):
                return scope.keys[place]
            case t.Things((key, *_)) | t.Instances((key, *_)) if key == MISSING:
                return _Set(tree)
            case t.Things(keys):
                return self._things(frozenset(keys))
            case t.Instances((type,)):
                route = self._route_to(self._graph.members[type], are_all=True)
                return _Set(t.Instances((self._table.type,)), route, self._is_always_linked(route))
            case t.Follow(source, (step,), None):
                return self._step(self._set(source, scope), step)
            case t.Where() | t.Top():
                return self._some(tree, self._set(tree.source, scope))
            case t.Aggregate():
                return _Set(self._aggregate(tree, self._set(tree.source, scope)))
            case t.Select():
                return self._select(tree, self._set(tree.source, scope))
            case t.Combine(operator, left, right):
                one, other = self._set(left, scope), self._set(right, scope)
                if one.route != other.route:
                    raise Inexpressible
                return self._of_shown(t.Combine(operator, self._shown(one), self._shown(other)), one.route)
            case t.Literal() | t.Period() | t.Arithmetic() | t.DatePart() | t.Text():
                return _Set(t.rebuilt(tree, lambda child: self._any(child, scope)))
        raise Inexpressible

    def _things(self, keys: frozenset[int]) -> _Set:
        if self._are_values(keys):
            return _Set(t.Things(tuple(sorted(keys))))
        route = self._route_to(keys)
        return self._of_shown(self._names(keys) if route else t.Things(tuple(sorted(keys))), route)

    def _step(self, source: _Set, step: Step) -> _Set:
        table, route = self._table, source.route
        if step.relation == MISSING:
            return _Set(t.Follow(self._shown(source), (step,)))
        if step.relation in self._graph.notes and route is not None:
            if route and role_of(self._graph.ids[step.relation]) is not Role.NAME:
                raise Inexpressible
            return _Set(self._shown(source) if route else t.Follow(source.tree, (step,)))
        if not step.forward:
            return self._step_back(source, step.relation)
        if route is None:
            raise Inexpressible
        if (onward := (*route, step.relation)) in table.reached:
            return _Set(source.tree, onward)
        return _Set(t.Follow(source.tree, (self._column(onward),)))

    def _step_back(self, source: _Set, relation: int) -> _Set:
        """Every subject of the relation has to be in the table."""
        if relation not in self._graph.labels or source.route == ():
            raise Inexpressible
        route = self._route_to(self._graph.starts(Step(relation, True)))
        if source.has_all_rows and source.route == (*route, relation):
            return _Set(source.tree, route, True)
        return _Set(
            t.Follow(self._shown(source), (self._column((*route, relation)).reversed(),)), route, True
        )

    def _some(self, tree: t.Where | t.Top, source: _Set) -> _Set:
        """Rows are filtered where each tells all that is asked of its linked thing, and else names are."""
        asked = [step for each in t.children(tree)[1:] for step in steps_in(each)]
        is_by_row = isinstance(tree, t.Where) or (tree.limit, tree.offset) == (1, 0)
        if source.route and not (is_by_row and all(step.forward for step in asked)):
            names = self._over(tree, self._shown(source), _Scope(self._of_shown(t.This(), source.route)))
            return self._of_shown(names, source.route)
        return source._replace(tree=self._over(tree, source.tree, _Scope(_Set(t.This(), source.route))))

    def _aggregate(self, tree: t.Aggregate, source: _Set) -> t.Expression:
        """A linked thing's value is repeated in each of its rows, which would change a total."""
        if tree.function in _TOTALS:
            is_by_row = source.route == () and all(step.forward for step in steps_in(tree.value))
            if not (is_by_row if tree.value else isinstance(tree.source, t.Select)):
                raise Inexpressible
        elif tree.value and all(step.forward for step in steps_in(tree.value)):
            return self._over(tree, source.tree, _Scope(_Set(t.This(), source.route)))
        return self._over(tree, self._shown(source), _Scope(self._of_shown(t.This(), source.route)))

    def _select(self, tree: t.Select, source: _Set) -> _Set:
        scope = _Scope(self._of_shown(t.This(), source.route))
        routes = [self._set(key, scope).route for key in tree.group_by or ()]
        scope = scope._replace(
            keys=tuple(self._of_shown(t.GroupKey(at), each) for at, each in enumerate(routes))
        )
        return self._of_shown(
            self._over(tree, self._shown(source), scope), self._set(tree.columns[0], scope).route
        )

    def _comparison(self, tree: t.Compare, scope: _Scope) -> t.Compare:
        """A row of the table never equals its name in another row's column."""
        left = self._set(tree.left, scope)
        if left.route and isinstance(tree.right, t.Things) and MISSING not in tree.right.keys:
            return t.Compare(tree.comparison, self._shown(left), self._names(frozenset(tree.right.keys)))
        right = self._set(tree.right, scope)
        if None not in (left.route, right.route) and bool(left.route) != bool(right.route):
            raise Inexpressible
        return t.Compare(tree.comparison, self._shown(left), self._shown(right))

    def _over(self, tree: Any, source: t.Expression, scope: _Scope) -> t.Expression:
        """The node on a new source, with its other children rewritten."""
        blank = replace(tree, source=t.Literal(""))
        new: t.Expression = replace(t.rebuilt(blank, lambda child: self._any(child, scope)), source=source)
        return new

    def _shown(self, items: _Set) -> t.Expression:
        """Linked things are shown by their names."""
        if not items.route:
            return items.tree
        step = self._column(items.route)
        if isinstance(items.tree, t.Follow) and items.tree.path == (step.reversed(),):
            return items.tree.source
        return t.Follow(items.tree, (step,))

    def _of_shown(self, tree: t.Expression, route: Route | None) -> _Set:
        if not route:
            return _Set(tree, route)
        return _Set(t.Follow(tree, (self._column(route).reversed(),)), route, True)

    def _route_to(self, things: frozenset[int], are_all: bool = False) -> Route:
        """The shortest route that reaches them all."""
        for route, reached in sorted(self._table.reached.items(), key=lambda each: len(each[0])):
            if things == reached if are_all else things <= reached:
                return route
        raise Inexpressible

    def _is_always_linked(self, route: Route) -> bool:
        return len(self._table.cells.get(route, ())) == len(self._table.reached[()])

    def _column(self, route: Route) -> Step:
        if route not in self._table.columns:
            raise Inexpressible
        return Step(self._table.columns[route], True)

    def _are_values(self, keys: frozenset[int]) -> bool:
        return all(self._graph.nodes[key].kind is NodeKind.VALUE for key in keys)

    def _names(self, things: frozenset[int]) -> t.Things:
        return t.Things(tuple(map(self._table.name, sorted(things))))
