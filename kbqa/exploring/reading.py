"""Reads a whole graph into memory, for the index and the embedding."""

import numpy as np

from kbqa.embedding.word_vectors import Integers
from kbqa.errors import InputError
from kbqa.store.protocol import NodeKind, Snapshot, Step

MAX_ENTITIES = 500_000
MAX_TRIPLES = 5_000_000
NAMED = (NodeKind.ENTITY, NodeKind.ROW)


def all_facts(graph: Snapshot) -> Integers:
    """A row of keys (subject, relation, object) for each fact, sorted."""
    info = graph.info()
    if info.entities > MAX_ENTITIES or info.triples > MAX_TRIPLES:
        raise InputError(
            f"This graph has {info.entities:,} entities and {info.triples:,} triples. The limits for an "
            f"index or an embedding are {MAX_ENTITIES:,} and {MAX_TRIPLES:,}. Load a part of it."
        )
    parts = [np.empty((0, 3), np.int64)]
    for key, relation in graph.relations().items():
        pairs = np.array(graph.pairs(Step(key, True), None, relation.facts), np.int64).reshape(-1, 2)
        parts.append(np.insert(pairs, 1, key, axis=1))
    facts = np.concatenate(parts)
    return facts[np.lexsort(facts.T)]
