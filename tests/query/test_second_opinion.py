"""On generated graphs and trees, Oxigraph gets the executor's rows from the SPARQL and the export."""

import os
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random

import pyarrow
import pytest
import rdflib

from kbqa import KnowledgeBase
from kbqa.errors import Unanswerable
from kbqa.evaluation.second_opinion import Oxigraph, difference, rows_of
from kbqa.query import conditions, deadline, evidence, joins, narrowing, sparql, traversal, values
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page
from kbqa.query.tree import Order, descendants, rebuilt
from kbqa.store.protocol import UNLIMITED, Step
from kbqa.store.staging import BATCH_SCHEMA

from .random_trees import BASE, TRANSLATED, Trees, triples

SEEDS = range(int(os.environ.get("SEEDS", "4")))
EVERYTHING = Page(triples_limit=UNLIMITED)
LONGEST = 15_000
"""Oxigraph may take minutes over rankings within rankings, each of which repeats its source."""
SMALL_LIMITS = (
    (joins, {"_FEW": 0, "_SORTED_AT_ONCE": 4}),
    (deadline, {"_ROWS_A_BATCH": 5}),
    (values, {"_WHOLE_COLUMN": 0}),
    (conditions, {"_FEW_ITEMS": 1}),
    (narrowing, {"_FEW_FACTS": 0, "_NARROWER": 0}),
)


@contextmanager
def generated(location, seed):
    random = Random(seed)
    columns = list(map(list, zip(*triples(random), strict=True)))
    with KnowledgeBase(location) as kb:
        kb.store.write([pyarrow.RecordBatch.from_arrays(columns, schema=BATCH_SCHEMA)])
        with kb.store.snapshot() as graph:
            yield kb, Executor(graph), Trees(graph, random)


def results(executor, trees, count):
    for _ in range(count):
        query = trees.query()
        try:
            yield query, executor.run(query, EVERYTHING)
        except Unanswerable:
            continue


@pytest.mark.parametrize("seed", SEEDS)
def test_oxigraph_gives_the_same_rows(tmp_path, seed):
    with generated(tmp_path, seed) as (kb, executor, trees):
        oxigraph, answered = Oxigraph(kb), 0
        for query, result in results(executor, trees, 150):
            if len(text := sparql.render(result, executor)) > LONGEST:
                continue
            assert oxigraph.difference(text, result) is None, f"{query}\n{text}"
            answered += bool(result.rows)
    assert answered > 50


def in_language(trees):
    random, relation = trees.random, trees.random.choice([*TRANSLATED, "likes"]).removeprefix(BASE)
    own = t.Follow(t.This(), (trees.steps[relation],), language=random.choice(["de", "DE-at", "en", "fr"]))
    other = random.choice([t.Literal("zoo"), trees.value(trees.named(), "saying")])
    return trees.pick(
        lambda: t.Follow(trees.set(1), own.path, language=own.language),
        lambda: t.Select(trees.set(0), (t.This(), own, t.Aggregate(t.Function.COUNT, own))),
        lambda: t.Where(trees.set(0), t.Not(t.Exists(own))),
        lambda: t.Where(trees.set(0), t.Compare(t.Comparison(random.choice(["=", "!="])), own, other)),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_oxigraph_gives_the_same_texts_in_one_language(tmp_path, seed):
    with generated(tmp_path, seed) as (kb, executor, trees):
        oxigraph, answered = Oxigraph(kb), 0
        trees.query = lambda: in_language(trees)
        for query, result in results(executor, trees, 60):
            text = sparql.render(result, executor)
            assert oxigraph.difference(text, result) is None, f"{query}\n{text}"
            answered += bool(result.rows)
    assert answered > 20


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_evidence_is_stored_and_can_be_paged_to_its_end(tmp_path, seed):
    with generated(tmp_path, seed) as (_, executor, trees):
        graph = executor.graph
        stored = {
            (a, key, b) for key in graph.relations() for a, b in graph.pairs(Step(key, True), None, 999)
        }
        for query, result in results(executor, trees, 100):
            for place, (_, (edges, total)) in enumerate(result.rows[:2]):
                assert len(set(edges)) == total and stored.issuperset(edges)
                pages = (executor.run(query, Page(1, place, 7, at)).rows[0] for at in range(0, total, 7))
                assert [edge for row in pages for edge in row.evidence.edges] == edges, query


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_the_ways_for_large_sets_give_the_same(tmp_path, monkeypatch, seed):
    with generated(tmp_path, seed) as (_, executor, trees):
        small = list(results(executor, trees, 150))
        monkeypatch.setattr(evidence, "_FEW", 0)
        for query, result in small:
            assert executor.run(query, EVERYTHING).rows == result.rows, query
        for module, limits in (*SMALL_LIMITS, (traversal, {"FEW_STARTS": seed, "_FEW_FACTS": 1})):
            for name, limit in limits.items():
                monkeypatch.setattr(module, name, limit)
        for query, result in small:
            rows = executor.run(query, EVERYTHING).rows
            assert Counter(row.cells for row in rows) == Counter(row.cells for row in result.rows), query


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_tree_with_misplaced_parts_is_answered_or_declined(tmp_path, seed):
    with generated(tmp_path, seed) as (kb, executor, trees):
        random, oxigraph, answered = trees.random, Oxigraph(kb), 0
        parts = [
            part for _ in range(60) for part in descendants(trees.query()) if not isinstance(part, Order)
        ]

        def mixed(tree):
            is_replaced = random.random() < 0.12 and not isinstance(tree, Order)
            return random.choice(parts) if is_replaced else rebuilt(tree, mixed)

        for query in (mixed(trees.query()) for _ in range(300)):
            with suppress(Unanswerable):
                text = sparql.render(result := executor.run(query), executor)
                if text and len(text) < LONGEST // 4:
                    assert oxigraph.difference(text, result) is None, f"{query}\n{text}"
                    answered += 1
    assert answered > 30


def test_rdflib_gives_the_same_rows(tmp_path, monkeypatch):
    """It is slow, so it gets the shorter queries."""
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    with generated(tmp_path, 1) as (kb, executor, trees):
        graph, compared = rdflib.Graph().parse(data="".join(kb.export()), format="nt"), 0
        for query, result in results(executor, trees, 150):
            if len(text := sparql.render(result, executor)) < 600:
                answer = graph.query(text)
                assert difference(rows_of(answer.serialize(format="json")), result) is None, (
                    f"{query}\n{text}"
                )
                compared += 1
    assert compared > 20


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_both_stores_give_the_same_rows(tmp_path, new_cluster_location, seed):
    found = []
    for location in (tmp_path, new_cluster_location()):
        with generated(location, seed) as (_, executor, trees):
            found.append([result.rows for _, result in results(executor, trees, 150)])
    assert found[0] == found[1]
