"""Graphs that are already in memory: rdflib's and networkx's."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import networkx
import pyarrow as pa
import rdflib

from kbqa.errors import InputError
from kbqa.ntriples import XSD_STRING
from kbqa_ingest.batches import LANG_STRING, Statement
from kbqa_ingest.property_graphs import model
from kbqa_ingest.property_graphs.networks import attributes_of, edge_of
from kbqa_ingest.reading import Reading


def graph_batches(graph: object, reading: Reading) -> Iterator[pa.RecordBatch]:
    if isinstance(graph, rdflib.Graph):

        def scope() -> str:
            reading.version = reading.version or _digest(_rdflib_statements(graph))
            return reading.version

        return model.statement_batches(_rdflib_statements(graph), scope)
    if isinstance(graph, networkx.Graph):
        digest = cache(lambda: _digest(_networkx_statements(graph, lambda: "")))
        return model.statement_batches(_networkx_statements(graph, digest), digest)
    raise InputError(
        f"A {type(graph).__name__} cannot be loaded. Pass paths, database URLs, pandas, Polars or Arrow "
        "tables, or rdflib or networkx graphs, each as an argument of its own."
    )


def _digest(statements: Iterable[Statement]) -> str:
    """The same in whatever order the graph lists its triples."""
    hashes = (hashlib.sha256(repr(statement).encode()).digest() for statement in statements)
    return f"{sum(map(int.from_bytes, hashes)) % 2**256:064x}"


def _rdflib_statements(graph: rdflib.Graph) -> Iterator[Statement]:
    # A Dataset lists its named graphs only as quads.
    statements = graph.quads() if isinstance(graph, rdflib.ConjunctiveGraph) else graph
    return ((_id(subject), _id(relation), *_term(object)) for subject, relation, object, *_ in statements)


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


def _networkx_statements(graph: Any, digest: Callable[[], str]) -> Iterator[Statement]:
    """A node's id is its name, as in a list of triples, unless it only counts the nodes."""
    iris = {}
    for key, data in graph.nodes(data=True):
        attributes = attributes_of(data)
        if model.is_serial(str(key)) and not isinstance(key, rdflib.term.Identifier):
            node = model.Node(str(key), attributes)
            iris[key] = model.node_iri(node, str(graph.name), digest)
            yield from model.node_statements(iris[key], node)
        else:
            yield from ((_id(key), *attribute, None) for attribute in attributes)
    seen: Counter[str] = Counter()
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    for start, end, *key, data in edges:
        text, datatype, language = _term(iris.get(end, end))
        edge = edge_of(iris.get(start) or _id(start), text, data, graph.is_directed(), *key)
        if datatype:
            yield edge.start, edge.relation, text, datatype, language
        else:
            yield from model.edge_statements([edge], seen)
