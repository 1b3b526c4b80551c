"""Writes a gold tree as the actions from which the grammar builds it."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from kbqa.models.parser_inputs import Keyword as K
from kbqa.models.parser_inputs import Sort, pointer
from kbqa.parsing import rules
from kbqa.parsing.conditions import as_in_names
from kbqa.parsing.missing import MISSING
from kbqa.parsing.parser import Parse
from kbqa.parsing.rules import Scope
from kbqa.parsing.schema import Shape
from kbqa.query import tree as t
from kbqa.store.protocol import Step
from kbqa.values import ValueKind, ValueType, read_value

_KEYWORDS: dict[tuple[type, str], int] = {
    (type(member), member): action
    for table in (
        rules.COMPARISONS,
        rules.FUNCTIONS,
        rules.OPERATORS,
        rules.SET_OPERATORS,
        rules.PARTS,
    )
    for action, member in table.items()
}


class Unwritable(Exception):
    """The grammar cannot say the tree, or the question's items lack a part of it. The message says which."""


class _Lacking(Exception):
    """The tree says that the graph lacks something here."""


class Oracle:
    def __init__(self, parse: Parse) -> None:
        self._options, self._question, self._schema = parse.options, parse.question, parse.options.schema
        self._out: list[int] = []

    def actions(self, query: t.Query) -> list[int]:
        try:
            if isinstance(query, t.Condition):
                self._out.append(K.WHETHER)
                self._condition(query, Scope())
            else:
                self._expression(query, Scope(), is_whole=True)
        except _Lacking:
            self._out.append(K.MISSING)
        return list(map(int, self._out))

    def _expression(self, tree: t.Expression, scope: Scope, is_whole: bool = False) -> Shape:
        shape = self._open(tree, scope, is_whole)
        self._out += [K.END] * (shape.kind is not None)
        return shape

    def _open(self, tree: t.Expression, scope: Scope, is_whole: bool = False) -> Shape:
        """Without its END."""
        out = self._out
        match tree:
            case t.Follow():
                return self._path(tree, scope)
            case t.Where(t.Things(keys)) if keys[1:] and not self._is_one_item(keys):
                raise Unwritable("narrows namesakes, of which a pointer takes one")
            case t.Where(source, condition):
                shape = self._extended(source, scope)
                for each in t.conjuncts(condition):
                    out.append(K.WHERE)
                    self._condition(each, scope.over(shape))
                return shape
            case t.Top(source, (order, *_), limit, offset):
                shape = self._extended(source, scope)
                self._order(order, scope.over(shape))
                self._places(limit, offset)
                return shape
            case t.Select():
                return self._select(tree, scope)
            case t.This() if scope.this:
                out.append(K.THIS)
                return scope.this
            case t.GroupKey(place) if place < len(rules.KEYS):
                out.append(rules.KEYS[place])
                return scope.keys[place]
            case t.Things() | t.Instances() | t.Owners():
                return self._named(tree, scope)
            case t.Literal() | t.Period():
                out.append(self._literal(tree))
            case t.Aggregate(function, source, value):
                out.append(_keyword(function))
                shape = self._expression(source, scope)
                if function is not t.Function.COUNT:
                    self._expression(value or t.This(), scope.over(shape))
            case t.Arithmetic(operator, left, right) | t.Combine(operator, left, right):
                out.append(_keyword(operator))
                shape, _ = self._expression(left, scope), self._expression(right, scope)
                return shape if isinstance(tree, t.Combine) else Shape()
            case t.DatePart(_, source) | t.Text(source):
                out.append(_keyword(tree.part) if isinstance(tree, t.DatePart) else K.TEXT)
                self._expression(source, scope)
            case _:
                raise Unwritable(type(tree).__name__)
        return Shape()

    def _is_one_item(self, keys: tuple[int, ...]) -> bool:
        return any(set(keys).issubset(item.nodes) for item in self._options.items)

    def _extended(self, source: t.Expression, scope: Scope) -> Shape:
        if (shape := self._open(source, scope)).kind is None:
            raise Unwritable("goes on from a computed value")
        return shape

    def _named(self, tree: t.Things | t.Instances | t.Owners, scope: Scope) -> Shape:
        items = self._options.items
        if isinstance(tree, t.Owners):
            self._out += [K.OWNERS, pointer(self._token(Sort.RELATION, tree.step.relation))]
            return self._schema.ends[tree.step.reversed()]
        keys = tree.keys if isinstance(tree, t.Things) else tree.classes
        if MISSING in keys:
            raise _Lacking
        if isinstance(tree, t.Instances):
            token = self._token(Sort.TYPE, keys[0])
            self._out += [*[K.ALL] * (scope.this is not None), pointer(token)]
            return items[token].shape
        found = [token for token, item in enumerate(items) if not set(keys).isdisjoint(item.nodes)]
        if not found:
            raise Unwritable("a name is not linked")
        token = min(
            found, key=lambda each: (items[each].sort is Sort.CHOICE, pointer(each) in self._out, each)
        )
        self._out.append(pointer(token, items[token].sort is Sort.TYPE))
        return Shape(kind=ValueKind.THING) if items[token].sort is Sort.TYPE else items[token].shape

    def _token(self, sort: Sort, key: int) -> int:
        for token, item in enumerate(self._options.items):
            if (item.sort, item.key) == (sort, key):
                return token
        raise Unwritable(f"a {sort.name.lower()} is not among the items")

    def _path(self, walk: t.Follow, scope: Scope) -> Shape:
        steps: list[Step] = []
        source: t.Expression = walk
        while isinstance(source, t.Follow) and (source is walk or not (source.repeats or walk.repeats)):
            if source.language:
                raise Unwritable("a language is not among the items")
            steps[:0], source = source.path, source.source
        shape = scope.this if isinstance(source, t.This) and scope.this else self._extended(source, scope)
        self._out += [K.REPEATED] * walk.repeats
        while steps:
            if steps[0].relation == MISSING:
                raise _Lacking
            if steps[0] == self._schema.name_step:
                self._out.append(K.NAME)
                return Shape()
            action, taken = self._farthest(shape, steps)
            self._out.append(action)
            shape, steps = self._schema.ends[steps[taken - 1]], steps[taken:]
        return shape

    def _farthest(self, shape: Shape, steps: list[Step]) -> tuple[int, int]:
        """The action that stands for the most of these steps, and their number."""
        options = []
        if self._schema.is_mutual(forward := Step(steps[0].relation, True)):
            steps = [forward, *steps[1:]]
        for action, route in self._options.onward(shape)[1].items():
            if list(route) == steps[: len(route)]:
                # A link with a name of its own, such as "manager", is pointed at, else the type beyond it.
                is_named = route[-1].forward and not self._schema.is_anonymous(route[-1])
                options.append(
                    (len(route), (self._options.item(action)[0].sort is Sort.TYPE) != is_named, action)
                )
        if not options:
            raise Unwritable("no way along a step")
        taken, _, action = max(options)
        return action, taken

    def _condition(self, condition: t.Condition, scope: Scope) -> None:
        out = self._out
        match condition:
            case t.Not(denied):
                out.append(K.NOT)
                self._condition(denied, scope)
            case t.And((first, *others)) | t.Or((first, *others)):
                out += [K.AND if isinstance(condition, t.And) else K.OR] * bool(others)
                self._condition(first, scope)
                if others:
                    self._condition(replace(condition, conditions=tuple(others)), scope)
            case t.During(time):
                out += [K.DURING, self._literal(time)]
            case t.Exists(source):
                self._expression(source, scope)
                out.append(K.EXISTS)
            case t.Compare(comparison, left, right):
                self._expression(left, scope)
                out.append(_keyword(comparison))
                if comparison in t.TEXT_TESTS and isinstance(right, t.Literal):
                    out += self._text(right.text)
                else:
                    self._expression(right, scope)

    def _literal(self, literal: t.Literal | t.Period) -> int:
        found = [
            pointer(token)
            for token, item in enumerate(self._options.items)
            if item.literal and _is_same(item.literal.value, literal)
        ]
        if found:
            return min(found, key=self._out.count)
        for keyword, number in rules.NUMBERS.items():
            if _is_same(number, literal):
                return keyword
        raise Unwritable("a literal is not in the question")

    def _text(self, text: str) -> Iterator[int]:
        question, first = self._question, len(self._options.items)
        if text.lower() not in question.words:
            text = next(
                (word for word in question.words if as_in_names(word, self._options) == text.lower()), text
            )
        for piece, (start, _) in enumerate(question.pieces.offsets):
            pieces = question.pieces.covering(start, start + len(text))
            is_whole = (
                pieces and pieces[0] == piece and question.pieces.offsets[pieces[-1]][1] == start + len(text)
            )
            if (
                is_whole
                and question.text[start : start + len(text)].lower() == text.lower()
                and _stands_alone(question.text, start, len(text))
            ):
                return iter((pointer(first + piece), pointer(first + pieces[-1], True)))
        raise Unwritable("a text is not in the question")

    def _order(self, order: t.Order, scope: Scope) -> None:
        self._out.append(K.RANK)
        self._expression(order.value, scope)
        self._out.append(K.DESCENDING if order.descending else K.ASCENDING)

    def _places(self, limit: int, offset: int) -> None:
        if offset and limit > 1:
            raise Unwritable("a limit with an offset")
        number = (
            K.ONE
            if (limit, offset) == (1, 0)
            else self._literal(t.Literal(str(offset + 1 if offset else limit)))
        )
        self._out += [K.NTH if offset else K.LIMIT, number]

    def _select(self, select: t.Select, outer: Scope) -> Shape:
        out, scope = self._out, outer.over(self._extended(select.source, outer))
        out += [K.AS_ONE_GROUP] * (select.group_by == ())
        for key in select.group_by or ():
            out.append(K.GROUP)
            scope = scope._replace(keys=(*scope.keys, self._expression(key, scope)))
        for each in t.conjuncts(select.having) if select.having else ():
            out.append(K.HAVING)
            self._condition(each, scope)
        for order in select.order:
            self._order(order, scope)
        if select.order and select.limit is not None:
            self._places(select.limit, select.offset)
        for column in select.columns:
            out.append(K.COLUMN)
            self._expression(column, scope)
        out.append(K.END)
        return Shape()


def _keyword(member: StrEnum) -> int:
    return _KEYWORDS[type(member), member]


def _is_same(one: t.Literal | t.Period, other: t.Literal | t.Period) -> bool:
    """A gold number may lack the unit that the question gives it."""
    if isinstance(one, t.Period) or isinstance(other, t.Period):
        return one == other
    own, its = read_value(one.text), read_value(other.text)
    return its.type is not ValueType.TEXT and (own.type, own.magnitude) == (its.type, its.magnitude)


def _stands_alone(text: str, start: int, length: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[start + length : start + length + 1].isalnum())
