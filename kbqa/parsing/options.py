"""Which items a query may point at next, and the steps that pointing at one stands for."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kbqa.models.parser_inputs import KEYWORDS, Sort, Status, pointer
from kbqa.parsing.items import Item
from kbqa.parsing.schema import Route, SchemaGraph, Shape
from kbqa.store.protocol import Step
from kbqa.values import ValueKind

Statuses = NDArray[np.uint8]
"""One for each action."""


class Options:
    """For one question. All hypotheses share what is worked out for a shape."""

    def __init__(self, items: list[Item], pieces: int, schema: SchemaGraph) -> None:
        self.items, self.schema, self.size = items, schema, KEYWORDS + 2 * (len(items) + pieces)
        self._onward: dict[Shape, tuple[Statuses, dict[int, Route]]] = {}
        self._things: dict[Shape | None, Statuses] = {}
        self._ways = [*self._relation_ways()]
        self.nothing = np.zeros(self.size, np.uint8)
        self.types, self.relations, self.literals = map(
            self._of_sort, (Sort.TYPE, Sort.RELATION, Sort.LITERAL)
        )
        self.pieces = self.nothing.copy()
        self.pieces[pointer(len(items) + 1) : -2 : 2] = Status.ALLOWED

    def item(self, action: int) -> tuple[Item, bool]:
        token, other_way = divmod(action - KEYWORDS, 2)
        return self.items[token], bool(other_way)

    def things(self, compared: Shape | None) -> Statuses:
        """Names, and types as things. Those fit that could be among what they are `compared` with."""
        if compared in self._things:
            return self._things[compared]
        statuses = self._things[compared] = self.nothing.copy()
        for token, item in enumerate(self.items):
            if item.nodes and (compared or item.sort is not Sort.CHOICE):
                fits = compared is not None and item.sort is not Sort.TYPE and _may_hold(compared, item.shape)
                statuses[pointer(token, item.sort is Sort.TYPE)] = Status.FITS if fits else Status.ALLOWED
        return statuses

    def onward(self, shape: Shape) -> tuple[Statuses, dict[int, Route]]:
        """The relations and types that items of this shape can go on to, and by which steps."""
        if shape not in self._onward:
            statuses, routes = self.nothing.copy(), {}
            for action, status, route in self._routes(shape):
                statuses[action], routes[action] = status, route
            self._onward[shape] = statuses, routes
        return self._onward[shape]

    def _routes(self, shape: Shape) -> Iterator[tuple[int, Status, Route]]:
        schema, is_thing = self.schema, shape.kind is ValueKind.THING
        for token, item in enumerate(self.items):
            if item.sort is Sort.TYPE and (route := schema.route(shape.type, item.key)):
                yield pointer(token), _by_joins(route), route
        is_table = shape.type in schema.tables
        for action, step, mirrored, start in self._ways:
            if schema.has(shape, step) or (mirrored and schema.has(shape, mirrored)):
                yield action, Status.FITS, (step,)
            elif route := schema.route(shape.type, start.type):
                yield action, _by_joins(route), (*route, step)
            elif not is_table and is_thing == (start.kind is ValueKind.THING):
                yield action, Status.ALLOWED, (step,)

    def _relation_ways(self) -> Iterator[tuple[int, Step, Step | None, Shape]]:
        """An action, its step, the step back if the relation is mutual, and where the step starts."""
        ends = self.schema.ends
        for token, item in enumerate(self.items):
            if item.sort is Sort.RELATION:
                forward, backward = Step(item.key, True), Step(item.key, False)
                is_mutual = self.schema.is_mutual(forward)
                yield pointer(token), forward, backward if is_mutual else None, ends[backward]
                if not is_mutual:
                    yield pointer(token, True), backward, None, ends[forward]

    def _of_sort(self, sort: Sort) -> Statuses:
        statuses = self.nothing.copy()
        statuses[[pointer(token) for token, item in enumerate(self.items) if item.sort is sort]] = (
            Status.ALLOWED
        )
        return statuses


def _by_joins(route: Route) -> Status:
    return Status.ONE_JOIN if len(route) == 1 else Status.MORE_JOINS


def _may_hold(compared: Shape, named: Shape) -> bool:
    """A compared shape has the step that led to it, backwards, as its only one."""
    return not compared.steps.isdisjoint(named.steps) or (
        compared.type is not None and compared.type == named.type
    )
