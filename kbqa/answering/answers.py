"""Turns a query's result into the parts of a reply."""

from collections import Counter
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from kbqa import phrasing
from kbqa.answering.clauses import Scope
from kbqa.answering.sentences import claim, sentence
from kbqa.answering.terms import shortened
from kbqa.answering.verbaliser import Verbaliser
from kbqa.errors import Unanswerable
from kbqa.limits import checkpoint
from kbqa.ntriples import iri_text, term_text
from kbqa.query import sparql
from kbqa.query import tree as t
from kbqa.query.cells import Cell
from kbqa.query.execution import Executor, Result, Row
from kbqa.query.schema import Schema
from kbqa.query.sparql.patterns import block
from kbqa.query.sparql.terms import Terms
from kbqa.query.values import is_unknown_value
from kbqa.reply import Answer, fields_of
from kbqa.store.protocol import Details, Node, NodeKind
from kbqa.tree_json.writing import to_json

_ANSWERS = TypeAdapter(list[Answer])
"""One call builds many, in half the time of their constructors."""
_AT_ONCE = 100
_NO_VALUE = {"id": None, "label": ""}
_UNKNOWN = "unknown"

_Fields = dict[str, Any]


class Told(NamedTuple):
    columns: list[str]
    answers: list[Answer]
    total: int
    text: str
    sparql: str | None
    tree: _Fields | None = None


class Answers:
    def __init__(self, executor: Executor, schema: Schema) -> None:
        self._executor, self._schema, self.words = executor, schema, Verbaliser(executor, schema)

    def of(self, query: t.Query, result: Result) -> Told:
        rows = self._rows(result.rows)
        is_unknown = result.total == len(rows) > 0 and rows[0]["label"] == _UNKNOWN
        if is_unknown and all(map(_is_unknown, result.rows)) and not isinstance(query, t.Condition):
            raise Unanswerable(f"The graph says that {self.words.phrase(query, False)} is unknown.")
        answers = _built(rows)
        text = sentence(query, answers, result, self.words) if result.total else ""
        forms = sparql.render(result, self._executor), to_json(query, self._executor)
        return Told(self.columns(query), answers, result.total, text, *forms)

    def of_overview(self, query: t.Query, result: Result) -> Told:
        """A thing that has a description answers with that."""
        things = query.source if isinstance(query, t.Follow) else query
        assert isinstance(things, t.Things)
        rows, text = self._rows(result.rows), sparql.render(result, self._executor)
        details = self._executor.graph.details(things.keys) if things is query else {}
        for row, found in zip(rows, result.rows, strict=True):
            if (own := details.get(found.first.key)) and own.description:
                triple = self._description(row, own)
                triples = {"triples": [triple, *row["triples"]], "triples_total": row["triples_total"] + 1}
                row.update(triple["object"], cells=[triple["object"]], **triples)
                if len(rows) == 1:
                    text = self._description_in_sparql(things, triple, own, result)
        answers, name = _built(rows), self.words.phrase(things)
        labels = shortened([each.label for each in answers], result.total)
        told = f"{name}: {phrasing.listed(labels)}"
        if labels == [name]:
            told = f"The graph has {answers[0].triples_total} main facts on {name}"
        elif {each.label for each in answers} == {name}:
            told = f"The graph has {result.total:,} rows called {name}"
        return Told(["overview"], answers, result.total, phrasing.full_stop(told), text)

    def sought(self, query: t.Query) -> str:
        if isinstance(query, t.Condition):
            return f"whether {claim(query, self.words)}"
        return self.words.phrase(query, False)

    def columns(self, query: t.Query) -> list[str]:
        if isinstance(query, t.Condition):
            return ["answer"]
        if not isinstance(query, t.Select):
            return [self.words.heading(query)]
        scope, counts = Scope(query.source, query.group_by or ()), Counter[str]()
        headings = []
        for column in query.columns:
            counts[heading := self.words.attribute(column, scope)] += 1
            headings.append(heading if counts[heading] == 1 else f"{heading} {counts[heading]}")
        return headings

    def relation(self, key: int) -> _Fields:
        relation = self._schema.relations.get(key) or self._executor.graph.relations([key])[key]
        return {"id": relation.id, "label": relation.label}

    def _rows(self, rows: list[Row]) -> list[_Fields]:
        nodes = self._executor.nodes(
            {key for row in rows for edge in row.evidence.edges for key in edge[::2]}
        )
        items = {key: _fields(node) for key, node in nodes.items()}
        answers = []
        for cells, (edges, total) in rows:
            checkpoint()
            shown = list(map(_cell, cells))
            triples = [
                {"subject": items[subject], "relation": self.relation(key), "object": items[object]}
                for subject, key, object in edges
            ]
            answers.append(
                {**(shown[0] or _NO_VALUE), "cells": shown, "triples": triples, "triples_total": total}
            )
        return answers

    def _description(self, row: _Fields, details: Details | None) -> _Fields:
        assert details and details.description and details.description_relation is not None
        description = {"id": None, "label": details.description.text}
        return {
            "subject": row["cells"][0],
            "relation": self.relation(details.description_relation),
            "object": description,
        }

    def _description_in_sparql(
        self, things: t.Things, triple: _Fields, details: Details, result: Result
    ) -> str:
        assert details.description
        clauses, thing, _ = Terms(result.trace, self._executor).things(things.keys)
        stated = f"{thing} {iri_text(triple['relation']['id'])} ?answer ."
        wanted = f"FILTER(sameTerm(?answer, {term_text(details.description)}))"
        return sparql.portable(f"SELECT DISTINCT ?answer WHERE {block([*clauses, stated, wanted])}")


def _built(rows: list[_Fields]) -> list[Answer]:
    """In parts, since no other thread runs during a call."""
    answers: list[Answer] = []
    for start in range(0, len(rows), _AT_ONCE):
        checkpoint()
        answers += _ANSWERS.validate_python(rows[start : start + _AT_ONCE])
    return answers


def _is_unknown(row: Row) -> bool:
    return all(cell and is_unknown_value(cell.node) for cell in row.cells)


def _cell(cell: Cell | None) -> _Fields | None:
    if cell is None:
        return None
    if cell.node.kind is NodeKind.MEDIATOR:
        raise Unanswerable(
            "These have no names to show. Ask for something that they link, or for their number."
        )
    return {**_fields(cell.node), "unit": cell.unit} if cell.unit else _fields(cell.node)


def _fields(node: Node) -> _Fields:
    return {**fields_of(node), "label": _UNKNOWN} if is_unknown_value(node) else fields_of(node)
