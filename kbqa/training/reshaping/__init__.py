"""Writes a graph's facts in another shape and rewrites its gold trees, since users' graphs come in many."""

from collections.abc import Iterator
from random import Random
from typing import Literal, get_args

from kbqa.knowledge_base import KnowledgeBase
from kbqa.query.execution import Executor
from kbqa.training.parser_data import Annotated
from kbqa.training.reshaping import flattening, links, merging, namesakes, rdf, thinning
from kbqa.training.reshaping.graph import Graph
from kbqa.training.reshaping.storing import as_batch, read_graph, stored_annotations

GraphShape = Literal["rdf", "untyped", "reversed", "flattened", "mediated", "thinned", "namesakes"]
SHAPES: tuple[GraphShape, ...] = get_args(GraphShape)
MAX_TRIPLES = 20_000


def reshaped(
    source: Annotated, scratch: KnowledgeBase, shape: GraphShape, random: Random
) -> Iterator[Annotated]:
    """Replaces the graph of `scratch`, and yields it with the annotations that it can still answer.

    It yields nothing for a big graph, for one of Wikibase statements, or for one that cannot take the shape.
    """
    executor = source.executor
    if executor.graph.info().triples > MAX_TRIPLES or executor.index.ontology.of_wikidata:
        return
    graph = read_graph(executor, source.annotations)
    if _reshape(graph, shape, random) and graph.annotations:
        scratch.store.write([as_batch(graph)], "replace")
        with scratch.store.snapshot() as snapshot:
            executor = Executor(snapshot)
            yield Annotated(executor, stored_annotations(graph, executor))


def _reshape(graph: Graph, shape: GraphShape, random: Random) -> bool:
    """In place. False if the graph has no link that the shape could change."""
    if shape == "flattened":
        return flattening.flatten(graph, random)
    if shape == "thinned":
        thinning.thin(graph, random)
        return bool(graph.labels) and any(graph.facts.values())
    rdf.drop_unused_keys(graph)
    if shape == "reversed" and not links.reverse_some(graph, random):
        return False
    merging.merge_equal_labels(graph)
    if shape == "mediated" and not links.mediate_some(graph, random):
        return False
    if shape == "untyped":
        rdf.drop_types(graph)
    rdf.restyle_labels(graph, random)
    rdf.make_ids_opaque(graph)
    if shape == "namesakes":
        namesakes.add_namesakes(graph, random)
    return True
