"""Reads a whole graph into memory, or the facts of a few nodes, for the index and the embedding."""

from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from kbqa.embedding.word_vectors import Integers
from kbqa.errors import InputError
from kbqa.store.protocol import NodeKind, Snapshot, Step

MAX_ENTITIES = 500_000
MAX_TRIPLES = 5_000_000
_MAX_WALKS = 100_000
NAMED = (NodeKind.ENTITY, NodeKind.ROW)


def check_size(graph: Snapshot) -> None:
    info = graph.info()
    if info.entities > MAX_ENTITIES or info.triples > MAX_TRIPLES:
        raise InputError(
            f"This graph has {info.entities:,} entities and {info.triples:,} triples. The limits for an "
            f"index or an embedding are {MAX_ENTITIES:,} and {MAX_TRIPLES:,}. Load a part of it."
        )


def all_facts(graph: Snapshot) -> Integers:
    """A row of keys (subject, relation, object) for each fact, sorted."""
    check_size(graph)
    parts = [np.empty((0, 3), np.int64)]
    for key, relation in graph.relations().items():
        pairs = np.array(graph.pairs(Step(key, True), None, relation.facts), np.int64).reshape(-1, 2)
        parts.append(np.insert(pairs, 1, key, axis=1))
    facts = np.concatenate(parts)
    return facts[np.lexsort(facts.T)]


def walks_from(
    graph: Snapshot, starts: Collection[int], is_wanted: Callable[[Step, int], bool] = lambda *_: True
) -> list[tuple[int, Step, int]] | None:
    """Their facts as (start, step, end), or None if too many. `is_wanted` gets a step and its count."""
    by_step, count = defaultdict(list), 0
    for start, steps in graph.steps(starts).items():
        for step in (step for step, facts in steps.items() if is_wanted(step, facts)):
            by_step[step].append(start)
            count += steps[step]
    if count > _MAX_WALKS:
        return None
    return [
        (start, step, end) for step, own in by_step.items() for start, end in graph.pairs(step, own, count)
    ]
