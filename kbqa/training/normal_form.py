"""Gives trees that mean the same one form, so that the parser has one thing to learn."""

from dataclasses import replace
from typing import Any

from kbqa.query import tree as t
from kbqa.query.paths import start_of, starting_at


def normalised(query: t.Query) -> t.Query:
    tree: t.Query = _normal(query)
    return _in_order(tree) if isinstance(tree, t.Follow | t.Top) else tree


def _normal(tree: Any) -> Any:
    tree = t.rebuilt(tree, _normal)
    match tree:
        case t.Follow(source, (first, last), through):
            mediators: t.Expression = t.Follow(source, (first,), to_mediators=True)
            return t.Follow(
                t.Where(mediators, through) if through else mediators, (last,), language=tree.language
            )
        case t.Where(t.Where() as source, condition):
            return t.where(source, condition)
        case t.Not(t.Compare(t.Comparison.EQUAL, t.This() as item, t.Things() as things)):
            return t.Compare(t.Comparison.UNEQUAL, item, things)
        case t.Aggregate(function, t.Follow(source, path, language=None), None) if (
            function is not t.Function.COUNT
        ):
            return t.Aggregate(function, source, t.Follow(t.This(), path))
        case t.Select(source, columns, None, None, (order,), 1, offset):
            return _normal(t.Select(t.Top(source, (order,), 1, offset), columns))
        case t.Select(source, (column,), None, None, ()) if _is_path(column):
            return starting_at(source, column)
        case t.Select(source, (t.Aggregate(_, t.This()) as figure,), (), None, ()):
            return replace(figure, source=source)
        case t.Select(t.Top(source, order, limit, offset), columns, None, None, ()) if limit > 1:
            return t.Select(source, columns, None, None, order, limit, offset)
    return tree


def _in_order(tree: t.Expression) -> t.Expression:
    """What is asked of the first few is a table, since its rows come in their order."""
    start = start_of(tree)
    if not (isinstance(start, t.Top) and start.limit > 1):
        return tree
    return t.Select(
        start.source, (starting_at(t.This(), tree),), None, None, start.order, start.limit, start.offset
    )


def _is_path(tree: t.Expression) -> bool:
    return isinstance(start_of(tree), t.This)
