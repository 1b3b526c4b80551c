"""Reads a stored graph into memory, writes one back, and gives its trees the keys that the store chose."""

from collections.abc import Iterator
from typing import Any

import pyarrow

from kbqa.parsing.missing import MISSING
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Snapshot, Step, Term
from kbqa.store.staging import BATCH_SCHEMA
from kbqa.training.parser_data import Annotation
from kbqa.training.reshaping.graph import (
    XSD_STRING,
    Graph,
    Inexpressible,
    Pairs,
    bottom_up,
    rewritten,
    with_steps,
)
from kbqa.vocabulary import RDFS, Role, role_of

STANDARD = "http://www.w3.org/"
_RELATION = "http://example.org/property/"


def read_graph(executor: Executor, annotations: list[Annotation]) -> Graph:
    stored, ontology = executor.graph, executor.index.ontology
    facts = {key: _pairs(stored, key) for key in executor.index.relations}
    notes = {
        key: stored.note_column(key, None)
        for id, key in stored.relation_keys.items()
        if Role.NAME <= role_of(id) <= Role.CAPTION
    }
    keys = {key for pairs in facts.values() for pair in pairs for key in pair}
    nodes = stored.nodes(keys | {key for own in notes.values() for key, _ in own})
    in_axioms = {nodes[key].term.text for key in keys if nodes[key].term.datatype is None}
    labels = {
        key: each.label
        for key, each in executor.index.relations.items()
        if not (each.id.startswith(STANDARD) or each.id in in_axioms or key in ontology.type_relations)
    }
    classes = sorted(
        {type for key in ontology.type_relations for _, type in facts[key]} | _classes(annotations)
    )
    members = {type: frozenset(executor.keys(t.Instances((type,))).tolist()) for type in classes}
    identifiers = {key for key in labels if key in executor.index.identifiers}
    ids = {key: id for key, id in ontology.ids.items() if key not in labels}
    graph = Graph(nodes, facts, notes, ids, labels, members, identifiers, annotations)
    graph.keep_notes(keys | {key for key, node in nodes.items() if node.term.text in ids.values()})
    return graph


def as_batch(graph: Graph) -> pyarrow.RecordBatch:
    rows = ((subject, relation, *term) for subject, relation, term in _triples(graph))
    columns = [pyarrow.array(column, pyarrow.string()) for column in zip(*rows, strict=True)]
    return pyarrow.RecordBatch.from_arrays(columns, schema=BATCH_SCHEMA)


def stored_annotations(graph: Graph, executor: Executor) -> list[Annotation]:
    """Without those that name a node or a relation which is gone."""
    stored = executor.graph
    keys = {key for relation in executor.index.relations for pair in _pairs(stored, relation) for key in pair}
    by_term = {node.term: key for key, node in stored.nodes(keys).items()}
    nodes = {key: by_term[node.term] for key, node in graph.nodes.items() if node.term in by_term}
    by_id = executor.index.ontology.keys
    relations = {key: by_id[id] for key, id in _relation_ids(graph).items() if id in by_id}

    def with_keys(node: Any) -> Any:
        if isinstance(node, t.Things | t.Instances):
            own = node.keys if isinstance(node, t.Things) else node.classes
            return type(node)(tuple(sorted({_new_key(key, nodes) for key in own})))
        return with_steps(node, lambda step: Step(_new_key(step.relation, relations), step.forward))

    return rewritten(graph.annotations, lambda query: bottom_up(query, with_keys))


def _new_key(key: int, keys: dict[int, int]) -> int:
    if key != MISSING and key not in keys:
        raise Inexpressible
    return keys.get(key, MISSING)


def _pairs(stored: Snapshot, relation: int) -> Pairs:
    subjects, objects = stored.column(relation)
    return list(zip(subjects.tolist(), objects.tolist(), strict=True))


def _classes(annotations: list[Annotation]) -> set[int]:
    """Some have members only through their subclasses."""
    nodes = (node for query in {each.query for each in annotations} if query for node in t.descendants(query))
    return {key for node in nodes if isinstance(node, t.Instances) for key in node.classes} - {MISSING}


def _relation_ids(graph: Graph) -> dict[int, str]:
    return {key: f"{_RELATION}P{place}" for place, key in enumerate(graph.labels, 1)} | graph.ids


def _triples(graph: Graph) -> Iterator[tuple[str, str, Term]]:
    ids, terms = _relation_ids(graph), {key: node.term for key, node in graph.nodes.items()}
    for relation, pairs in graph.facts.items():
        yield from ((terms[subject].text, ids[relation], terms[object]) for subject, object in pairs)
    for relation, notes in graph.notes.items():
        yield from ((terms[subject].text, ids[relation], term) for subject, term in notes)
    for relation, label in graph.labels.items():
        if relation not in graph.ids:
            yield ids[relation], RDFS + "label", Term(label, XSD_STRING)
