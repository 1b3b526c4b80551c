"""Similar entities and analogies, from vectors that are trained on the graph's facts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kbqa.changes import start_log
from kbqa.embedding.graph_vectors import Recipe, train
from kbqa.embedding.neighbours import unit
from kbqa.errors import InputError
from kbqa.exploring.naming import resolve
from kbqa.exploring.reading import NAMED, all_facts
from kbqa.exploring.results import (
    DEFAULT_RESULTS,
    Analogy,
    Built,
    Counterpart,
    Similar,
    check_limit,
    cite,
    matches,
    step_edge,
)
from kbqa.exploring.stored import Stored
from kbqa.exploring.vectors import Embedding
from kbqa.store.protocol import Edge, Snapshot, Step

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

MAX_EPOCHS = 1000
_MAX_COUNTERPARTS = 10_000
EMBEDDING = Stored("embedding", "embed", Embedding.of, Embedding.after)


def embed(kb: KnowledgeBase, epochs: int = Recipe.epochs, seed: int = Recipe.seed) -> Built:
    """Train the vectors that `similar` and `analogy` use, and keep them with the graph."""
    if not 1 <= epochs <= MAX_EPOCHS or seed < 0:
        raise InputError(f"Give 1 to {MAX_EPOCHS:,} epochs, and a seed of 0 or more.")
    start_log(kb.store)
    with kb.store.snapshot() as graph:
        edition, facts = graph.edition, all_facts(graph)
        keys, ends = np.unique(facts[:, ::2], return_inverse=True)
        nodes = graph.nodes(keys.tolist())
    if not len(facts):
        raise InputError("The graph has no facts to learn from. Load some first.")
    is_entity = np.array([nodes[key].kind in NAMED for key in keys.tolist()])
    relations, relation_rows = np.unique(facts[:, 1], return_inverse=True)
    numbered = np.insert(ends, 1, relation_rows, axis=1)
    vectors = train(numbered, len(keys), len(relations), Recipe(epochs=epochs, seed=seed))
    arrays = {name: table.astype(np.float16) for name, table in vectors._asdict().items()}
    arrays |= {"keys": keys, "relations": relations, "is_entity": is_entity}
    return Built(entities=int(is_entity.sum()), bytes=EMBEDDING.save(kb.store, edition, arrays))


def similar(kb: KnowledgeBase, entity: str, limit: int = DEFAULT_RESULTS) -> Similar:
    """The entities whose facts are most like this one's. `entity` is a name or an id."""
    check_limit(limit)
    meant = resolve(kb, entity)
    with kb.store.snapshot() as graph:
        embedding = EMBEDDING.get(kb.store, graph)
        scores = embedding.likeness(embedding.direction(graph, meant))
        best = embedding.best(scores, limit, without=meant.keys(graph))
        return Similar(entity=meant.entity, matches=matches(graph, best))


def analogy(kb: KnowledgeBase, a: str, b: str, c: str, limit: int = DEFAULT_RESULTS) -> Analogy:
    """`a` is to `b` as what is to `c`? Only stored facts give answers; the vectors order them, or guess."""
    check_limit(limit)
    meant = [resolve(kb, name) for name in (a, b, c)]
    result = Analogy(a=meant[0].entity, b=meant[1].entity, c=meant[2].entity, answers=[], guesses=[])
    with kb.store.snapshot() as graph:
        embedding = EMBEDDING.get(kb.store, graph)
        to_a, to_b, to_c = (embedding.direction(graph, each) for each in meant)
        of_a, of_b, of_c = (each.keys(graph) for each in meant)
        scores = embedding.likeness(unit(to_a - to_b + to_c))
        examples = _examples(graph, of_a, of_b)
        for step, example in examples.items():
            pairs = graph.pairs(step, of_c, _MAX_COUNTERPARTS)
            facts = {end: [example, step_edge(start, step, end)] for start, end in pairs}
            if best := embedding.best(scores, limit, without=(), among=facts):
                result.answers = _counterparts(graph, best, facts)
                return result
        if examples:
            scores = embedding.fit(of_c, next(iter(examples)))
        result.guesses = matches(graph, embedding.best(scores, limit, without=[*of_a, *of_b, *of_c]))
    return result


def _examples(graph: Snapshot, of_a: list[int], of_b: list[int]) -> dict[Step, Edge]:
    """The facts that best single out `a`, by their steps from `b`: a land has many cities, one capital."""
    edges = {Step(edge.relation, edge.subject in of_b): edge for edge in graph.edges_between(of_a, of_b)}
    counts, relations = graph.steps(of_b).values(), graph.relations({step.relation for step in edges})
    rivals = {step: sum(each.get(step, 0) for each in counts) for step in edges}
    ordered = sorted(edges, key=lambda step: (not step.forward, relations[step.relation].id))
    return {step: edges[step] for step in ordered if rivals[step] == min(rivals.values())}


def _counterparts(
    graph: Snapshot, scores: dict[int, float], facts: dict[int, list[Edge]]
) -> list[Counterpart]:
    cited = cite(graph, [edge for key in scores for edge in facts[key]])
    return [
        Counterpart(**dict(match), triples=[cited[edge] for edge in facts[key]])
        for key, match in zip(scores, matches(graph, scores), strict=True)
    ]
