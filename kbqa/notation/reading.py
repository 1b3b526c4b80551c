"""Reads a query tree from the notation, in Python's syntax. `training/questions/README.md` describes it."""

import ast
from dataclasses import replace
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.linking.literals import read_literal
from kbqa.notation.resolver import Resolver, Sample
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.tree import Comparison, Condition, Expression, Function, Operator, Part, Query, SetOperator
from kbqa.store.protocol import Snapshot

_COMPARISONS = {
    **dict.fromkeys((ast.Eq, ast.In), Comparison.EQUAL),
    **dict.fromkeys((ast.NotEq, ast.NotIn), Comparison.UNEQUAL),
    **{ast.Lt: Comparison.LESS, ast.LtE: Comparison.AT_MOST},
    **{ast.Gt: Comparison.GREATER, ast.GtE: Comparison.AT_LEAST},
}
_OPERATORS = {
    ast.Add: Operator.PLUS,
    ast.Sub: Operator.MINUS,
    ast.Mult: Operator.TIMES,
    ast.Div: Operator.RATIO,
}
_TEXT_TESTS = {
    "contains": Comparison.CONTAINS,
    "starts": Comparison.STARTS_WITH,
    "ends": Comparison.ENDS_WITH,
}
_SETS = {"union": SetOperator.UNION, "both": SetOperator.INTERSECTION, "minus": SetOperator.DIFFERENCE}
_FUNCTIONS = dict(zip(("count", "sum", "avg", "median", "min", "max"), Function, strict=True))
_PARTS = dict(zip(("day", "month", "month_of_year", "quarter", "year", "decade"), Part, strict=True))
_STEPS = ("inv", "claim", "all", "all_inv")
_KEYS = ("key", "key2", "key3")


class _Read(NamedTuple):
    tree: Expression
    sample: Sample = frozenset()


class _Scope(NamedTuple):
    this: Sample | None = None
    keys: tuple[Sample, ...] = ()


def read_query(text: str, graph: Snapshot | Executor) -> Query:
    try:
        node = ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise InputError(f"The query is not valid notation: {error.msg}.") from None
    reader = _Reader(Resolver(graph if isinstance(graph, Executor) else Executor(graph)))
    return reader.condition(node, _Scope()) if _is_condition(node) else reader.read(node, _Scope()).tree


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.func.id in ("has", "during", *_TEXT_TESTS)
    return isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)


class _Reader:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._first_column: Sample = frozenset()
        """Of the `Select` that was read last."""

    def read(self, node: ast.expr, scope: _Scope, among: Sample = frozenset()) -> _Read:
        """A name is looked for `among` these nodes first."""
        match node:
            case ast.Constant(str() as name):
                return _Read(*self._resolver.things(name, among))
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub()):
                return _Read(t.Literal(ast.unparse(node)))
            case ast.Name("it") if scope.this is not None:
                return _Read(t.This(), scope.this)
            case ast.Name(name) if name in _KEYS[: len(scope.keys)]:
                return _Read(t.GroupKey(_KEYS.index(name)), scope.keys[_KEYS.index(name)])
            case ast.Name(name) if scope.this is not None and self._resolver.has_step(scope.this, name):
                return self._step(_Read(t.This(), scope.this), "", node)
            case ast.Name(name):
                return _Read(*self._resolver.instances(name, scope.this))
            case ast.Attribute(source, name):
                return self._step(self.read(source, scope), "", ast.Name(name))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                sides = self.read(left, scope).tree, self.read(right, scope).tree
                return _Read(t.Arithmetic(_OPERATORS[type(operator)], *sides))
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments, scope)
            case ast.Call(ast.Attribute(source, name), arguments):
                return self._method(source, name, arguments, scope)
        raise InputError(f"The notation has no such expression: {ast.unparse(node)}")

    def condition(self, node: ast.expr, scope: _Scope) -> Condition:
        match node:
            case ast.BoolOp(operator, parts):
                conditions = tuple(self.condition(part, scope) for part in parts)
                return t.all_of(*conditions) if isinstance(operator, ast.And) else t.Or(conditions)
            case ast.UnaryOp(ast.Not(), denied):
                return t.Not(self.condition(denied, scope))
            case ast.Compare(low, [ast.Lt() | ast.LtE() as above, below], [middle, high]):
                lower = ast.Gt() if isinstance(above, ast.Lt) else ast.GtE()
                return t.all_of(
                    self._compare(middle, lower, low, scope), self._compare(middle, below, high, scope)
                )
            case ast.Compare(left, [operator], [right]):
                return self._compare(left, operator, right, scope)
            case ast.Call(ast.Name("has"), [source]):
                return t.Exists(self.read(source, scope).tree)
            case ast.Call(ast.Name("during"), [time]):
                literal = self.read(time, scope).tree
                if isinstance(literal, t.Literal | t.Period):
                    return t.During(literal)
            case ast.Call(ast.Name(name), [source, ast.Constant(str() as text)]) if name in _TEXT_TESTS:
                return t.Compare(_TEXT_TESTS[name], self.read(source, scope).tree, t.Literal(text))
        raise InputError(f"The notation has no such condition: {ast.unparse(node)}")

    def _compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, scope: _Scope) -> Condition:
        if isinstance(right, ast.Tuple | ast.List):
            any_of = t.Or(tuple(self._compare(left, ast.Eq(), each, scope) for each in right.elts))
            return t.Not(any_of) if isinstance(operator, ast.NotIn) else any_of
        one = self.read(left, scope)
        return t.Compare(_COMPARISONS[type(operator)], one.tree, self.read(right, scope, one.sample).tree)

    def _call(self, name: str, arguments: list[ast.expr], scope: _Scope) -> _Read:
        match name, arguments:
            case "v", [ast.Constant(str() as text)]:
                if (literal := read_literal(text)) is None:
                    raise InputError(f"{text!r} cannot be read as one number, amount, date or period.")
                return _Read(literal)
            case _, [relation] if name in _STEPS and scope.this is not None:
                return self._step(_Read(t.This(), scope.this), name, relation)
            case "owners", [ast.Name(relation)]:
                return _Read(*self._resolver.owners(relation))
            case "percent", [part, whole]:
                sides = self.read(part, scope).tree, self.read(whole, scope).tree
                return _Read(t.Arithmetic(Operator.PERCENTAGE, *sides))
            case _, [left, right] if name in _SETS:
                one, other = self.read(left, scope), self.read(right, scope)
                return _Read(t.Combine(_SETS[name], one.tree, other.tree), one.sample | other.sample)
            case _, [source] if name in _PARTS:
                return _Read(t.DatePart(_PARTS[name], self.read(source, scope).tree))
            case _, [source, *values] if name in _FUNCTIONS and len(values) <= (name != "count"):
                members = self.read(source, scope)
                value = self.read(values[0], _Scope(members.sample)).tree if values else None
                return _Read(t.Aggregate(_FUNCTIONS[name], members.tree, value))
            case _, [ast.Constant(str() as text)]:
                of_type = self._resolver.instances(name, None)[1]
                things, keys = self._resolver.things(text, of_type)
                if not keys <= of_type:
                    raise InputError(f"No {name} in the graph is called {text!r}.")
                return _Read(things, keys)
        raise InputError(f"The notation has no function {name} with {len(arguments)} arguments.")

    def _method(self, node: ast.expr, name: str, arguments: list[ast.expr], scope: _Scope) -> _Read:
        if name in ("select", "group", "having", "sort", "limit"):
            return _Read(self._select(node, name, arguments)[0], self._first_column)
        source = self.read(node, scope)
        inner = _Scope(source.sample)
        match name, arguments:
            case "where", [_, *_]:
                condition = t.all_of(*(self.condition(each, inner) for each in arguments))
                return _Read(t.where(source.tree, condition), source.sample)
            case "top" | "bottom", [value, *places]:
                order = t.Order(self._sortable(value, inner), name == "top")
                return _Read(t.Top(source.tree, (order,), *map(ast.literal_eval, places)), source.sample)
            case "lang", [ast.Constant(str() as tag)] if isinstance(source.tree, t.Follow):
                return _Read(replace(source.tree, language=tag), source.sample)
            case _, [relation] if name in _STEPS:
                return self._step(source, name, relation)
        raise InputError(f"The notation has no method {name} with {len(arguments)} arguments.")

    def _select(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> tuple[t.Select, _Scope]:
        match node:
            case ast.Call(
                ast.Attribute(inner, "select" | "group" | "having" | "sort" | "limit" as last), own
            ):
                select, scope = self._select(inner, last, own)
            case _:
                source = self.read(node, _Scope())
                select, scope = t.Select(source.tree, (t.This(),)), _Scope(source.sample)
                self._first_column = source.sample
        if name == "having":
            return replace(
                select, having=t.all_of(*(self.condition(each, scope) for each in arguments))
            ), scope
        if name == "sort":
            return replace(select, order=tuple(self._order(each, scope) for each in arguments)), scope
        if name == "limit":
            limit, *offset = map(ast.literal_eval, arguments)
            return replace(select, limit=limit, offset=sum(offset)), scope
        read = [self.read(each, scope) for each in arguments]
        trees, self._first_column = tuple(each.tree for each in read), read[0].sample if read else frozenset()
        if name == "select":
            return replace(select, columns=trees), scope
        keys = tuple(map(t.GroupKey, range(len(trees))))
        return replace(select, group_by=trees, columns=keys), scope._replace(
            keys=tuple(each.sample for each in read)
        )

    def _order(self, node: ast.expr, scope: _Scope) -> t.Order:
        match node:
            case ast.Call(ast.Name("desc"), [value]):
                return t.Order(self._sortable(value, scope), True)
        return t.Order(self._sortable(node, scope))

    def _sortable(self, node: ast.expr, scope: _Scope) -> Expression:
        value = self.read(node, scope)
        return t.Text(value.tree) if self._resolver.are_texts(*value) else value.tree

    def _step(self, source: _Read, how: str, relation: ast.expr) -> _Read:
        *owner, label = ast.unparse(relation).split(".")
        forward = not how.endswith("inv")
        if forward and isinstance(source.tree, t.Things):
            source = _Read(*self._resolver.subjects(source.tree))
        step, ends = self._resolver.step(source.sample, label, forward, how == "claim", *owner)
        walk = t.Follow(source.tree, (step,), repeats=how.startswith("all"))
        walk = replace(walk, to_mediators=self._resolver.are_mediators(ends))
        if owner:  # in RDF, several types may share the relation
            type, members = self._resolver.instances(owner[0], None)
            if not ends <= members:
                return _Read(t.Where(walk, t.Compare(Comparison.EQUAL, t.This(), type)), ends & members)
        return _Read(walk, ends)
