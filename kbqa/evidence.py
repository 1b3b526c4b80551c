"""A reply's supporting triples, as graphs that other libraries work on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import networkx
import rdflib

from kbqa.ids import is_blank
from kbqa.ntriples import XSD_STRING, iri_text

if TYPE_CHECKING:
    from kbqa.reply import Item, Reply, Triple


def to_rdflib(reply: Reply) -> rdflib.Graph:
    """The triples as `kbqa export` writes them, so the result is a part of the exported graph."""
    graph = rdflib.Graph()
    for triple in _triples(reply):
        graph.add((_term(triple.subject), _term(triple.relation), _term(triple.object)))
    return graph


def to_networkx(reply: Reply) -> networkx.MultiDiGraph:
    """An edge for each triple, keyed by its relation's id. Nodes and edges have a `label`.

    An entity's node is its id. A value's is an `rdflib.Literal`, so the year 1984 is not the film `1984`.
    """
    graph = networkx.MultiDiGraph()
    for triple in _triples(reply):
        start, end = _node(triple.subject), _node(triple.object)
        graph.add_node(start, label=triple.subject.label)
        graph.add_node(end, label=triple.object.label)
        graph.add_edge(start, end, key=triple.relation.id, label=triple.relation.label)
    return graph


def _triples(reply: Reply) -> Iterator[Triple]:
    return (triple for answer in reply.answers for triple in answer.triples)


def _node(item: Item) -> str:
    return _literal(item) if item.id is None else item.id


def _term(item: Item) -> rdflib.URIRef | rdflib.BNode | rdflib.Literal:
    if item.id is None:
        return _literal(item)
    if is_blank(item.id):
        return rdflib.BNode(item.id.removeprefix("_:"))
    return rdflib.URIRef(iri_text(item.id)[1:-1])


def _literal(item: Item) -> rdflib.Literal:
    if item.language or item.datatype in (None, XSD_STRING):
        return rdflib.Literal(item.label, lang=item.language)
    datatype = iri_text(item.datatype)[1:-1]
    # Left to itself, rdflib would respell "007" as "7", which is another term.
    return rdflib.Literal(item.label, datatype=datatype, normalize=False)
