"""Behaviour of every store: relations as columns, and nodes as records."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import product

import numpy as np
import pytest

from kbqa.ids import ROW_PREFIX
from kbqa.store import open_store
from kbqa.store.arrays import OVERSIZED
from kbqa.store.pool import RecordPool
from kbqa.store.protocol import NodeKind, Term
from kbqa.values import Precision, ValueType
from kbqa.vocabulary import CAPTION

from .graphs import LABEL, XSD, batches, found, key, node, text
from .test_writing import as_set, assert_like_a_fresh_load

COUNT = 13_000
ROW = ROW_PREFIX + "0a1b"
VALUES = {
    text("12.50"): (125, -1, "", ValueType.NUMBER, 0, True),
    text("$1,200"): (1200, 0, "USD", ValueType.NUMBER, 0, True),
    Term("3", "urn:x:parsec"): (3, 0, "urn:x:parsec", ValueType.NUMBER, 0, True),
    Term("1879-03-14", XSD + "date"): (18790314000000, 0, "", ValueType.DATE, Precision.DAY, True),
    Term("1e30", XSD + "double"): (0, OVERSIZED, "", ValueType.NUMBER, 0, False),
    Term("007", XSD + "token"): (0, 0, "", ValueType.TEXT, 0, False),
}


@pytest.fixture(scope="module")
def graph(graph_of):
    names = [("Bo", LABEL, text("Bo")), ("Bo", LABEL, text("Beau", "fr")), ("Ada", LABEL, text("Ada"))]
    rows = [(ROW, CAPTION, text("Oslo, 12")), (ROW, "near", "Bo")]
    return graph_of([*(("Ada", "has", value) for value in VALUES), ("Bo", "has", "Ada"), *names, *rows])


def test_a_column_is_sorted_and_its_records_are_typed(graph):
    subjects, objects = graph.column(graph.relation_keys["has"])
    assert (pairs := list(zip(subjects, objects, strict=True))) == sorted(set(pairs))
    keys = [*objects.tolist()[::-1], key(graph, "Ada")]
    nodes, seen = graph.nodes(keys), {}
    for each, record in zip(keys, graph.records(keys).tolist(), strict=True):
        mantissa, prominence, unit, exponent, kind, *rest = record
        assert (kind, prominence) == (nodes[each].kind, nodes[each].prominence)
        seen[nodes[each].term] = (mantissa, exponent, graph.units[unit], *rest)
    assert seen == {**VALUES, Term("Ada"): (0, 0, "", ValueType.TEXT, 0, False)}
    assert len(graph.records([])) == len(graph.column(graph.relation_keys[LABEL]).subjects) == 0


def test_a_relation_that_is_no_fact_is_read_as_notes(graph):
    label, ada, bo = graph.relation_keys[LABEL], key(graph, "Ada"), key(graph, "Bo")
    of_bo = [(bo, text("Beau", "fr")), (bo, text("Bo"))]
    assert graph.note_column(label, None) == [(ada, text("Ada")), *of_bo]
    assert graph.note_column(label, [bo, key(graph, ROW), bo]) == of_bo
    assert graph.note_column(label, []) == []


def test_triples_can_be_held_to_some_relations(graph):
    some = {(Term(ROW), CAPTION, text("Oslo, 12")), (Term(ROW), "near", Term("Bo"))}
    assert set(graph.triples([CAPTION, "near", "unknown"])) == some
    assert list(graph.triples([])) == []


def test_a_caption_shows_a_row_and_does_not_find_it(graph):
    assert node(graph, ROW)[2:4] == (NodeKind.ROW, "Oslo, 12")
    assert found(graph, "oslo12") == graph.named_with([["oslo"]], 5)[0] == []


def test_small_blocks_follow_any_sequence_of_writes(new_location, examples, monkeypatch):
    monkeypatch.setattr("kbqa.store.update.columns._FACTS_A_BLOCK", 4)
    monkeypatch.setattr("kbqa.store.sorting._PAGE_ROWS", 8)
    monkeypatch.setattr("kbqa.store.sorting._ROWS_PER_MARK", 1)
    ids = [f"Town_{n}" for n in range(9)]
    pool = list(product(ids, ["near", "has"], [*ids, *VALUES]))
    for draw in map(random.Random, range(examples(4))):
        triples = set()
        with closing(open_store(new_location())) as store:
            for size in (60, 150, 20, 3):
                added = as_set(draw.sample(pool, size))
                removed = as_set(draw.sample(pool, draw.choice([2, 200]))) - added
                store.write(batches(sorted(added, key=repr)), removals=batches(sorted(removed, key=repr)))
                triples = (triples | added) - removed
            assert_like_a_fresh_load(store, triples, new_location())


@pytest.fixture(scope="module")
def large(new_location):
    with closing(open_store(new_location())) as store:
        store.write(batches([("Ada", "has", text(str(n))) for n in range(COUNT)]))
        yield store


def test_threads_share_a_pool_that_is_smaller_than_the_graph(large):
    def read(seed):
        places = np.random.default_rng(seed).integers(COUNT, size=[1, 400, 5000][seed % 3])
        with large.snapshot() as graph:
            objects = graph.column(graph.relation_keys["has"]).objects
            assert not objects.flags.writeable
            return (graph.records(objects[places])["mantissa"] == places).all()

    with large.snapshot() as graph:
        graph.catalog.columnar.pool = RecordPool(graph.catalog.tables.last_key, max_blocks=2)
        assert not graph.records([-1, 0, 10**9])["prominence"].any()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(read, range(24)))


def test_a_long_read_can_be_stopped_and_repeated(large):
    def stop():
        raise TimeoutError

    large.attach("model", b"1")  # a new version has nothing cached
    with large.snapshot() as graph:
        has = graph.relation_keys["has"]
        for read in (partial(graph.column, has), partial(graph.records, range(COUNT))):
            with pytest.raises(TimeoutError):
                read(stop)
        assert graph.records(graph.column(has).objects)["mantissa"].tolist() == list(range(COUNT))
