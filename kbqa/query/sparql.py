"""Renders a query as SPARQL over the exported graph."""

from collections.abc import Mapping

from kbqa.ids import is_blank
from kbqa.ntriples import XSD_STRING, iri_text, term_text
from kbqa.query.execution import Found
from kbqa.query.query import Query
from kbqa.query.schema import Schema
from kbqa.store.protocol import Details, Node, Step, Term


def render(query: Query, nodes: Mapping[int, Node], schema: Schema, found: list[Found]) -> str:
    """`nodes` holds at least the query's anchors. `found` is needed for an overview only."""
    clauses: list[str] = []

    def anchor(keys: tuple[int, ...], variable: str) -> str:
        terms = sorted(term_text(nodes[key].term) for key in keys)
        if is_blank(terms[0]):
            # A query cannot name a blank node, so it is found by its label.
            label = term_text(Term(nodes[keys[0]].label, XSD_STRING))
            clauses.append(f"{variable} {variable}Is {variable}Name .")
            clauses.append(f"FILTER(isBlank({variable}) && STR({variable}Name) = {label})")
        elif len(terms) == 1 and variable != "?answer":
            return terms[0]
        else:
            clauses.append(f"VALUES {variable} {{ {' '.join(terms)} }}")
        return variable

    def walk(start: str, step: Step, end: str, both_ways: bool = False) -> None:
        subject, object = (start, end) if step.forward else (end, start)
        relation = iri_text(schema.profiles[step.relation].relation.id)
        clauses.append(f"{subject} {relation}{f'|^{relation}' if both_ways else ''} {object} .")

    def describe(node: str, details: Details, variable: str) -> None:
        assert details.description and details.description_relation is not None
        walk(node, Step(details.description_relation, True), variable)
        clauses.append(f"FILTER(sameTerm({variable}, {term_text(details.description)}))")

    if not query.path and len(found) == 1 and found[0].details:
        describe(anchor(query.anchors, "?subject"), found[0].details, "?answer")
    elif not query.path:
        anchor(query.anchors, "?answer")
    else:
        inner = [f"?via{number}" for number in range(1, len(query.path))]
        route = [anchor(query.anchors, "?subject"), *inner, "?answer"]
        for at, step in enumerate(query.path):
            walk(route[at], step, route[at + 1], query.both_ways)
            if at and query.path[at - 1] == step.reversed():
                clauses.append(f"FILTER(!sameTerm({route[at + 1]}, {route[at - 1]}))")
        if schema.reaches_mediators(query.path[-1]):
            clauses.append(f"FILTER({_NO_BLANK_MEDIATOR})")
        for number, condition in enumerate(query.conditions, start=1):
            walk(anchor(condition.anchors, f"?condition{number}"), condition.step, "?answer")
        if query.described:
            describe("?answer", query.described, "?description")
    return f"SELECT DISTINCT ?answer WHERE {{ {' '.join(clauses)} }}"


_NO_BLANK_MEDIATOR = "!isBlank(?answer) || EXISTS { ?answer <http://www.w3.org/2000/01/rdf-schema#label> [] }"
