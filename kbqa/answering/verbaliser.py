"""A query's parts as English phrases. The names come from the graph, never from the question."""

from collections.abc import Sequence

from kbqa import phrasing
from kbqa.answering.clauses import Clauses, Scope, agreeing, narrowed
from kbqa.answering.terms import THING, Terms, in_language, type_in
from kbqa.query import tree as t
from kbqa.query.aggregation import or_zero
from kbqa.query.execution import Executor
from kbqa.query.schema import Schema
from kbqa.query.tree import Comparison, Condition, Expression, Function, Operator, SetOperator

_ROOT = Scope()
_FUNCTIONS = {
    Function.SUM: "total",
    Function.MEAN: "average",
    Function.MEDIAN: "median",
    Function.LEAST: "lowest",
    Function.GREATEST: "highest",
}
_DATED = {"lowest": "earliest", "highest": "latest"}
_OPERATORS = {
    Operator.PLUS: ("plus", "sum"),
    Operator.MINUS: ("minus", "difference"),
    Operator.TIMES: ("times", "product"),
    Operator.RATIO: ("divided by", "ratio"),
    Operator.PERCENTAGE: ("as a percentage of", "percentage"),
}
_JOINTS = {
    SetOperator.UNION: "together with",
    SetOperator.INTERSECTION: "that are also among",
    SetOperator.DIFFERENCE: "other than",
}

_Described = tuple[str, list[str]]
"""A noun phrase, and the clauses that narrow it."""


class Verbaliser:
    def __init__(self, executor: Executor, schema: Schema) -> None:
        self.terms = Terms(executor, schema)

    @property
    def clauses(self) -> Clauses:
        """Not kept, since a cycle would hold an old graph in memory until the collector runs."""
        return Clauses(self)

    def phrase(self, expression: Expression, plural: bool = True, scope: Scope = _ROOT) -> str:
        """With its article: "the films whose director is Ridley Scott"."""
        match expression:
            case t.Things(nodes):
                return self.terms.name(nodes)
            case t.Literal(text):
                return phrasing.literal(text)
            case t.Period(unit, offset, length, anchor):
                return phrasing.period(unit, offset, length, anchor)
            case t.Aggregate() if value := or_zero(expression):
                return f"{self.phrase(value, False, scope)} (0 if empty)"
            case t.Arithmetic(operator, left, right):
                sides = (_bracketed(each, self.phrase(each, False, scope)) for each in (left, right))
                return f" {_OPERATORS[operator][0]} ".join(sides)
            case t.Combine(operator, left, right):
                return f" {_JOINTS[operator]} ".join(
                    self.phrase(each, plural, scope) for each in (left, right)
                )
            case t.Text(source):
                return self.phrase(source, plural, scope)
            case t.This():
                return "itself"
        if t.is_correlated(expression):
            return f"their {self.attribute(expression, scope, plural)}"
        return self._of_graph(expression, plural)

    def attribute(self, expression: Expression, scope: Scope = _ROOT, plural: bool = False) -> str:
        """What it is to the item that is looked at, without an article: "average salary"."""
        if not t.is_correlated(expression):
            return bare(self.phrase(expression, plural))
        match expression:
            case t.This():
                return self.noun(scope.this, plural)
            case t.GroupKey(place) if place < len(scope.keys):
                return self.attribute(scope.keys[place], Scope(scope.this), plural)
            case t.Follow(source, path, through):
                owner = "" if isinstance(source, t.This) else f"{self.attribute(source, scope)}'s "
                own = self.terms.noun(expression) or (
                    self.terms.label(path)[0] if path[-1].forward else THING
                )
                more = in_language(expression) + self._on_mediator(through)
                return narrowed(owner + _inflected(own, plural), more)
            case t.Where(source, condition):
                clauses = self.clauses.of(condition, plural, Scope(source))
                return narrowed(self.attribute(source, scope, plural), clauses)
            case t.Top(source, order, limit, offset):
                head = f"{limit} " * (limit > 1) + self.attribute(source, scope, plural or limit > 1)
                return narrowed(head, [self._rank(order, limit, offset, Scope(source))])
        return self._computed(expression, scope, plural)

    def heading(self, expression: Expression) -> str:
        """Of the one column that a whole query gives."""
        match expression:
            case t.Follow(_, path):
                label = self.terms.label(path)[0] if path[-1].forward else "answer"
                return narrowed(self.terms.noun(expression) or label, in_language(expression))
            case t.Aggregate(Function.COUNT, source):
                return f"number of {self.noun(source, True)}"
            case t.Aggregate(_, source, None):
                return self._summary(expression, self.heading(source))
            case t.Aggregate(_, source, value) if value:
                return self._summary(expression, self.attribute(value, Scope(source)))
            case t.Arithmetic(operator):
                return _OPERATORS[operator][1]
            case t.DatePart(part, source):
                return f"{part} of {self.heading(source)}"
            case t.Select(source, (first, *_), keys):
                return self.attribute(first, Scope(source, keys or ()))
        return self.terms.noun(expression) or "answer"

    def noun(self, expression: Expression | None, plural: bool) -> str:
        return _inflected(self.terms.noun(expression) or THING, plural)

    def described(self, expression: Expression, plural: bool) -> _Described:
        match expression:
            case t.Instances() | t.Owners():  # that they have a value goes without saying beside a condition
                return f"the {self.noun(expression, plural)}", []
            case t.Where(source, condition):
                return self._filtered(source, condition, plural)
            case t.Top(source, order, limit, offset):
                return self._ranked(source, order, limit, offset, plural)
            case t.Follow():
                return self._reached(expression, plural)
        return self.phrase(expression, plural), []

    def _of_graph(self, expression: Expression, plural: bool) -> str:
        match expression:
            case t.Aggregate(Function.COUNT, source):
                return f"the number of {bare(self.phrase(source))}"
            case t.Aggregate(function, source, None):
                return f"the {_FUNCTIONS[function]} of {self.phrase(source)}"
            case t.Aggregate(_, source):
                return f"the {self.heading(expression)} of {narrowed(*self.described(source, True))}"
            case t.DatePart(part, source):
                return f"the {part} of {self.phrase(source, False)}"
            case t.Owners(step):
                having = self.clauses.having((step,), phrasing.SOMETHING, plural)
                is_value = not step.forward and phrasing.is_noun(self.terms.label((step,))[0])
                return narrowed(f"the {self.noun(expression, plural)}", [] if is_value else [having])
            case t.Select():
                return self._table(expression, plural)
        return narrowed(*self.described(expression, plural))

    def _computed(self, expression: Expression, scope: Scope, plural: bool) -> str:
        match expression:
            case t.Aggregate() if value := or_zero(expression):
                return f"{self.attribute(value, scope)} (0 if empty)"
            case t.Aggregate(Function.COUNT, counted):
                return f"number of {self.attribute(counted, scope, True)}"
            case t.Aggregate(_, members, None):
                return self._summary(expression, self.attribute(members, scope))
            case t.Aggregate(_, members, value) if value:
                summary = self._summary(expression, self.attribute(value, Scope(members)))
                is_all = isinstance(members, t.This | t.Follow)
                return summary if is_all else f"{summary} of {self.attribute(members, scope, True)}"
            case t.Arithmetic(operator, left, right):
                sides = (_bracketed(each, self.attribute(each, scope)) for each in (left, right))
                return f" {_OPERATORS[operator][0]} ".join(sides)
            case t.Combine(operator, left, right):
                return f" {_JOINTS[operator]} ".join(
                    self.attribute(each, scope, plural) for each in (left, right)
                )
            case t.DatePart(part, dates):
                return f"{part} of {self.attribute(dates, scope)}"
            case t.Text(inner):
                return self.attribute(inner, scope, plural)
        return "value"

    def _summary(self, aggregate: t.Aggregate, value: str) -> str:
        word, values = _FUNCTIONS[aggregate.function], aggregate.value or aggregate.source
        word = _DATED.get(word, word) if self.terms.is_dated(values) else word
        if isinstance(values, t.Arithmetic):
            return f"{word} of {value}"
        return f"overall {value}" if value.startswith(f"{word} ") or value == word else f"{word} {value}"

    def _filtered(self, source: Expression, condition: Condition, plural: bool) -> _Described:
        head, clauses = self.described(source, plural)
        parts = t.conjuncts(condition)
        if (type := type_in(condition)) and head == f"the {self.noun(source, plural)}":
            head = f"the {self.noun(type, plural)}"
            parts = tuple(each for each in parts if each != t.Compare(Comparison.EQUAL, t.This(), type))
        return head, [*clauses, *self.clauses.of(t.And(parts), plural, Scope(source))]

    def _reached(self, walk: t.Follow, plural: bool) -> _Described:
        source, (label, forward) = walk.source, self.terms.label(walk.path)
        if self.terms.is_statement_of(source, walk.path):
            head, clauses = self.described(source, plural)
            return head, clauses + in_language(walk)
        are_many = isinstance(source, t.Instances | t.Owners) or (plural and isinstance(source, t.Where))
        start = narrowed(*self.described(source, are_many))
        match walk.through:
            case t.Compare(Comparison.EQUAL, t.Follow(t.This(), path), t.Things(keys)) if forward:
                if (claim := self.terms.label(path)) == self.terms.label(walk.path[:1]):
                    fact = phrasing.clause(start, claim[0], [self.terms.name(keys)])
                    return phrasing.noun_phrase(label, f"the fact that {fact}", plural), in_language(walk)
        more = in_language(walk) + self._on_mediator(walk.through)
        more += ["at any depth"] * (walk.repeats and plural)
        if not forward:
            clause = agreeing(phrasing.relative_clause(label, True, start), plural)
            return f"the {self.noun(walk, plural)}", [clause, *more]
        phrase = phrasing.noun_phrase(label, start, plural)
        if phrase.startswith("what ") and (noun := self.terms.noun(walk)) not in ("", label):
            return f"the {_inflected(noun, plural)}", [f"that {phrase.removeprefix('what ')}", *more]
        return narrowed(phrase, more), []

    def _on_mediator(self, condition: Condition | None) -> list[str]:
        parts = t.conjuncts(condition) if condition else ()
        return [
            text if isinstance(each, t.During) else f"({text})"
            for each in parts
            for text in self.clauses.of(each, False, _ROOT)
        ]

    def _ranked(
        self, source: Expression, order: Sequence[t.Order], limit: int, offset: int, plural: bool
    ) -> _Described:
        match source, order[0].value:
            case t.Where(inner, t.Exists(some)), t.Aggregate(Function.COUNT, counted) if some == counted:
                source = inner
        head, clauses = self.described(source, plural or limit > 1)
        if isinstance(source, t.Things):
            head = f"{'those' if plural else 'the one'} of {self.terms.name(source.keys, 'and')}"
        elif limit > 1:
            head = f"the {limit} {bare(head)}"
        return head, [*clauses, self._rank(order, limit, offset, Scope(source))]

    def _rank(self, order: Sequence[t.Order], limit: int, offset: int, scope: Scope) -> str:
        place = f"{phrasing.ordinal(offset + 1)} " * (offset > 0 and limit == 1)
        skipped = f" after the first {offset}" * (offset > 0 and limit > 1)
        return f"with the {place}{', then the '.join(self._extreme(each, scope) for each in order)}{skipped}"

    def _extreme(self, order: t.Order, scope: Scope) -> str:
        value, descending = order.value, order.descending
        if isinstance(value, t.Aggregate) and value.function is Function.COUNT:
            return f"{'most' if descending else 'fewest'} {self.attribute(value.source, scope, True)}"
        if isinstance(value, t.Text):
            return f"alphabetically {'last' if descending else 'first'} {self.attribute(value, scope)}"
        word = "highest" if descending else "lowest"
        return f"{_DATED[word] if self.terms.is_dated(value) else word} {self.attribute(value, scope)}"

    def _table(self, select: t.Select, plural: bool) -> str:
        scope = Scope(select.source, select.group_by or ())
        asked = [each for each in select.columns if not isinstance(each, t.This | t.GroupKey)]
        columns = phrasing.listed([self.attribute(each, scope) for each in asked])
        rows = self._rows(select, scope, plural or select.group_by == ())
        if select.order and select.limit is None:
            rows += f" ({self._sequence(select.order[0], scope)})"
        return f"the {columns} {'for' if scope.keys else 'of'} {rows}" if asked else rows

    def _sequence(self, order: t.Order, scope: Scope) -> str:
        if isinstance(order.value, t.Text):
            return f"by {self.attribute(order.value, scope)}, {'Z to A' if order.descending else 'A to Z'}"
        return f"{self._extreme(order, scope)} first"

    def _rows(self, select: t.Select, scope: Scope, plural: bool) -> str:
        source, order, limit, offset = select.source, select.order, select.limit, select.offset
        if not scope.keys:
            is_ranked = order and limit is not None
            head, clauses = self.described(
                t.Top(source, order, limit or 1, offset) if is_ranked else source, plural
            )
            return narrowed(
                head, clauses + (self.clauses.of(select.having, plural, scope) if select.having else [])
            )
        is_each = limit is None and not all(isinstance(each, t.GroupKey) for each in select.columns)
        are_many = not is_each and (plural or (limit or 0) > 1)
        keys = phrasing.listed([self.attribute(key, Scope(source), are_many) for key in scope.keys])
        clauses = self.clauses.of(select.having, are_many, scope) if select.having else []
        clauses += [self._rank(order, limit, offset, scope)] if order and limit is not None else []
        head = f"{'each' if is_each else 'the'} {f'{limit} ' * ((limit or 0) > 1)}{keys}"
        is_whole = isinstance(source, t.Instances | t.Owners)
        return narrowed(head, clauses) + ("" if is_whole else f", among {self.phrase(source)},")


def bare(phrase: str) -> str:
    return phrase.removeprefix("the ")


def _inflected(noun: str, plural: bool) -> str:
    """A label keeps its own number in the singular, as "milliseconds" does."""
    return phrasing.plural_noun(noun) if plural else noun


def _bracketed(side: Expression, text: str) -> str:
    return f"({text})" if isinstance(side, t.Arithmetic) else text
