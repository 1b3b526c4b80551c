"""Turns a composed question's moves into its query tree, in the form that `questions/README.md` sets out."""

from dataclasses import replace

from kbqa import names
from kbqa.linking.literals import read_literal
from kbqa.parsing.missing import MISSING, MISSING_STEP
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.tree import Comparison, Expression, Function
from kbqa.store.protocol import NodeKind, Step
from kbqa.training.invented_graphs import BASE, TABLE_TYPE
from kbqa.training.moves import Move
from kbqa.training.scripts import Line, Script
from kbqa.training.worlds import Side, World

_COMPARISONS = {
    Move.ABOVE: Comparison.GREATER,
    Move.BELOW: Comparison.LESS,
    Move.ATLEAST: Comparison.AT_LEAST,
    Move.ATMOST: Comparison.AT_MOST,
}
_RANKS = {Move.HIGHEST: True, Move.LOWEST: False, Move.MOST: True, Move.FEWEST: False}
_FUNCTIONS = {Move.SUM: Function.SUM, Move.MEAN: Function.MEAN}
_MEASURED = ("number", "year", "date")


class NoTree(Exception):
    pass


class ScriptTrees:
    """For one stored graph."""

    def __init__(self, world: World, executor: Executor) -> None:
        self._world, self._executor, self._graph = world, executor, executor.graph
        self._table = self._graph.node_keys([TABLE_TYPE]).get(TABLE_TYPE)

    def query(self, script: Script) -> t.Query:
        self._script = script
        *lines, last = script.lines
        if last.move is Move.UNSUPPORTED:  # the tree language can say many of these
            raise NoTree
        if last.move in (Move.IS, Move.ANY):
            return self._claim(lines, last)
        if function := _FUNCTIONS.get(last.move):
            return t.Aggregate(function, self._set(lines, last), self._along(t.This(), last.side))
        found = self._set(lines, last)
        return t.Aggregate(Function.COUNT, found) if last.move is Move.COUNT else found

    def _claim(self, lines: list[Line], last: Line) -> t.Condition:
        first = lines[0]
        if last.move is Move.ANY:
            is_named = first.move is Move.AMONG and len(lines) > 1 and lines[1].move is not Move.AMONG
            if is_named and not any(each.move in (Move.GO, *_RANKS) for each in lines):
                return t.all_of(*(self._condition(self._slot(first), each) for each in lines[1:]))
            return t.Exists(self._set(lines, last))
        if all(each.move in (Move.WITH, Move.TYPE) for each in lines):
            kept = [each for each in lines if each.move is Move.WITH] or lines
            return t.all_of(*(self._condition(self._slot(last), each) for each in kept))
        return t.Compare(Comparison.EQUAL, self._slot(last), self._set(lines, last))

    def _set(self, lines: list[Line], last: Line) -> Expression:
        found, lines = self._start(lines, last)
        before: tuple[Expression, Line, list[Line]] | None = None
        for line in lines:
            if line.move is Move.BACK and before:
                start, going, between = before
                if any(each.move in _RANKS for each in between):
                    raise NoTree
                found = t.where(start, t.Exists(self._narrowed(self._along(t.This(), going.side), between)))
            elif line.move is Move.GO:
                before, found = (found, line, []), self._along(found, line.side)
            else:
                before = before and (*before[:2], [*before[2], line])
                found = self._narrowed(found, [line])
        return found

    def _start(self, lines: list[Line], last: Line) -> tuple[Expression, list[Line]]:
        if not lines:
            return self._everything(last), lines
        first, *rest = lines
        if first.move is Move.AMONG and rest and rest[0].move is Move.AMONG:
            return t.Combine(t.SetOperator.UNION, self._slot(first), self._slot(rest[0])), rest[1:]
        if first.move is Move.AMONG:
            return self._slot(first), rest
        if first.move is Move.TYPE and first.column:
            return self._everything(first), rest
        if first.move is Move.TYPE and (members := self._instances(first.type)):
            return members, rest
        if first.move is not Move.WITH:
            lines = rest if first.move is Move.TYPE else lines
            return self._everything(lines[0] if lines else first), lines
        assert first.side
        members = self._instances(rest[0].type) if rest and rest[0].move is Move.TYPE else None
        if self._steps(first.side)[0].forward and (members := members or self._instances(TABLE_TYPE)):
            return members, lines
        return self._along(self._slot(first), first.side.back), rest

    def _everything(self, line: Line) -> Expression:
        """Where a graph states no types, the things of one are those that have one of its relations."""
        sides = [
            side for side in self._world.sides.values() if side.paths and side.back.end_type == line.type
        ]
        side = line.side or line.column or max(sides, key=lambda each: len(each.ends), default=None)
        if side is None:
            raise NoTree
        step = self._steps(side)[0]
        if members := self._instances(side.back.end_type):
            return members if step.forward or not self._table else self._along(members, side.back)
        if step is MISSING_STEP:
            return t.Instances((MISSING,))
        return t.Owners(step) if step.forward else t.Follow(t.Owners(step.reversed()), (step.reversed(),))

    def _narrowed(self, found: Expression, lines: list[Line]) -> Expression:
        for line in lines:
            if line.move in _RANKS:
                value = self._measure(t.This(), line, line.move in (Move.MOST, Move.FEWEST))
                found = self._ranked(found, t.Order(value, _RANKS[line.move]), line)
            elif line.move is not Move.TYPE or self._tells_apart(found, line.type):
                found = t.where(found, self._condition(t.This(), line))
        return found

    def _ranked(self, found: Expression, order: t.Order, line: Line) -> Expression:
        """The commonest of a column's values is found by grouping."""
        if self._table and line.move in (Move.MOST, Move.FEWEST) and isinstance(found, t.Follow):
            count = replace(order, value=t.Aggregate(Function.COUNT, t.This()))
            return t.Select(
                found.source, (t.GroupKey(),), (t.Follow(t.This(), found.path),), None, (count,), 1
            )
        return t.Top(found, (order,))

    def _tells_apart(self, found: Expression, type: str) -> bool:
        members = None if self._table else self._instances(type)
        if not (members and isinstance(found, t.Follow)) or found.path[0] is MISSING_STEP:
            return False
        ends = self._executor.keys(t.Owners(found.path[-1].reversed()))
        return not {*ends.tolist()} <= {*self._executor.keys(members).tolist()}

    def _condition(self, item: Expression, line: Line) -> t.Condition:
        if line.move is Move.TYPE:
            if self._table or not (members := self._instances(line.type)):
                raise NoTree
            return t.Compare(Comparison.EQUAL, item, members)
        if line.move is Move.OTHERS:
            return t.Compare(Comparison.UNEQUAL, item, self._slot(self._script.lines[0]))
        if line.move in (Move.HAS, Move.LACKS):
            has = t.Exists(self._along(item, line.side))
            return has if line.move is Move.HAS else t.Not(has)
        if comparison := _COMPARISONS.get(line.move):
            assert line.side
            other, by_count = self._slot(line), line.side.end_type not in _MEASURED
            other = self._measure(other, line, by_count) if isinstance(other, t.Things) else other
            return t.Compare(comparison, self._measure(item, line, by_count), other)
        if line.move not in (Move.WITH, Move.WITHOUT):
            raise NoTree
        comparison = Comparison.EQUAL if line.move is Move.WITH else Comparison.UNEQUAL
        return t.Compare(comparison, self._along(item, line.side), self._slot(line))

    def _measure(self, item: Expression, line: Line, by_count: bool) -> Expression:
        ends = self._along(item, line.side)
        return t.Aggregate(Function.COUNT, ends) if by_count else ends

    def _along(self, source: Expression, side: Side | None) -> Expression:
        if isinstance(source, t.Literal | t.Period) and side:  # "who was born in 1950"
            owners = self._everything(Line(Move.WITH, side.back))
            return t.where(owners, t.Compare(Comparison.EQUAL, self._along(t.This(), side.back), source))
        for step in self._steps(side):
            source = t.Follow(source, (step,))
        return source

    def _steps(self, side: Side | None) -> list[Step]:
        assert side
        keys, ids = self._graph.relation_keys, side.paths[0].split() if side.paths else []
        if not ids or any(id.lstrip("^") not in keys for id in ids):
            return [MISSING_STEP]
        return [Step(keys[id.lstrip("^")], id[0] != "^") for id in ids]

    def _instances(self, type: str) -> t.Instances | None:
        id = f"{BASE}type/{type}"
        key = self._table or self._graph.node_keys([id]).get(id)
        return t.Instances((key,)) if key else None

    def _slot(self, line: Line) -> Expression:
        places, thing = self._script.slots[line.slot]
        text = self._script.question[places.start : places.stop]
        if thing and thing.id:
            return t.Things((self._graph.node_keys([thing.id]).get(thing.id, MISSING),))
        if literal := read_literal(text):
            return literal
        key = names.key_of(names.words(text))
        found = self._graph.named([key]).get(key, ())
        return t.Things(tuple(each.node for each in found if each.kind is NodeKind.VALUE) or (MISSING,))
