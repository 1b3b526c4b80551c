"""Fits the decoder's conditions to the graph: its scales, its dates and its rows of one name."""

from dataclasses import replace

from kbqa import names
from kbqa.english import singulars
from kbqa.linking.bounds import in_currency_of, on_scale_of
from kbqa.linking.links import Match
from kbqa.parsing.options import Options
from kbqa.parsing.rules import Malformed, Typed
from kbqa.query import tree as t
from kbqa.query.paths import start_of, starting_at
from kbqa.query.schema import Profile
from kbqa.values import ValueKind
from kbqa.values.dates import MONTH_NAMES
from kbqa.values.headers import power_of_label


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


def as_in_names(text: str, options: Options) -> str:
    """Names hold "kettles" as Nova Kettle and Trail Kettle."""
    parts = (each for each in options.items if each.link and each.link.match is Match.PART)
    words = {word for each in parts for word in names.words(each.label)}
    typed = text.lower()
    return text if typed in words else next((each for each in singulars(typed) if each in words), text)


def _on_scale(bound: t.Literal, left: t.Expression, options: Options) -> t.Literal:
    """On the scale and in the currency that the column's header names, as in "Revenue (millions)"."""
    profile, *others = _columns(left, options)
    if profile is None:
        return bound
    label = profile.relation.label
    typed = next((each.label for each in options.items if each.literal and each.literal.value == bound), "")
    text = in_currency_of(label, bound.text, typed)
    if any(each and power_of_label(each.relation.label) != power_of_label(label) for each in others):
        return t.Literal(text)  # a sum of columns on two scales is in full
    return t.Literal(on_scale_of(label, text, typed, profile.objects.usual))


def _columns(value: t.Expression, options: Options) -> list[Profile | None]:
    """One for each term of a sum."""
    match value:
        case t.Arithmetic(t.Operator.PLUS | t.Operator.MINUS, left, right):
            return _columns(left, options) + _columns(right, options)
        case t.Aggregate(function, source, own) if function is not t.Function.COUNT:
            return _columns(own or source, options)
        case t.Follow(_, path):
            return [options.schema.profiles.profiles.get(path[-1].relation)]
    return [None]


def on_one_row(claim: t.Condition) -> t.Condition:
    """Where rows share a name, all that is claimed of the name must hold of one of them."""
    parts = [each for each in t.conjuncts(claim) if isinstance(each, t.Compare)]
    subjects = {start_of(each.left) for each in parts}
    if len(parts) < max(len(t.conjuncts(claim)), 2) or len(subjects) > 1:
        return claim
    (rows,) = subjects
    if not (isinstance(rows, t.Things) and rows.keys[1:]):
        return claim
    own = tuple(replace(each, left=starting_at(t.This(), each.left)) for each in parts)
    return t.Exists(t.Where(rows, t.And(own)))
