"""Behaviour of every store: adding, replacing and removing, and what readers see meanwhile."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError, StoreError
from kbqa.ids import ROW_PREFIX
from kbqa.store import open_store
from kbqa.store.protocol import NodeKind, Term
from kbqa.vocabulary import WIKIDATA

from .graphs import (
    ALIAS,
    COMMENT,
    LABEL,
    TYPE,
    XSD,
    as_term,
    batches,
    found,
    node,
    portrait,
    relation,
    step,
    stored,
    text,
)

FILM = [("Alien", "director", "_:scott"), ("_:scott", LABEL, text("Ridley Scott"))]
BOOK = [("Dune", "author", "Frank_Herbert")]

IDS = ["_:a", "_:b", "_:c", "Port_Ansa", "urn:x:near", ROW_PREFIX + "1", WIKIDATA + "entity/P1"]
VALUES = [
    text("Ada King"),
    text("Ada King", "de"),
    text("The Blue Sea Port (town)", "en"),
    text("_:a"),
    text(""),
]
PREDICATES = [LABEL, ALIAS, COMMENT, TYPE, "urn:x:near", WIKIDATA + "prop/P1", "http://wikiba.se/ontology#x"]
any_triple = st.tuples(st.sampled_from(IDS), st.sampled_from(PREDICATES), st.sampled_from(IDS + VALUES))


def contents(store):
    with store.snapshot() as graph:
        return set(stored(graph))


def as_set(triples):
    return {(subject, predicate, as_term(object)) for subject, predicate, object in triples}


def assert_like_a_fresh_load(store, triples, location, probes=(), **options):
    with closing(open_store(location)) as fresh:
        fresh.write(batches(sorted(triples, key=repr)), **options)
        with store.snapshot() as changed, fresh.snapshot() as expected:
            assert set(stored(changed)) == triples
            assert portrait(changed, probes) == portrait(expected, probes)
    assert store.check().problems == []


def test_any_sequence_of_writes_equals_one_fresh_load(new_location, examples):
    @settings(max_examples=examples(12))
    @given(st.lists(any_triple, min_size=12, max_size=30), st.randoms(use_true_random=False))
    def check(pool, draw):
        triples = set()
        with closing(open_store(new_location())) as store:
            for mode in ["add", *draw.choices(["add", "remove"], k=2), "remove"]:
                offered = draw.choices(pool, k=len(pool) if mode == "add" else len(pool) // 2)
                before, distinct = triples, as_set(offered)
                triples = before | distinct if mode == "add" else before - distinct
                report = store.write(batches(offered, size=7), mode)
                assert (report.triples, report.changed) == (len(distinct), len(before ^ triples))
                assert report.total == len(triples)
            assert_like_a_fresh_load(
                store, triples, new_location(), [*IDS, *(value.text for value in VALUES)]
            )

    check()


def test_any_text_comes_back_and_can_be_removed(new_location, examples):
    @settings(max_examples=examples(10))
    @given(
        st.lists(
            st.tuples(
                st.text(min_size=1),
                st.sampled_from([LABEL, "says"]),
                st.builds(Term, st.text(), st.just(XSD + "token"))
                | st.builds(text, st.text(), st.just("fr")),
            ),
            min_size=10,
        )
    )
    def check(triples):
        with closing(open_store(new_location())) as store:
            store.write(batches(triples))
            assert contents(store) == set(triples)
            assert store.write(batches(triples), "remove").total == 0
            with store.snapshot() as graph:
                assert (graph.info().entities, graph.info().names) == (0, 0)

    check()


def test_long_texts_are_kept_whole_and_count_once(store):
    essays = [text("é" * 5000 + ending) for ending in "ab"] + [text("\0 looks like a ticket")]
    triples = [("Dune", predicate, essay) for predicate in (COMMENT, "plot") for essay in essays]
    assert store.write(batches(triples * 2)).triples == 6
    assert store.write(batches(triples[::2]), "remove").changed == 3
    assert contents(store) == as_set(triples[1::2])


def test_examples_are_drawn_again_when_some_are_removed(store, new_location):
    triples = [(f"Film_{n}", name, f"Person_{n % 9}") for n in range(120) for name in ("director", "writer")]
    random.Random(0).shuffle(triples)
    store.write(batches(triples[:100]))
    store.write(batches(triples[100:]))
    store.write(batches(triples[50:150]), "remove")
    assert_like_a_fresh_load(store, as_set(triples[:50] + triples[150:]), new_location())


def test_a_later_name_turns_a_mediator_into_an_entity(store):
    store.write(batches([("Alien", "director", "_:scott"), ("_:scott", "born", "Shields")]))
    store.write(batches(FILM))
    with store.snapshot() as graph:
        assert node(graph, "_:scott").kind is NodeKind.ENTITY
        assert not relation(graph, "director").mediator_objects


def test_a_name_predicate_applies_to_earlier_and_later_loads(store, new_location):
    early, late = ([(id, "caption", text(id[2:])), (id, "near", "Oslo")] for id in ("_:early", "_:late"))
    store.write(batches(early))
    assert store.write(batches(BOOK), name_predicates=["caption"]).changed == 1
    store.write(batches(late))
    assert_like_a_fresh_load(store, as_set(early + BOOK + late), new_location(), name_predicates=["caption"])
    store.write(batches(late), "replace")
    with store.snapshot() as graph:
        assert found(graph, "late") == ["_:late"]


@pytest.mark.parametrize("given", [["title"], []])
def test_a_replace_takes_the_name_predicates_given_with_it(store, new_location, given):
    triples = [("_:a", "colour", text("red")), ("_:a", "title", text("Ash")), ("_:a", "near", "Oslo")]
    store.write(batches(triples), name_predicates=["colour"])
    assert store.write(batches(triples), "replace", given).name_predicates == given
    assert_like_a_fresh_load(store, as_set(triples), new_location(), name_predicates=given)


def test_a_removal_adds_no_name_predicate(store, new_location):
    store.write(batches(FILM + BOOK))
    store.write(batches(BOOK), "remove", ["director"])
    assert_like_a_fresh_load(store, as_set(FILM), new_location())


def test_a_replace_keeps_aliases_and_attachments(store):
    store.write(batches(FILM))
    store.add_alias("_:scott", "Sir Ridley")
    store.add_alias("director", "helmed")
    store.attach("model", b"\x00weights")
    assert store.write(batches(BOOK), "replace").total == 1
    assert contents(store) == as_set(BOOK)
    store.write(batches(FILM))
    with store.snapshot() as graph:
        assert graph.named(["sirridley"])["sirridley"][0][:2] == ("Sir Ridley", True)
        assert [match.name for match in graph.named_with([["sir"]], 5)[0]] == ["Sir Ridley"]
        assert node(graph, "_:scott").label == "Ridley Scott"
        assert relation(graph, "director").aliases == ("helmed",)
        assert graph.attachment("model") == b"\x00weights"


def test_aliases_and_attachments_can_be_taken_back(store):
    store.write(batches(FILM))
    with store.snapshot() as graph:
        before = portrait(graph, ["Xenomorph"])
    store.add_alias("Alien", "Xenomorph")
    store.add_alias("Alien", "Xenomorph")
    store.attach("model", b"1")
    store.remove_alias("Alien", "Xenomorph")
    store.attach("model", None)
    with store.snapshot() as graph:
        assert portrait(graph, ["Xenomorph"]) == before
        assert graph.attachment("model") is None


def test_bad_aliases_are_refused(store):
    store.write(batches(FILM))
    with pytest.raises(InputError, match="no entity or relation with the id 'Aliens'"):
        store.add_alias("Aliens", "sequel")
    with pytest.raises(InputError, match="letter or digit"):
        store.add_alias("Alien", " ? ")
    with pytest.raises(InputError, match="no added alias"):
        store.remove_alias("Alien", "sequel")


def test_bad_batches_are_refused(store):
    with pytest.raises(InputError, match="lacks the columns"):
        store.write([pa.record_batch({"subject": ["Alien"]})])
    with pytest.raises(InputError, match="null"):
        store.write(batches([("Alien", None, "Scott")]))


@pytest.mark.parametrize("mode", ["add", "replace", "remove"])
def test_a_failed_write_changes_nothing(store, mode):
    def failing():
        yield from batches(FILM[:1] + BOOK)
        raise InputError("cut off")

    store.write(batches(FILM))
    with pytest.raises(InputError, match="cut off"):
        store.write(failing(), mode)
    assert contents(store) == as_set(FILM)


def test_removals_are_worked_out_from_the_old_graph_and_go_in_the_same_step(store, new_location):
    def removals():
        with store.snapshot() as graph:
            assert set(stored(graph)) == as_set(FILM)
        yield from batches([FILM[0], ("Jaws", "director", "_:scott")])

    store.write(batches(FILM))
    added, approved = [*BOOK, ("Alien", "director", "Frank_Herbert")], []
    report = store.write(batches(added), removals=removals(), approve=approved.append)
    assert (report.before, report.changed, report.removed, report.total, approved) == (2, 2, 1, 3, [report])
    assert_like_a_fresh_load(store, as_set(FILM[1:] + added), new_location())


@pytest.mark.parametrize("mode", ["add", "replace"])
def test_a_refused_write_changes_nothing(store, new_location, mode):
    def refuse(report):
        raise InputError(f"{report.before} would become {report.total}")

    store.write(batches(FILM))
    with pytest.raises(InputError, match="2 would become 1"):
        store.write(batches(BOOK), mode, removals=batches(FILM), approve=refuse)
    assert contents(store) == as_set(FILM)
    store.write(batches(BOOK))
    assert_like_a_fresh_load(store, as_set(FILM + BOOK), new_location())


def test_only_a_load_creates_a_store(store):
    for use in (
        lambda: contents(store),
        lambda: store.write(batches(FILM), "remove"),
        lambda: store.add_alias("Alien", "film"),
        lambda: store.attach("model", b"1"),
    ):
        with pytest.raises(StoreError, match="no knowledge base"):
            use()


@pytest.mark.parametrize("mode", ["add", "replace"])
def test_a_snapshot_outlasts_a_write_and_the_next_one_sees_it(new_location, mode):
    location = new_location()
    with closing(open_store(location)) as reader, closing(open_store(location)) as writer:
        writer.write(batches(FILM))
        with reader.snapshot() as old:
            writer.write(batches(BOOK), mode)
            with reader.snapshot() as new:
                assert new.version != old.version
                assert found(new, "dune") == ["Dune"]
                assert set(stored(old)) == as_set(FILM)
                assert [each.id for each in old.relations().values()] == ["director"]


def test_an_abandoned_export_does_not_hold_back_later_snapshots(store):
    store.write(batches(FILM * 2 + BOOK))
    with store.snapshot() as graph:
        stream = graph.triples()
        next(stream)
    store.write(batches(BOOK), "remove")
    assert contents(store) == as_set(FILM)


def test_threads_see_whole_graphs_during_writes(store):
    store.write(batches(FILM))
    done = Event()

    def watch():
        while not done.wait(0.002):
            with store.snapshot() as graph:
                seen = (graph.info().triples, sorted(graph.named(["alien", "dune"])), len(graph.relations()))
            assert seen in [(2, ["alien"], 1), (3, ["alien", "dune"], 2), (1, ["dune"], 1)]

    with ThreadPoolExecutor() as pool:
        watchers = [pool.submit(watch) for _ in range(4)]
        try:
            for triples, mode in [(BOOK, "add"), (FILM, "remove"), (FILM, "replace")] * 2:
                store.write(batches(triples), mode)
        finally:
            done.set()
        for watcher in watchers:
            watcher.result()


def test_writers_take_turns(store):
    parts = [[(f"Film_{n}", "director", "Ada")] for n in range(4)]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda part: store.write(batches(part)), parts))
    assert sorted(report.total for report in reports) == [1, 2, 3, 4]


def test_a_load_in_several_parts_gives_the_same_graph(tmp_path, monkeypatch):
    draw = random.Random(0)
    triples = [(draw.choice(IDS), draw.choice(PREDICATES), draw.choice(IDS + VALUES)) for _ in range(200)]
    with closing(open_store(tmp_path / "parts")) as store:
        with monkeypatch.context() as patch:
            patch.setattr("kbqa.store.staging._PART_ROWS", 7)
            assert store.write(batches(triples)).triples == len(set(triples))
        assert_like_a_fresh_load(store, as_set(triples), tmp_path / "whole")


def test_all_pairs_of_a_relation_follow_each_write(store):
    def pairs(id, starts=None):
        with store.snapshot() as graph:
            keys = starts and graph.node_keys(starts).values()
            found = graph.pairs(step(graph, id), keys, 100)
            nodes = graph.nodes({key for pair in found for key in pair})
            assert len(graph.pairs(step(graph, id), keys, 1)) == 1
            return sorted((nodes[start].label, nodes[end].label) for start, end in found)

    store.write(batches([("Alien", "star", "Weaver"), ("Alien", "star", "Hurt"), *BOOK]))
    store.write(batches([("Avatar", "star", "Weaver"), ("Jaws", "star", "Shaw")]))
    store.write(batches([("Jaws", "star", "Shaw")]), "remove")
    assert pairs("star") == [("Alien", "Hurt"), ("Alien", "Weaver"), ("Avatar", "Weaver")]
    assert pairs("^star") == [("Hurt", "Alien"), ("Weaver", "Alien"), ("Weaver", "Avatar")]
    assert pairs("^star", ["Hurt", "Dune"]) == [("Hurt", "Alien")]
