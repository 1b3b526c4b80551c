"""Builds a query tree from actions. Each rule yields what may come next, and is sent the choice.

An expression is a start and then steps, conditions and rankings, up to END. Joins that go without saying are
not written: pointing at another table's column brings them along.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kbqa.linking.question import Question
from kbqa.models.parser_inputs import KEYWORDS, MAX_DEPTH, Slot, Sort, Status
from kbqa.models.parser_inputs import Keyword as K
from kbqa.parsing import conditions
from kbqa.parsing.options import Options, Statuses
from kbqa.parsing.rules import (
    COMPARISONS,
    COMPUTED,
    FUNCTIONS,
    KEYS,
    NUMBERS,
    OPERATORS,
    PARTS,
    SET_OPERATORS,
    Malformed,
    Prompt,
    Rule,
    Scope,
    Typed,
)
from kbqa.parsing.schema import Shape
from kbqa.query import tree as t
from kbqa.store.protocol import Step
from kbqa.values import ValueKind

_COMPOUNDS = (*FUNCTIONS, *OPERATORS, *SET_OPERATORS, *PARTS, K.TEXT)
_CLAUSES = (K.GROUP, K.AS_ONE_GROUP, K.COLUMN)
_MAX_PLACES = 10_000


class Grammar:
    """For one hypothesis. MISSING and BEYOND are offered here, and whoever sends them stops."""

    def __init__(self, options: Options, question: Question) -> None:
        self._options, self._question, self._schema = options, question, options.schema
        self._used: tuple[int, ...] = ()

    def query(self) -> Rule[t.Query]:
        action = yield from self._start(Slot.QUERY, Scope(), (K.WHETHER, K.BEYOND))
        if action == K.WHETHER:
            return conditions.on_one_row((yield from self._condition(Scope(depth=1))))
        return (yield from self._rest(action, Slot.QUERY, Scope())).tree

    def _ask(
        self, slot: Slot, scope: Scope, keywords: Iterable[int], *pointers: Statuses, goes_on: bool = False
    ) -> Rule[int]:
        place = (min(scope.depth, MAX_DEPTH) * len(Slot) + slot) * 2 + goes_on
        action = yield Prompt(place, [*keywords], pointers or (self._options.nothing,), self._used)
        self._used += (action,) * (action >= KEYWORDS)
        return action

    def _start(
        self, slot: Slot, scope: Scope, more: Iterable[int] = (), compared: Shape | None = None
    ) -> Rule[int]:
        options = self._options
        keywords = [K.MISSING, K.OWNERS, *more, *(_COMPOUNDS if scope.depth < MAX_DEPTH else ())]
        pointers = [options.things(compared)]
        if slot in (Slot.RIGHT, Slot.OPERAND):
            keywords, pointers = [*keywords, *NUMBERS], [*pointers, options.literals]
        if scope.this is None:
            return (yield from self._ask(slot, scope, keywords, options.types, *pointers))
        keywords += [K.THIS, K.ALL, *KEYS[: len(scope.keys)], *self._step_keywords(scope.this)]
        return (yield from self._ask(slot, scope, keywords, options.onward(scope.this)[0], *pointers))

    def _expression(self, slot: Slot, scope: Scope, compared: Shape | None = None) -> Rule[Typed]:
        return (yield from self._rest((yield from self._start(slot, scope, (), compared)), slot, scope))

    def _rest(self, action: int, slot: Slot, scope: Scope) -> Rule[Typed]:
        """The expression that starts with this action."""
        found = yield from self._first(action, scope)
        while found.shape is not COMPUTED:
            keywords = [
                K.END,
                K.MISSING,
                *self._step_keywords(found.shape),
                *[K.WHERE, K.RANK] * (scope.depth < MAX_DEPTH),
            ]
            keywords += _CLAUSES * (not t.is_correlated(found.tree) and scope.depth < MAX_DEPTH)
            action = yield from self._ask(
                slot, scope, keywords, self._options.onward(found.shape)[0], goes_on=True
            )
            if action == K.END:
                break
            if action in _CLAUSES:
                return (yield from self._select(t.Select(found.tree, ()), scope.over(found.shape), action))
            if action == K.RANK:
                found, is_table = yield from self._ranked(found, scope, slot is Slot.QUERY)
                if is_table:
                    break
            elif action == K.WHERE:
                found = Typed(
                    t.where(found.tree, (yield from self._condition(scope.over(found.shape)))), found.shape
                )
            else:
                found = yield from self._step(found, action, scope)
        return found

    def _first(self, action: int, scope: Scope) -> Rule[Typed]:
        options = self._options
        if action in _COMPOUNDS:
            return (yield from self._compound(action, scope.deeper()))
        if action in NUMBERS:
            return Typed(NUMBERS[K(action)])
        if action in KEYS:
            return Typed(t.GroupKey(KEYS.index(K(action))), scope.keys[KEYS.index(K(action))])
        if action == K.OWNERS:
            relation, _ = options.item(
                (yield from self._ask(Slot.SOURCE, scope, [K.MISSING], options.relations))
            )
            return Typed(t.Owners(Step(relation.key, True)), self._schema.ends[Step(relation.key, False)])
        if action == K.ALL:
            action, scope = (yield from self._ask(Slot.SOURCE, scope, [K.MISSING], options.types)), Scope()
        if action >= KEYWORDS:
            item, other_way = options.item(action)
            if item.literal:
                return Typed(item.literal.value)
            if item.sort in (Sort.NAME, Sort.CHOICE) or (item.sort is Sort.TYPE and other_way):
                return Typed(t.Things(item.nodes), Shape(kind=ValueKind.THING) if other_way else item.shape)
            if scope.this is None:
                return Typed(t.Instances(item.nodes), item.shape)
        assert scope.this is not None
        this = Typed(t.This(), scope.this)
        return this if action == K.THIS else (yield from self._step(this, action, scope))

    def _step_keywords(self, shape: Shape) -> list[int]:
        return [K.REPEATED, *[K.NAME] * bool(self._schema.name_step)] if shape.kind is ValueKind.THING else []

    def _step(self, source: Typed, action: int, scope: Scope) -> Rule[Typed]:
        if action == K.NAME:
            assert self._schema.name_step
            return Typed(t.Follow(source.tree, (self._schema.name_step,)))
        statuses, routes = self._options.onward(source.shape)
        repeats = action == K.REPEATED
        if repeats:
            action = yield from self._ask(Slot.VALUE, scope, [K.MISSING], statuses)
        tree, shape = source
        for step in routes[action]:
            shape = self._schema.ends[step]
            tree = t.Follow(tree, (step,), None, self._schema.is_mutual(step), repeats, shape.are_mediators)
        return Typed(tree, shape)

    def _compound(self, action: int, scope: Scope) -> Rule[Typed]:
        if action in FUNCTIONS:
            source = yield from self._expression(Slot.SOURCE, scope)
            if FUNCTIONS[action] is t.Function.COUNT:
                return Typed(t.Aggregate(t.Function.COUNT, source.tree))
            value = (yield from self._expression(Slot.VALUE, scope.over(source.shape))).tree
            return Typed(
                t.Aggregate(FUNCTIONS[action], source.tree, None if isinstance(value, t.This) else value)
            )
        if action in PARTS or action == K.TEXT:
            value = (yield from self._expression(Slot.VALUE, scope)).tree
            return Typed(t.Text(value) if action == K.TEXT else t.DatePart(PARTS[action], value))
        slot = Slot.OPERAND if action in OPERATORS else Slot.SOURCE
        left = yield from self._expression(slot, scope)
        right = yield from self._expression(slot, scope)
        if action in OPERATORS:
            return Typed(t.Arithmetic(OPERATORS[action], left.tree, right.tree))
        return Typed(t.Combine(SET_OPERATORS[action], left.tree, right.tree), left.shape)

    def _condition(self, scope: Scope) -> Rule[t.Condition]:
        more = [
            *[K.NOT, K.AND, K.OR] * (scope.depth < MAX_DEPTH),
            *[K.DURING] * bool(scope.this and scope.this.are_mediators),
        ]
        action = yield from self._start(Slot.CONDITION, scope, more)
        if action == K.NOT:
            return t.Not((yield from self._condition(scope.deeper())))
        if action in (K.AND, K.OR):
            parts = (yield from self._condition(scope.deeper())), (yield from self._condition(scope.deeper()))
            return t.all_of(*parts) if action == K.AND else t.Or(parts)
        if action == K.DURING:
            return t.During((yield from self._literal(scope)))
        left = yield from self._rest(action, Slot.LEFT, scope)
        action = yield from self._ask(Slot.COMPARISON, scope, [K.EXISTS, *COMPARISONS])
        if action == K.EXISTS:
            return t.Exists(left.tree)
        if COMPARISONS[action] in t.TEXT_TESTS:
            return t.Compare(COMPARISONS[action], left.tree, (yield from self._text(scope)))
        arriving = (
            frozenset(each.reversed() for each in left.tree.path)
            if isinstance(left.tree, t.Follow)
            else frozenset()
        )
        right = yield from self._expression(Slot.RIGHT, scope, Shape(left.shape.type, arriving))
        return conditions.compared(COMPARISONS[action], left, right.tree, self._options)

    def _literal(self, scope: Scope, keywords: Iterable[int] = ()) -> Rule[t.Literal | t.Period]:
        action = yield from self._ask(Slot.NUMBER, scope, [K.MISSING, *keywords], self._options.literals)
        if action in NUMBERS:
            return NUMBERS[K(action)]
        found = self._options.item(action)[0].literal
        assert found
        return found.value

    def _text(self, scope: Scope) -> Rule[t.Literal]:
        options, offsets = self._options, self._question.pieces.offsets
        first = yield from self._ask(Slot.TEXT, scope, [K.MISSING], options.pieces)
        later = np.roll(options.pieces, 1)
        later[:first] = Status.FORBIDDEN
        last = yield from self._ask(Slot.TEXT, scope, [], later, goes_on=True)
        start, end = ((action - KEYWORDS) // 2 - len(options.items) for action in (first, last))
        return t.Literal(
            conditions.as_in_names(self._question.text[offsets[start][0] : offsets[end][1]], options)
        )

    def _order(self, scope: Scope) -> Rule[t.Order]:
        value = yield from self._expression(Slot.ORDER, scope)
        action = yield from self._ask(Slot.DIRECTION, scope, [K.ASCENDING, K.DESCENDING])
        return t.Order(value.tree, action == K.DESCENDING)

    def _places(self, action: int, scope: Scope) -> Rule[tuple[int, int]]:
        """A limit and an offset."""
        number = yield from self._literal(scope, [K.ONE] * (action == K.LIMIT))
        if not (
            isinstance(number, t.Literal) and number.text.isdecimal() and 0 < int(number.text) <= _MAX_PLACES
        ):
            raise Malformed
        return (int(number.text), 0) if action == K.LIMIT else (1, int(number.text) - 1)

    def _ranked(self, source: Typed, scope: Scope, is_whole: bool) -> Rule[tuple[Typed, bool]]:
        """The answer's own rows stay in order, so several of them make a table. Says whether it is one."""
        inner = scope.over(source.shape)
        order = yield from self._order(inner)
        action = yield from self._ask(Slot.CLAUSE, inner, [K.LIMIT, K.NTH, *[K.COLUMN, K.RANK] * is_whole])
        select = t.Select(source.tree, (), order=(order,))
        if action in (K.LIMIT, K.NTH):
            limit, offset = yield from self._places(action, inner)
            if limit == 1 or not is_whole:
                return Typed(t.Top(source.tree, (order,), limit, offset), source.shape), False
            select, action = (
                replace(select, limit=limit),
                (yield from self._ask(Slot.CLAUSE, inner, [K.COLUMN])),
            )
        return (yield from self._select(select, inner, action)), True

    def _select(self, select: t.Select, scope: Scope, action: int) -> Rule[Typed]:
        while action != K.END:
            select, scope = yield from self._clause(select, scope, action)
            keywords = [K.COLUMN]
            if select.columns:
                keywords.append(K.END)
            elif select.limit is None:
                keywords += [K.RANK, K.LIMIT, K.NTH] if select.order else [K.RANK] * bool(select.group_by)
                keywords += [K.HAVING, *[K.GROUP] * (len(scope.keys) < len(KEYS))] * (
                    bool(select.group_by) and not select.order
                )
            action = yield from self._ask(Slot.CLAUSE, scope, keywords, goes_on=True)
        return Typed(select)

    def _clause(self, select: t.Select, scope: Scope, action: int) -> Rule[tuple[t.Select, Scope]]:
        if action == K.GROUP:
            key = yield from self._expression(Slot.KEY, scope._replace(keys=()))
            return replace(select, group_by=(*(select.group_by or ()), key.tree)), scope._replace(
                keys=(*scope.keys, key.shape)
            )
        if action == K.AS_ONE_GROUP:
            return replace(select, group_by=()), scope
        if action == K.HAVING:
            return replace(select, having=t.all_of(select.having, (yield from self._condition(scope)))), scope
        if action == K.RANK:
            return replace(select, order=(*select.order, (yield from self._order(scope)))), scope
        if action == K.COLUMN:
            column = yield from self._expression(Slot.COLUMN, scope)
            return replace(select, columns=(*select.columns, column.tree)), scope
        limit, offset = yield from self._places(action, scope)
        return replace(select, limit=limit, offset=offset), scope
