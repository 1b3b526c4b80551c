"""Renders a query as SPARQL over the exported graph."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from kbqa.ids import is_blank
from kbqa.ntriples import XSD_STRING, iri_text, term_text
from kbqa.query.execution import Result
from kbqa.query.query import COMPARISONS, MEASURING, Ending, Operation, Path, Query, Verb
from kbqa.query.scales import Scale, measure_in_sparql
from kbqa.query.schema import Schema
from kbqa.store.protocol import Details, Node, Step, Term

_relation_text = lru_cache(maxsize=4096)(iri_text)
_ANSWER = "?answer"
_NO_BLANK_MEDIATOR = (
    "FILTER(!isBlank({0}) || EXISTS {{ {0} <http://www.w3.org/2000/01/rdf-schema#label> [] }})"
)


def render(query: Query, nodes: Mapping[int, Node], schema: Schema, result: Result) -> str:
    """`nodes` holds at least the query's named nodes."""
    source = _Source(query, nodes, schema, result.scales, count(1))
    if not (query.path or query.operations) and len(result.found) == 1 and result.found[0].details:
        pattern = _Pattern(source)
        pattern.describe(pattern.named(query.anchors), result.found[0].details, _ANSWER)
        return f"SELECT DISTINCT {_ANSWER} WHERE {pattern}"
    lists = query.ending in (Ending.LIST, Ending.OVERVIEW)
    pattern = _Pattern(source).build(len(query.operations), _ANSWER if lists else None)
    if query.described:
        pattern.describe(_ANSWER, query.described, "?description")
    if lists:
        return f"SELECT DISTINCT {_ANSWER} WHERE {pattern}"
    if query.ending is Ending.ANY:
        return f"ASK {pattern}"
    if query.ending is Ending.COUNT:
        return f"SELECT (COUNT(DISTINCT {pattern.member}) AS {_ANSWER}) WHERE {pattern}"
    size, total = (
        pattern.measured(pattern.member, Scale.NUMBER),
        "SUM" if query.ending is Ending.SUM else "AVG",
    )
    owner = pattern.owner if pattern.owner.startswith("?") else ""
    facts = f"SELECT DISTINCT {owner} {pattern.member} {size} WHERE {pattern}"
    return f"SELECT ({total}({size}) AS {_ANSWER}) WHERE {{ {{ {facts} }} }}"


class _Source(NamedTuple):
    query: Query
    nodes: Mapping[int, Node]
    schema: Schema
    scales: Sequence[Scale]
    numbers: Iterator[int]
    """Subqueries never share a variable by chance."""


class _Pattern:
    """The clauses for the start of a query and its first operations."""

    def __init__(self, source: _Source) -> None:
        self._source = source
        self._clauses: list[str] = []
        self.member = self.owner = self._mediator = ""

    def __str__(self) -> str:
        return f"{{ {' '.join(self._clauses)} }}"

    def build(self, length: int, last_name: str | None = None) -> "_Pattern":
        query = self._source.query
        operations = query.operations[:length]
        names = [self._fresh("thing") for _ in range(1 + sum(each.verb is Verb.GO for each in operations))]
        if last_name:
            names[_last_level(operations)] = last_name
        self.member, onward = names[0], iter(names[1:])
        if query.path:
            self.owner = self.named(query.anchors)
            self._walk(self.owner, query.path, self.member, query.both_ways)
        elif query.anchors:
            self.named(query.anchors, self.member)
        elif operations and operations[0].verb is Verb.WITHOUT:
            self._walk(self.member, operations[0].path, self._fresh("any"), operations[0].both_ways)
        for at, operation in enumerate(operations):
            if operation.verb is Verb.GO:
                self.owner, self.member = self.member, next(onward)
                self._walk(self.owner, operation.path, self.member, operation.both_ways)
            else:
                self._apply(operation, at)
        return self

    def named(self, keys: tuple[int, ...], variable: str = "") -> str:
        nodes = self._source.nodes
        terms = sorted(term_text(nodes[key].term) for key in keys)
        if len(terms) == 1 and not variable and not is_blank(terms[0]):
            return terms[0]
        variable = variable or self._fresh("named")
        if is_blank(terms[0]):
            # A query cannot name a blank node, so it is found by its label.
            label = term_text(Term(nodes[keys[0]].label, XSD_STRING))
            self._clauses.append(f"{variable} {variable}Is {variable}Name .")
            self._clauses.append(f"FILTER(isBlank({variable}) && STR({variable}Name) = {label})")
        else:
            self._clauses.append(f"VALUES {variable} {{ {' '.join(terms)} }}")
        return variable

    def describe(self, node: str, details: Details, variable: str) -> None:
        assert details.description and details.description_relation is not None
        self._walk(node, (Step(details.description_relation, True),), variable)
        self._clauses.append(f"FILTER(sameTerm({variable}, {term_text(details.description)}))")

    def measured(self, term: str, scale: Scale) -> str:
        size = self._fresh("size")
        is_known = f"{size} != 0" if scale in (Scale.YEAR, Scale.DAY) else f"BOUND({size})"
        self._clauses.append(f"BIND({measure_in_sparql(term, scale)} AS {size}) FILTER({is_known})")
        return size

    def _apply(self, operation: Operation, at: int) -> None:
        if operation.verb is Verb.BACK:
            self.member = self.owner
        elif operation.verb is Verb.THROUGH:
            self._condition(self._mediator, operation)
        elif operation.verb is Verb.WITH:
            self._condition(self.member, operation)
        elif operation.verb is Verb.WITHOUT:
            self._exclude(operation)
        elif operation.verb in COMPARISONS:
            self._compare(operation, at)
        else:
            self._keep_best(operation, at)

    def _condition(self, start: str, operation: Operation) -> None:
        if not operation.path:
            self.named(operation.nodes, start)
        else:
            end = self.named(operation.nodes) if operation.nodes else self._fresh("any")
            self._walk(start, operation.path, end, operation.both_ways)

    def _exclude(self, operation: Operation) -> None:
        inner = _Pattern(self._source)
        inner._condition(self.member, operation)
        self._clauses = [f"{{ {' '.join(self._clauses)} MINUS {inner} }}"]

    def _compare(self, operation: Operation, at: int) -> None:
        size, bound = self._score(operation, at), operation.bound
        if operation.nodes and operation.by_count:
            other, bound, end = _Pattern(self._source), self._fresh("count"), self._fresh("end")
            other._walk(other.named(operation.nodes), operation.path, end, operation.both_ways)
            self._clauses.insert(0, f"{{ SELECT (COUNT(DISTINCT {end}) AS {bound}) WHERE {other} }}")
        elif operation.nodes:
            bound = self._size(self.named(operation.nodes), operation, at)
        elif not operation.by_count:
            bound = measure_in_sparql(term_text(Term(bound, XSD_STRING)), self._scale(at))
        self._clauses.append(f"FILTER({size} {COMPARISONS[operation.verb]} {bound})")

    def _keep_best(self, operation: Operation, at: int) -> None:
        rivals, best = _Pattern(self._source).build(at), self._fresh("best")
        is_highest = operation.verb is Verb.HIGHEST
        theirs, own = rivals._score(operation, at), self._score(operation, at)
        extreme = f"{{ SELECT ({'MAX' if is_highest else 'MIN'}({theirs}) AS {best}) WHERE {rivals} }}"
        has_some = f" && {own} > 0" if operation.by_count and is_highest else ""
        self._clauses = [extreme, str(self), f"FILTER({own} = {best}{has_some})"]

    def _score(self, operation: Operation, at: int) -> str:
        if not operation.by_count:
            return self._size(self.member, operation, at)
        members, ends = _Pattern(self._source).build(at), _Pattern(self._source)
        end, number = self._fresh("end"), self._fresh("count")
        ends._walk(members.member, operation.path, end, operation.both_ways)
        where = f"{{ {members} OPTIONAL {ends} }}" if members._clauses else str(ends)
        select = f"({members.member} AS {self.member}) (COUNT(DISTINCT {end}) AS {number})"
        self._clauses = [f"{{ SELECT {select} WHERE {where} GROUP BY {members.member} }}", str(self)]
        return number

    def _size(self, owner: str, operation: Operation, at: int) -> str:
        value = self._fresh("value")
        self._walk(owner, operation.path, value)
        return self.measured(value, self._scale(at))

    def _scale(self, at: int) -> Scale:
        earlier = self._source.query.operations[:at]
        return self._source.scales[sum(each.verb in MEASURING and not each.by_count for each in earlier)]

    def _walk(self, start: str, path: Path, end: str, both_ways: bool = False) -> None:
        schema, route = self._source.schema, [start, end]
        if len(path) > 1:
            self._mediator = self._fresh("via")
            route.insert(1, self._mediator)
            if path[0] == path[1].reversed():
                self._clauses.append(f"FILTER(!sameTerm({start}, {end}))")
        for step, here, there in zip(path, route, route[1:], strict=False):
            subject, object = (here, there) if step.forward else (there, here)
            relation = _relation_text(schema.profiles[step.relation].relation.id)
            self._clauses.append(f"{subject} {relation}{f'|^{relation}' if both_ways else ''} {object} .")
        if schema.reaches_mediators(path[-1]) and end.startswith("?"):
            self._clauses.append(_NO_BLANK_MEDIATOR.format(end))

    def _fresh(self, name: str) -> str:
        return f"?{name}{next(self._source.numbers)}"


def _last_level(operations: Sequence[Operation]) -> int:
    """Which of the sets that the query moves through holds its answers."""
    level = before = moves = 0
    for operation in operations:
        if operation.verb is Verb.GO:
            moves += 1
            level, before = moves, level
        elif operation.verb is Verb.BACK:
            level = before
    return level
