"""A query's conditions as clauses that follow a noun: "whose salary is more than 900"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kbqa import phrasing
from kbqa.query import tree as t
from kbqa.query.tree import Comparison, Condition, Expression, Function, Path

if TYPE_CHECKING:
    from kbqa.answering.verbaliser import Verbaliser

_AMOUNTS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_COUNTS = _AMOUNTS | {"<": "fewer than", "=": "exactly"}
_TIMES = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}


class Scope(NamedTuple):
    """What `This` and `GroupKey` stand for."""

    this: Expression | None = None
    keys: Sequence[Expression] = ()


class Clauses:
    def __init__(self, words: Verbaliser) -> None:
        self._words, self._terms = words, words.terms

    def of(self, condition: Condition, plural: bool, scope: Scope) -> list[str]:
        """One for each of its parts."""
        return list(self._of_parts(t.conjuncts(condition), plural, scope))

    def test(self, compare: t.Compare, scope: Scope, is_denied: bool = False) -> str:
        """What follows the left side: "is more than 900"."""
        comparison = compare.comparison
        if comparison in t.TEXT_TESTS:
            verb = f"does not {comparison.replace('s ', ' ').removesuffix('s')}" if is_denied else comparison
            return f'{verb} "{self._words.phrase(compare.right, False, scope)}"'
        return f"is {'not ' * (is_denied != (comparison is Comparison.UNEQUAL))}{self._bound(compare, scope)}"

    def having(self, path: Path, end: str, plural: bool, is_denied: bool = False) -> str:
        label, forward = self._terms.label(path)
        clause = phrasing.relative_clause(label, forward, end, is_denied)
        return agreeing(clause, plural) if forward or phrasing.is_noun(label) else clause

    def _of_parts(self, parts: Sequence[Condition], plural: bool, scope: Scope) -> Iterator[str]:
        match parts:
            case [t.Compare(Comparison.AT_LEAST) as low, t.Compare(Comparison.AT_MOST) as high, *rest] if (
                low.left == high.left and not _is_count(low.left)
            ):
                ends = (self._words.phrase(each.right, False, scope) for each in (low, high))
                yield self._of_value(low.left, f"between {' and '.join(ends)}", plural, scope)
                yield from self._of_parts(rest, plural, scope)
            case [first, *rest]:
                yield self._clause(first, plural, scope)
                yield from self._of_parts(rest, plural, scope)

    def _clause(self, condition: Condition, plural: bool, scope: Scope, is_denied: bool = False) -> str:
        match condition:
            case t.Not(denied):
                return self._clause(denied, plural, scope, not is_denied)
            case t.Or(parts) if left := _shared_side(parts):
                options = [self._bound(each, scope) for each in parts if isinstance(each, t.Compare)]
                return self._of_value(left, phrasing.listed(options, "or"), plural, scope, is_denied)
            case t.And(parts) | t.Or(parts):
                return self._joined(
                    parts, isinstance(condition, t.And) != is_denied, plural, scope, is_denied
                )
            case t.During(time):
                return f"{'not ' * is_denied}{phrasing.at_time(self._words.phrase(time))}"
            case t.Exists(source):
                return self._with_some(source, plural, scope, is_denied)
        return self._comparison(condition, plural, scope, is_denied)

    def _joined(
        self, parts: Sequence[Condition], are_all: bool, plural: bool, scope: Scope, is_denied: bool
    ) -> str:
        """A part with its own "and" or "or" stands in brackets, since English gives neither precedence."""
        clauses = [(each, self._clause(each, plural, scope, is_denied)) for each in parts]
        texts = [f"({text})" if _is_compound(each) else text for each, text in clauses]
        return (" and " if are_all else " or ").join(texts)

    def _with_some(self, source: Expression, plural: bool, scope: Scope, is_denied: bool) -> str:
        match source:
            case t.Follow(t.This(), path, None, language=None) if self._terms.label(path)[
                1
            ] or not self._terms.noun(source):
                return self.having(path, phrasing.SOMETHING, plural, is_denied)
            case t.Where(t.Follow(t.This(), path, None, language=None), inner) if not self._terms.noun(
                source
            ):
                end = narrowed(phrasing.SOMETHING, self.of(inner, False, Scope(source)))
                return self.having(path, end, plural, is_denied)
        if is_denied:
            return f"with no {self._words.attribute(source, scope, plural=True)}"
        return f"with {phrasing.with_article(self._words.attribute(source, scope))}"

    def _comparison(self, compare: t.Compare, plural: bool, scope: Scope, is_denied: bool) -> str:
        comparison, left, right = compare.comparison, compare.left, compare.right
        if comparison in t.TEXT_TESTS:
            test = self.test(compare, scope, is_denied)
            return (
                agreeing(f"that {test}", plural) if left == t.This() else f"{self._whose(left, scope)} {test}"
            )
        is_denied = is_denied != (comparison is Comparison.UNEQUAL)
        if (
            isinstance(left, t.Aggregate)
            and _is_count(left)
            and isinstance(right, t.Literal)
            and not is_denied
        ):
            counted = self._words.attribute(left.source, scope, plural=right.text != "1")
            return f"with {_COUNTS.get(comparison, 'exactly')} {right.text} {counted}"
        return self._of_value(left, self._bound(compare, scope), plural, scope, is_denied)

    def _of_value(
        self, left: Expression, bound: str, plural: bool, scope: Scope, is_denied: bool = False
    ) -> str:
        match left:
            case t.This():
                return agreeing(f"that is {'not ' * is_denied}{bound}", plural)
            case t.Follow(t.This(), path, None, language=None):
                return self.having(path, bound, plural, is_denied)
        return f"{self._whose(left, scope)} is {'not ' * is_denied}{bound}"

    def _whose(self, left: Expression, scope: Scope) -> str:
        if t.is_correlated(left):
            return f"whose {self._words.attribute(left, scope)}"
        return f"where {self._words.phrase(left, False)}"

    def _bound(self, compare: t.Compare, scope: Scope) -> str:
        comparison, right = compare.comparison, compare.right
        is_dated = self._terms.is_dated(compare.left)
        if isinstance(right, t.Instances):
            return phrasing.with_article(self._terms.noun(right))
        is_one = comparison in _AMOUNTS or not _may_be_many(right)
        other = self._words.phrase(right, not is_one, scope)
        if comparison in _AMOUNTS:
            return f"{(_TIMES if is_dated else _AMOUNTS)[comparison]} {other}"
        if isinstance(right, t.Period) or (is_dated and isinstance(right, t.Literal | t.Things)):
            return other if self._is_whole(compare.left) else phrasing.at_time(other)
        return other if is_one else f"among {other}"

    def _is_whole(self, left: Expression) -> bool:
        """A year "is" 1990, and a verb brings its own preposition, but a date "is in" 1990."""
        if isinstance(left, t.Follow):
            label = self._terms.label(left.path)[0]
            return not phrasing.is_noun(label) or "year" in label.split()
        return isinstance(left, t.DatePart)


def narrowed(phrase: str, clauses: Sequence[str]) -> str:
    for place, clause in enumerate(clauses):
        joint = " and " if clause.startswith(("whose ", "that ", "where ")) else " "
        is_option = len(clauses) > 1 and any(f" or {each} " in clause for each in ("whose", "that", "with"))
        phrase += (joint if place else " ") + (f"({clause})" if is_option else clause)
    return phrase


def agreeing(clause: str, plural: bool) -> str:
    """ "That works in Sales", of several."""
    return f"that {phrasing.of_several(clause[5:])}" if plural and clause.startswith("that ") else clause


def _is_count(expression: Expression) -> bool:
    return (
        isinstance(expression, t.Aggregate)
        and expression.function is Function.COUNT
        and t.is_correlated(expression)
    )


def _is_compound(condition: Condition) -> bool:
    if isinstance(condition, t.Not):
        return _is_compound(condition.condition)
    return isinstance(condition, t.And) or (
        isinstance(condition, t.Or) and not _shared_side(condition.conditions)
    )


def _shared_side(options: Sequence[Condition]) -> Expression | None:
    """What all of them say is equal to something."""
    sides = {
        each.left if isinstance(each, t.Compare) and each.comparison == "=" else None for each in options
    }
    return sides.pop() if len(sides) == 1 else None


def _may_be_many(expression: Expression) -> bool:
    match expression:
        case t.Follow(source, path):
            return not path[-1].forward or _may_be_many(source)
        case t.Top() | t.Select():
            return expression.limit != 1
    return isinstance(expression, t.Instances | t.Owners | t.Where | t.Combine)
