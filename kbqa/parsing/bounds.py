"""Fits a question's literal to what it is compared with."""

from kbqa.linking.bounds import on_scale_of
from kbqa.parsing.options import Options
from kbqa.parsing.rules import Malformed, Typed
from kbqa.query import tree as t
from kbqa.values import ValueKind
from kbqa.values.dates import MONTH_NAMES


def compared(comparison: t.Comparison, left: Typed, right: t.Expression, options: Options) -> t.Compare:
    if not isinstance(right, t.Literal):
        return t.Compare(comparison, left.tree, right)
    if right.text not in MONTH_NAMES:
        return t.Compare(comparison, left.tree, _on_scale(right, left.tree, options))
    dates = left.tree.source if isinstance(left.tree, t.DatePart) else left.tree
    if dates is left.tree and left.shape.kind is not ValueKind.DATE:
        raise Malformed
    month = t.Literal(str(MONTH_NAMES.index(right.text) + 1))
    return t.Compare(comparison, t.DatePart(t.Part.MONTH_OF_YEAR, dates), month)


def _on_scale(bound: t.Literal, left: t.Expression, options: Options) -> t.Literal:
    """On the scale that the column's header names, as in "Revenue (millions)"."""
    column = (left.value or left.source) if isinstance(left, t.Aggregate) else left
    is_count = isinstance(left, t.Aggregate) and left.function is t.Function.COUNT
    if is_count or not isinstance(column, t.Follow):
        return bound
    relation = options.schema.relations.get(column.path[-1].relation)
    typed = next((each.label for each in options.items if each.literal and each.literal.value == bound), "")
    return t.Literal(on_scale_of(relation.label, bound.text, typed)) if relation else bound
