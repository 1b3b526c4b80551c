"""Expressions in SPARQL. It mirrors the evaluator, and asks its trace how values were read."""

from kbqa.query import tree
from kbqa.query.arithmetic import is_comparing, is_worked_in_full
from kbqa.query.execution import Executor
from kbqa.query.joins import NO_ROWS
from kbqa.query.measures import Measures, as_operands
from kbqa.query.ontology import SUBCLASS_OF
from kbqa.query.sparql import aggregates, tables, values
from kbqa.query.sparql.conditions import required
from kbqa.query.sparql.patterns import (
    ANSWER,
    ROOT,
    Clauses,
    Kind,
    Pattern,
    Scope,
    block,
    distinct,
)
from kbqa.query.sparql.terms import Terms
from kbqa.query.trace import Trace
from kbqa.query.tree import Expression, Operator, SetOperator
from kbqa.store.protocol import Step
from kbqa.values import ValueType

_IS_ENGLISH = '!isLiteral({0}) || LANG({0}) IN ("", "mul") || LANGMATCHES(LANG({0}), "en")'


class Writer:
    """A `Context`."""

    def __init__(self, trace: Trace, executor: Executor) -> None:
        self.trace, self.terms, self._index = trace, Terms(trace, executor), executor.index

    def query(self, plan: tree.Query) -> str:
        if isinstance(plan, tree.Condition):
            return f"ASK {block(required(plan, ROOT, self))}"
        if short := aggregates.short_query(plan, self):
            return short
        if isinstance(plan, tree.Select):
            return tables.table(self, plan)
        if isinstance(plan, tree.Follow):
            clauses, variable, _ = self.follow(plan, ROOT, ANSWER)
        else:
            clauses, variable, _ = self.pattern(plan, ROOT)
        shown = values.shown(variable, self.trace.shapes.get(id(plan)))
        head = ANSWER if shown == ANSWER else f"({shown} AS {ANSWER})"
        return f"SELECT DISTINCT {head} WHERE {block(clauses)}"

    def pattern(self, expression: Expression, scope: Scope) -> Pattern:
        if expression is scope.item and scope.this:
            return scope.this()
        if not tree.is_correlated(expression):
            scope = ROOT
        match expression:
            case tree.Follow():
                return self.follow(expression, scope)
            case tree.Things(keys):
                return self.terms.things(keys, self.terms.fresh("thing"))
            case tree.This() if scope.this:
                return scope.this()
            case tree.GroupKey(place):
                return scope.group_keys[place]
            case tree.Where(source, condition):
                return self._kept(self.pattern(source, scope), condition, scope)
            case tree.Owners(step, both_ways):
                return self._owners(step, both_ways)
            case tree.Top(source, order, limit, offset):
                item = self.pattern(source, scope)
                inner = Scope.over([*scope.domain, *item.clauses], item)
                return item._replace(
                    clauses=[*item.clauses, *tables.ranked(self, inner, scope.keys, order, limit, offset)[0]]
                )
            case tree.Aggregate():
                return aggregates.aggregate(expression, scope, self)
            case tree.Combine():
                return self._combine(expression, scope)
            case tree.Arithmetic():
                return self._calculate(expression, scope)
            case tree.DatePart(part, source):
                clauses, date, _ = self.measure(source, scope)
                return self._bound(clauses, values.part_of(values.as_date(date, self._shape(source)), part))
            case tree.Text(source):
                return self.text(source, scope)
            case tree.Literal(text):
                if not (shape := self.trace.shape(expression)):
                    return self._bound([], values.string(text), Kind.TEXT)
                return self._bound([], values.number(shape.value(0).magnitude))
            case tree.Select():
                column, _ = tables.first_column(self, expression)
                return column._replace(clauses=[distinct([column.variable], column.clauses)])
        raise TypeError(expression)

    def start(self, expression: Expression, scope: Scope) -> Pattern:
        return (
            self.terms.things(expression.keys)
            if isinstance(expression, tree.Things)
            else self.pattern(expression, scope)
        )

    def measure(self, expression: Expression, scope: Scope) -> Pattern:
        return self.terms.measured(self.pattern(expression, scope), expression)

    def text(self, expression: Expression, scope: Scope) -> Pattern:
        pattern = self.pattern(expression, scope)
        if pattern.kind is Kind.TEXT:
            return pattern
        text = self.terms.fresh("text")
        return Pattern([*pattern.clauses, f"BIND(STR({pattern.variable}) AS {text})"], text, Kind.TEXT)

    def follow(self, walk: tree.Follow, scope: Scope, end: str | None = None) -> Pattern:
        terms, (first, *onward), end = self.terms, walk.path, end or self.terms.fresh("thing")
        clauses, start, _ = self.start(walk.source, scope)
        if self._index.ontology.is_note(first.relation):
            return Pattern([*clauses, *self._note(walk, start, end)], end, Kind.TEXT)
        if walk.through and not onward and not end.startswith("?"):
            clauses, end = [*clauses, f"VALUES {(named := terms.fresh('thing'))} {block([end])}"], named
        via = terms.fresh("via") if onward else end
        clauses = [*clauses, *terms.step(start, first, via, walk.both_ways, walk.repeats)]
        if len(named_ones := self.trace.not_crossed.get(id(walk), NO_ROWS)):
            clauses += terms.other_than(via, set(named_ones.tolist()), are_named=True)
        if walk.through:
            clauses = self._kept(Pattern(clauses, via), walk.through, scope).clauses
        for last in onward:
            clauses += terms.step(via, last, end, walk.both_ways, walk.repeats)
            clauses += [f"FILTER(!sameTerm({start}, {end}))"] * (last == first.reversed())
        if len(left_out := self.trace.left_out.get(id(walk), NO_ROWS)):
            clauses += terms.other_than(end, set(left_out.tolist()))
        if walk.language:
            clauses.append(_in_language(end, walk.language))
        elif id(walk) in self.trace.in_english:
            other = terms.fresh("text")
            others = terms.step(via if onward else start, walk.path[-1], other, walk.both_ways, walk.repeats)
            clauses.append(_english_if_any(end, other, others))
        return Pattern(clauses, end)

    def _note(self, walk: tree.Follow, start: str, end: str) -> Clauses:
        terms, relation, note = self.terms, walk.path[0].relation, self.terms.fresh("note")
        clauses = [terms.note(start, relation, note)]
        if walk.language:
            clauses.append(_in_language(note, walk.language))
        elif self._index.ontology.gives_names(relation):
            clauses.append(f"FILTER({_IS_ENGLISH.format(note)})")
        elif id(walk) in self.trace.in_english:
            other = terms.fresh("note")
            clauses.append(_english_if_any(note, other, [terms.note(start, relation, other)]))
        return [*clauses, f"BIND(STR({note}) AS {end})"]

    def _owners(self, step: Step, both_ways: bool) -> Pattern:
        owner, end = self.terms.fresh("thing"), self.terms.fresh("any")
        return Pattern(self.terms.owners(owner, step, end, both_ways), owner)

    def _kept(self, item: Pattern, condition: tree.Condition, scope: Scope) -> Pattern:
        inner = Scope.over([*scope.domain, *item.clauses], item)
        return item._replace(clauses=[*item.clauses, *required(condition, inner, self)])

    def _shape(self, expression: Expression) -> Measures:
        shape = self.trace.shape(expression)
        assert shape is not None
        return shape

    def _bound(self, clauses: Clauses, value: str, kind: Kind = Kind.MEASURE) -> Pattern:
        variable = self.terms.fresh(kind.value)
        return Pattern(
            [*clauses, f"BIND({value} AS {variable})", f"FILTER(BOUND({variable}))"], variable, kind
        )

    def _combine(self, combine: tree.Combine, scope: Scope) -> Pattern:
        sides, member = (combine.left, combine.right), self.terms.fresh("member")
        if (classes := _with_subclasses(combine)) and not self.terms.meets_aliases:
            clauses, widest, _ = self.start(classes, scope)
            return Pattern([*clauses, self.terms.subclasses(member, widest)], member)
        if id(combine) not in self.trace.shapes:
            left, right = (self.pattern(side, scope) for side in sides)
        elif self.trace.shapes[id(combine)] is None:
            left, right = (self.text(side, scope) for side in sides)
        else:
            left, right = (self.measure(side, scope) for side in sides)
            terms = values.comparable(left.variable, right.variable, *map(self._shape, sides))
            left, right = (
                left._replace(variable=f"{terms[0]} * 1.0"),
                right._replace(variable=f"{terms[1]} * 1.0"),
            )
        one, other = (
            distinct([*scope.keys, f"({each.variable} AS {member})"], [*scope.domain, *each.clauses])
            for each in (left, right)
        )
        joint = {
            SetOperator.UNION: " UNION ",
            SetOperator.INTERSECTION: " ",
            SetOperator.DIFFERENCE: " MINUS ",
        }
        return Pattern([block([joint[combine.operator].join((one, other))])], member, left.kind)

    def _calculate(self, formula: tree.Arithmetic, scope: Scope) -> Pattern:
        operator, sides = formula.operator, (formula.left, formula.right)
        (own, left, _), (others, right, _) = (self.measure(side, scope) for side in sides)
        one, other = map(self._shape, sides)
        if not self._shape(formula):
            return self._bound([], "?nothing")
        if one.type is other.type is ValueType.DATE:
            return self._bound([*own, *others], f"{values.day_number(left)} - {values.day_number(right)}")
        one, other = as_operands(one, other)
        if is_worked_in_full(operator, one, other):
            left, right = values.in_full(left, one), values.in_full(right, other)
            one, other = one[NO_ROWS].in_full(), other[NO_ROWS].in_full()
        if operator is Operator.TIMES:
            shares = " / 100" * (one.unit, other.unit).count("%")
            return self._bound([*own, *others], f"({left} * {right}){shares}")
        if is_comparing(operator, one, other):
            left, right = values.comparable(left, right, one, other)
        value = (
            f"({left} * 100) / {right}" if operator is Operator.PERCENTAGE else f"{left} {operator} {right}"
        )
        return self._bound([*own, *others], value)


def _in_language(text: str, language: str) -> str:
    return f"FILTER(isLiteral({text}) && LANGMATCHES(LANG({text}), {values.string(language)}))"


def _english_if_any(text: str, other: str, others: Clauses) -> str:
    english = block([*others, f"FILTER({_IS_ENGLISH.format(other)})"])
    return f"FILTER({_IS_ENGLISH.format(text)} || NOT EXISTS {english})"


def _with_subclasses(combine: tree.Combine) -> tree.Things | None:
    """The classes, if it is the planner's union of some with their subclasses."""
    match combine:
        case tree.Combine(SetOperator.UNION, tree.Things() as classes, walk):
            subclasses = tree.Follow(classes, (Step(SUBCLASS_OF, False),), to_mediators=True)
            return classes if walk == subclasses else None
    return None
