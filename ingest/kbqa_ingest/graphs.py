"""Graphs that are already in memory: rdflib's and networkx's."""

import hashlib
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any

import networkx
import pyarrow as pa
import rdflib

from kbqa.errors import InputError
from kbqa.ntriples import XSD, XSD_STRING
from kbqa_ingest.batches import LANG_STRING, Statement, batch_from, chunks
from kbqa_ingest.canonical import canonical_batch

_RELATION_KEYS = ("relation", "predicate", "label", "type")
_UNNAMED_RELATION = "connected to"
_DATATYPES = (
    (bool, "boolean"),
    (Integral, "integer"),
    (Decimal, "decimal"),
    (Real, "double"),
    (datetime, "dateTime"),
    (date, "date"),
)


def graph_batches(graph: object) -> Iterator[pa.RecordBatch]:
    @cache
    def digest() -> str:
        """The same in whatever order the graph lists its triples."""
        hashes = (hashlib.sha256(repr(statement).encode()).digest() for statement in _statements(graph))
        return f"{sum(map(int.from_bytes, hashes)) % 2**256:064x}"

    for statements in chunks(_statements(graph)):
        yield canonical_batch(batch_from(statements), digest)


def _statements(graph: object) -> Iterator[Statement]:
    if isinstance(graph, rdflib.Graph):
        # A Dataset lists its named graphs only as quads.
        statements = graph.quads() if isinstance(graph, rdflib.ConjunctiveGraph) else graph
        return ((_id(subject), _id(relation), *_term(object)) for subject, relation, object, *_ in statements)
    if isinstance(graph, networkx.Graph):
        return _networkx_statements(graph)
    raise InputError(
        f"A {type(graph).__name__} cannot be loaded. Pass paths, rdflib graphs or networkx graphs, each as "
        "an argument of its own."
    )


def _id(node: object) -> str:
    if not str(node):
        raise InputError("The graph has a node or relation with an empty name. Name it, or take it out.")
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)


def _term(node: object) -> tuple[str, str | None, str | None]:
    if not isinstance(node, rdflib.Literal):
        return _id(node), None, None
    if node.language:
        return str(node), LANG_STRING, node.language.lower()
    return str(node), str(node.datatype or XSD_STRING), None


def _networkx_statements(graph: Any) -> Iterator[Statement]:
    """An edge is a fact, in both directions if it has none. A node's attributes are facts with values."""
    for node, attributes in graph.nodes(data=True):
        for attribute, values in attributes.items():
            for value in values if isinstance(values, list | tuple | set) else [values]:
                if value is not None:
                    yield _id(node), _id(attribute), *_value(value), None
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    for start, end, *key, attributes in edges:
        names = [*(attributes.get(each) for each in _RELATION_KEYS), *key]
        relation = next((str(name) for name in names if isinstance(name, str) and name), _UNNAMED_RELATION)
        yield _id(start), relation, *_term(end)
        if not graph.is_directed():
            yield _id(end), relation, *_term(start)


def _value(value: object) -> tuple[str, str]:
    name = next((name for kind, name in _DATATYPES if isinstance(value, kind)), "string")
    if isinstance(value, date):
        return value.isoformat(), XSD + name
    return str(value).lower() if isinstance(value, bool) else str(value), XSD + name
