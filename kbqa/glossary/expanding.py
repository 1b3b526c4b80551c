"""Puts what the defined words mean in the place of the relations that the parser took them for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from kbqa.glossary.words import Meaning, Sort, applied
from kbqa.parsing.rules import Malformed
from kbqa.parsing.schema import SchemaGraph
from kbqa.parsing.virtual import answer_key, is_virtual
from kbqa.query import tree as t
from kbqa.query.tree import Comparison, Function
from kbqa.store.protocol import Step

_MEMBERS = t.GroupKey(-1)
"""Stands for `This` where that is the members of a group, until all is expanded."""


class Expander:
    """Raises Malformed for a use that means nothing, such as the sum of several rows' ratios."""

    def __init__(
        self, meanings: Mapping[int, Meaning], has_tables: bool, lists_rows: bool, says_per: bool
    ) -> None:
        """`lists_rows` says that the question names the rows' type, and so wants a value for each."""
        self._meanings, self._has_tables = meanings, has_tables
        self._lists_rows, self._says_per = lists_rows, says_per

    def query(self, query: t.Query) -> t.Query:
        expanded: t.Query = _with_members_as_this(self._whole(query))
        things = (key for node in t.descendants(expanded) if isinstance(node, t.Things) for key in node.keys)
        if any(map(is_virtual, things)):
            raise Malformed
        return expanded

    def _whole(self, query: t.Query) -> t.Query:
        match query, self._meaning(query):
            case t.Follow(t.Things() as thing), Meaning(Sort.SET, _, body):
                return _holds(body, thing)
            case t.Follow(source), Meaning(Sort.MEASURE, _, body) if not _is_one(source):
                if len(_columns(body)) == 1 and not self._lists_rows:
                    return cast("t.Query", applied(body, self._expanded(source)))
                if self._lists_rows or _is_ratio(body):
                    return t.Select(self._expanded(source), (body,))
        expanded: t.Query = self._expanded(
            self._per_item(query) if self._says_per and not self._lists_rows else query
        )
        return expanded

    def _per_item(self, query: t.Query) -> t.Query:
        """The average revenue per customer is that of their totals, and not that of each one's lines."""
        if not isinstance(query, t.Select) or query.order or query.having:
            return query
        match [each for each in query.columns if not isinstance(each, t.This | t.GroupKey)]:
            case [t.Aggregate(Function.MEAN, _, walk) as mean] if (own := self._meaning(walk)) and _is_amount(
                own
            ):
                totals = replace(query, columns=(replace(mean, function=Function.SUM),))
                return t.Aggregate(Function.MEAN, totals)
        return query

    def _meaning(self, node: object) -> Meaning | None:
        """Of the word that this node follows."""
        return self._meanings.get(node.path[0].relation) if isinstance(node, t.Follow) else None

    def _expanded(self, node: Any) -> Any:
        match node:
            case t.Compare(_, t.Follow() as walk) | t.Exists(t.Follow() as walk) if (
                meaning := self._meaning(walk)
            ) and meaning.sort is Sort.SET:
                return _holds(_as_asked(meaning.body, node, walk.path[0]), self._expanded(walk.source))
            case t.Aggregate(function, t.Follow() as walk, None) if (
                function is not Function.COUNT and self._meaning(walk)
            ):
                return self._expanded(t.Aggregate(function, walk.source, replace(walk, source=t.This())))
            case t.Aggregate(Function.SUM, source, t.Follow() as walk) if meaning := self._meaning(walk):
                return self._summed(meaning, self._expanded(source), self._expanded(walk.source))
            case t.Aggregate(Function.COUNT, t.Follow() as walk) if (
                meaning := self._meaning(walk)
            ) and _is_number(meaning):
                return self._expanded(walk)
            case t.Follow() if meaning := self._meaning(node):
                return self._followed(meaning, node)
            case t.Owners(step) if meaning := self._meanings.get(step.relation):
                has = meaning.body if meaning.sort is Sort.SET else t.Exists(meaning.body)
                return meaning.owners if _is_number(meaning) else t.Where(meaning.owners, has)
            case t.Select(group_by=tuple()):
                node = _with_members_marked(node)
        node = t.rebuilt(node, self._expanded)
        return t.where(node.source, node.condition) if isinstance(node, t.Where) else node

    def _followed(self, meaning: Meaning, walk: t.Follow) -> t.Expression:
        (step,), source = walk.path, self._expanded(walk.source)
        if meaning.sort is Sort.PATH:
            return _along(meaning.body, source, walk)
        if meaning.sort is Sort.SET and source == t.Things((answer_key(step.relation, True),)):
            return t.Where(meaning.owners, meaning.body)
        if meaning.sort is Sort.SET or not step.forward:
            raise Malformed
        return self._value(meaning, source)

    def _value(self, meaning: Meaning, rows: t.Expression) -> t.Expression:
        """Over several rows a measure is added up."""
        if meaning.sort is Sort.TOTAL or self._is_single(rows):
            value: t.Expression = applied(meaning.body, rows)
            return value
        if _adds_up(meaning.body):
            return t.Aggregate(Function.SUM, rows, meaning.body)
        if t.is_correlated(rows):
            raise Malformed
        return t.Select(rows, (meaning.body,))

    def _summed(self, meaning: Meaning, items: t.Expression, rows: t.Expression) -> t.Expression:
        """`rows` are those of one item."""
        if not _is_number(meaning) and meaning.sort is not Sort.PATH:
            raise Malformed
        if meaning.sort is not Sort.TOTAL and (meaning.sort is Sort.PATH or self._is_single(rows)):
            return t.Aggregate(Function.SUM, items, applied(meaning.body, rows))
        if meaning.sort is Sort.MEASURE and not _is_ratio(meaning.body):
            return t.Aggregate(Function.SUM, applied(rows, items), meaning.body)
        return self._value(meaning, applied(rows, items))

    def _is_single(self, rows: t.Expression) -> bool:
        """A foreign key leads to one row."""
        if isinstance(rows, t.Follow):
            return self._has_tables and rows.path[0].forward and self._is_single(rows.source)
        return rows == t.This() or _is_one(rows)


def overall(meaning: Meaning) -> t.Expression | None:
    """A measure's one value for all its rows, if it has one."""
    if meaning.sort is Sort.TOTAL:
        return cast("t.Expression", applied(meaning.body, meaning.owners))
    is_summed = meaning.sort is Sort.MEASURE and _adds_up(meaning.body)
    return t.Aggregate(Function.SUM, meaning.owners, meaning.body) if is_summed else None


def narrowed(query: t.Query, type: int | None, condition: t.Condition, schema: SchemaGraph) -> t.Query:
    """With the condition on the one set of this type that the query ranges over."""
    found = {node for node in t.descendants(query) if _type_of(node, schema) == type}
    # A row's own order is no set to choose from, and a condition on it would only blank its cells.
    if len(found) != 1 or any(
        isinstance(each, t.Follow) and each.path[-1].forward and t.is_correlated(each) for each in found
    ):
        raise Malformed

    def changed(node: Any) -> Any:
        node = t.Where(node, condition) if node in found else t.rebuilt(node, changed)
        return t.where(node.source, node.condition) if isinstance(node, t.Where) else node

    return cast("t.Query", changed(query))


def _type_of(node: t.Query | t.Order, schema: SchemaGraph) -> int | None:
    match node:
        case t.Instances((key,)):
            return key
        case t.Follow(_, (*_, step)) if step in schema.ends:
            return schema.ends[step].type
        case t.Owners(step) if step in schema.ends:
            return schema.ends[step.reversed()].type
    return None


def _is_one(things: t.Expression) -> bool:
    return isinstance(things, t.Things) and len(things.keys) == 1


def _is_number(meaning: Meaning) -> bool:
    return meaning.sort in (Sort.MEASURE, Sort.TOTAL)


def _adds_up(value: t.Expression) -> bool:
    """Without being asked to. One that only scales a column is listed, as that column is."""
    return len(_columns(value)) > 1 and not _is_ratio(value)


def _columns(value: t.Expression) -> list[t.Follow]:
    walks = [node for node in t.descendants(value) if isinstance(node, t.Follow)]
    return [each for each in walks if all(each is not other.source for other in walks)]


def _is_amount(meaning: Meaning) -> bool:
    """Such as price times quantity, which is spoken of in totals."""
    products = (
        node
        for node in t.descendants(meaning.body)
        if isinstance(node, t.Arithmetic) and node.operator is t.Operator.TIMES
    )
    is_product = any(t.is_correlated(each.left) and t.is_correlated(each.right) for each in products)
    return meaning.sort is Sort.MEASURE and is_product and not _is_ratio(meaning.body)


def _is_ratio(value: t.Expression) -> bool:
    """Not one that only changes the unit."""
    return any(
        isinstance(node, t.Arithmetic)
        and node.operator in (t.Operator.RATIO, t.Operator.PERCENTAGE)
        and t.is_correlated(node.right)
        for node in t.descendants(value)
    )


def _holds(condition: t.Condition, item: t.Expression) -> t.Condition:
    return condition if item == t.This() else t.Exists(t.where(item, condition))


def _as_asked(condition: t.Condition, test: t.Compare | t.Exists, step: Step) -> t.Condition:
    yes, no = (t.Things((answer_key(step.relation, each),)) for each in (True, False))
    if not step.forward:
        raise Malformed
    if isinstance(test, t.Exists):
        return condition
    if test.comparison not in (Comparison.EQUAL, Comparison.UNEQUAL) or test.right not in (yes, no):
        raise Malformed
    return condition if (test.right == yes) == (test.comparison is Comparison.EQUAL) else t.Not(condition)


def _along(path: t.Follow, source: t.Expression, walk: t.Follow) -> t.Expression:
    if walk.repeats and path.source != t.This():
        raise Malformed
    path = replace(path, repeats=path.repeats or walk.repeats)
    if walk.path[0].forward:
        return applied(path, source)
    rest: t.Expression = path
    while isinstance(rest, t.Follow):
        is_crossed = isinstance(rest.source, t.Follow) and rest.source.to_mediators
        source = replace(rest, source=source, path=t.reverse(rest.path), to_mediators=is_crossed)
        rest = rest.source
    return source


def _with_members_marked(select: t.Select) -> t.Select:
    return replace(
        select,
        columns=tuple(applied(each, _MEMBERS) for each in select.columns),
        having=select.having and applied(select.having, _MEMBERS),
        order=tuple(applied(each, _MEMBERS) for each in select.order),
    )


def _with_members_as_this(node: Any) -> Any:
    return t.This() if node == _MEMBERS else t.rebuilt(node, _with_members_as_this)
