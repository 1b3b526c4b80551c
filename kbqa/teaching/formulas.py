"""Reads a definition such as "unit price * quantity", by putting it into the notation.

Labels become identifiers, and each gets the joins that lead to it.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from rapidfuzz import process

from kbqa.errors import InputError
from kbqa.glossary.words import shape_of
from kbqa.notation.reading import read_query
from kbqa.notation.resolver import slug
from kbqa.parsing.schema import Route, SchemaGraph
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Step
from kbqa.teaching.spelling import WHERE, Spelling

_AGGREGATES = ("count", "sum", "avg", "median", "min", "max")
_NEAREST = 3

_Owner = t.Instances | t.Owners


class Formulas:
    """For one graph."""

    def __init__(
        self, schema: SchemaGraph, executor: Executor, formulas: Mapping[str, str], text: str
    ) -> None:
        """`formulas` are those of the definitions, by their names. `text` is the one to be read."""
        self._schema, self._executor = schema, executor
        self._relations: dict[str, list[int]] = {}
        for key, relation in schema.relations.items():
            self._relations.setdefault(_identifier(relation.label), []).append(key)
        # A large graph's types come to light only with their relations.
        spelled = slug(" ".join([text, *formulas.values()]))
        schema.learn(executor, [key for key, each in schema.relations.items() if slug(each.label) in spelled])
        self._types = {_identifier(label): key for key, label in schema.type_labels.items()}
        labels = {name: name for name in (*self._types, *self._relations)}
        aliases = {
            alias: _identifier(each.label) for each in schema.relations.values() for alias in each.aliases
        }
        self.spelling = Spelling(aliases | labels, formulas)

    def read(self, name: str, text: str) -> t.Query:
        """A set is a Where over its type. A measure is a Select over the rows that it is of."""
        source, *where = self.spelling.in_python(text, [name]).split(WHERE)
        node = _parsed(" and ".join(f"({each})" for each in where) or source)
        owner = self._type(source) if where else self._coarsest(node)
        body = ast.unparse(self._joined(node, owner, may_branch=_is_test(node)))
        if _is_test(node):
            return read_query(f"{self._written(owner)}.where({body})", self._executor)
        if where:
            raise InputError('After "where" comes a condition, such as: freight > 100.')
        is_total = re.search(rf"\b({'|'.join(_AGGREGATES)})\(it\b", body)
        if is_total and any(isinstance(each, ast.Name) for each in _outside_totals(node)):
            raise InputError(
                "It mixes totals with the values of single rows. Put each value in a sum or an avg."
            )
        return read_query(
            f"{self._written(owner)}{'.group()' * bool(is_total)}.select({body})", self._executor
        )

    def _type(self, source: str) -> _Owner:
        if source.strip() not in self._types:
            raise InputError(f'"{_label(source)}" is no type of the graph.{_nearest(source, self._types)}')
        return t.Instances((self._types[source.strip()],))

    def _written(self, owner: _Owner) -> str:
        if isinstance(owner, t.Instances):
            return _identifier(self._schema.type_labels[owner.classes[0]])
        return f"owners({_identifier(self._schema.relations[owner.step.relation].label)})"

    def _coarsest(self, node: ast.expr) -> _Owner:
        """Of totals over orders and over their lines, the orders, so that each row counts once."""
        totals = [
            each for each in _operands(node, ast.Call) if isinstance(each, ast.Call) and _is_total(each)
        ]
        owners = [*dict.fromkeys(self._owner(each) for each in totals)]
        if not owners[1:]:
            return self._owner(node)
        for owner in owners:
            routes = (self._route(self._written(each), owner, may_branch=True) for each in owners)
            with suppress(InputError):
                if not any(step.forward for route in routes for step in route):
                    return owner
        raise InputError("Its totals are of rows that do not belong to one another. Define each by itself.")

    def _owner(self, node: ast.expr) -> _Owner:
        """What has all that is named, with the fewest joins."""
        named, schema = [*dict.fromkeys(self._names(node))], self._schema
        if not named:
            raise InputError("It names no column, relation or type of the graph.")
        steps = [Step(key, True) for name in named for key in self._relations.get(name, ())]
        schema.learn(self._executor, [step.relation for step in steps])
        types = {
            *schema.tables,
            *(schema.ends[step.reversed()].type for step in steps),
            *map(self._types.get, named),
        }
        owners: list[_Owner] = [t.Instances((key,)) for key in sorted(filter(None, types))]
        costs = self._costs(owners, named) or self._costs([t.Owners(step) for step in steps[:1]], named)
        if not costs:
            raise InputError(
                f"No one kind of thing has {' and '.join(map(_quoted, named))}, even by its links."
            )
        best, *others = [owner for owner, cost in costs.items() if cost == min(costs.values())]
        if others:
            one, other = (_label(self._written(each)) for each in (best, others[0]))
            raise InputError(
                f'It could be of "{one}" or of "{other}". Say which, as in: {one}.{_label(named[0])}'
            )
        return best

    def _costs(self, owners: list[_Owner], named: list[str]) -> dict[_Owner, int]:
        costs = {}
        for owner in owners:
            with suppress(InputError):
                costs[owner] = sum(len(self._route(name, owner, False)) for name in named)
        return costs

    def _names(self, node: ast.AST) -> Iterator[str]:
        for each in _operands(node, ast.Name):
            assert isinstance(each, ast.Name)
            if each.id not in self._types and each.id not in self._relations:
                known = {*self._types, *self._relations}
                raise InputError(
                    f"The graph has nothing called {_quoted(each.id)}.{_nearest(each.id, known)}"
                )
            yield each.id

    def _route(self, name: str, owner: _Owner, may_branch: bool) -> Route:
        """The steps to a relation's values, or to a type. Unless it `may_branch`, each leads to one row."""
        schema, shape = self._schema, shape_of(owner, self._schema, self._executor)
        steps = [Step(key, True) for key in self._relations.get(name, ())]
        schema.learn(self._executor, [step.relation for step in steps])
        if shape.type is not None and self._types.get(name) == shape.type:
            return ()
        if own := [step for step in steps if schema.has(shape, step)]:
            return (own[0],)
        joins: list[tuple[Route | None, Route]] = [
            (schema.route(shape.type, schema.ends[step.reversed()].type), (step,)) for step in steps
        ]
        joins.append((schema.route(shape.type, self._types.get(name)), ()))
        routes = [
            (*join, *last)
            for join, last in joins
            if join and (may_branch or all(each.forward for each in join))
        ]
        shortest = [route for route in routes if len(route) == min(map(len, routes))]
        if len({*shortest}) != 1:
            mend = "Say by which link, as in link.column." if shortest else "Put it in a sum or a count."
            raise InputError(f"{_quoted(self._written(owner))} has no one {_quoted(name)}. {mend}")
        return shortest[0]

    def _path(self, route: Route) -> ast.expr:
        schema, text = self._schema, "it"
        for step in route:
            label, type = _identifier(schema.relations[step.relation].label), schema.ends[step].type
            far = "" if type is None else f"{_identifier(schema.type_labels[type])}."
            text += f".{label}" if step.forward else f".inv({far}{label})"
        return _parsed(text)

    def _joined(self, node: ast.expr, owner: _Owner, may_branch: bool) -> ast.expr:
        """With the whole path to each name. A total has rows of its own."""
        match node:
            case ast.Name():
                return self._path(self._route(next(self._names(node)), owner, may_branch))
            case ast.Attribute(attr=name) if name.startswith("_"):
                next(self._names(ast.Name(name)))  # the notation's own error would show its insides
            case ast.Call(ast.Name(function), [value]) if function in _AGGREGATES:
                return self._total(function, value, owner)
            case ast.Call(ast.Name("coalesce"), [value, ast.Constant(0) as zero]):
                either = ast.Call(ast.Name("union"), [self._joined(value, owner, False), zero], [])
                return ast.Call(ast.Name("sum"), [either], [])
            case ast.Call(ast.Name("coalesce")):
                raise InputError("An empty cell can only be taken as 0, as in: coalesce(discount, 0).")
            case ast.BinOp() if may_branch and self._is_of_other_rows(node, owner):
                return self._total("sum", node, owner)
        may_branch &= not isinstance(node, ast.BinOp)
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.expr) and field != "func":
                setattr(node, field, self._joined(child, owner, may_branch))
            elif isinstance(child, list):
                child[:] = [
                    self._joined(each, owner, may_branch) if isinstance(each, ast.expr) else each
                    for each in child
                ]
        return node

    def _is_of_other_rows(self, node: ast.expr, owner: _Owner) -> bool:
        """As revenue is in "orders where revenue > 400"."""
        named = [*self._names(node)]
        is_summed = any(_operands(node, ast.Call))
        return bool(named) and not is_summed and not any(self._costs([owner], [name]) for name in named)

    def _total(self, function: str, value: ast.expr, owner: _Owner) -> ast.expr:
        if function == "count":
            return ast.Call(ast.Name(function), [self._joined(value, owner, may_branch=True)], [])
        rows = owner if self._costs([owner], [*self._names(value)]).get(owner) == 0 else self._owner(value)
        route = () if rows == owner else self._route(self._written(rows), owner, may_branch=True)
        return ast.Call(ast.Name(function), [self._path(route), self._joined(value, rows, False)], [])


def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            "It is no formula, such as: price * quantity, or: orders where freight > 100."
        ) from None


def _is_test(node: ast.expr) -> bool:
    is_call = isinstance(node, ast.Call) and ast.unparse(node.func) in ("has", "contains", "starts", "ends")
    return (
        is_call
        or isinstance(node, ast.Compare | ast.BoolOp)
        or isinstance(getattr(node, "op", None), ast.Not)
    )


def _operands(node: ast.AST, kind: type[ast.AST]) -> Iterator[ast.AST]:
    """Not the names of functions."""
    if isinstance(node, kind):
        yield node
    for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        yield from _operands(child, kind)


def _is_total(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in _AGGREGATES


def _outside_totals(node: ast.AST) -> Iterator[ast.AST]:
    if not _is_total(node):
        yield node
        for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
            yield from _outside_totals(child)


def _identifier(label: str) -> str:
    """The marks keep it apart from Python's words and the notation's."""
    return f"_{slug(label)}_"


def _label(identifier: str) -> str:
    return identifier.replace("_", " ").strip()


def _quoted(identifier: str) -> str:
    return f'"{_label(identifier)}"'


def _nearest(identifier: str, known: Mapping[str, object] | set[str]) -> str:
    nearest = process.extract(identifier, sorted(known), limit=_NEAREST)
    return f" The nearest: {', '.join(_label(each[0]) for each in nearest)}." if nearest else ""
