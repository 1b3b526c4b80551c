"""Behaviour of every store: records, editions and large attachments."""

import random
from contextlib import closing

import pytest

from kbqa.errors import StoreError
from kbqa.store import open_store

from .graphs import batches

FILM = [("Alien", "director", "Ridley_Scott")]
BOOK = [("Dune", "author", "Frank_Herbert")]


def test_records_need_no_graph_and_reach_other_openers_at_once(new_location):
    location = new_location()
    with closing(open_store(location)) as one, closing(open_store(location)) as other:
        assert other.records("") == {}
        for name, text in [
            ("job/1", "old"),
            ("job/1", "é\0"),
            ("job/2", ""),
            ("job_%*", "x"),
            ("Job/3", "y"),
        ]:
            one.save_record(name, text)
        assert other.records("job/") == {"job/1": "é\0", "job/2": ""}
        assert other.records("job_%") == {"job_%*": "x"}
        other.save_record("job/1", None)
        other.save_record("never saved", None)
        assert set(one.records("")) == {"job/2", "job_%*", "Job/3"}
        with pytest.raises(StoreError, match="no knowledge base"), one.snapshot():
            pass


def test_records_can_be_saved_during_a_load_and_outlast_it(store):
    def meanwhile():
        store.save_record("progress", "half")
        yield from batches(FILM)

    store.write(meanwhile())
    store.write(batches(BOOK), "replace")
    assert store.records("") == {"progress": "half"}


def test_the_edition_follows_the_triples_alone(store):
    def after(change):
        change()
        with store.snapshot() as graph:
            return graph.edition, graph.version

    first, *same = map(
        after,
        [
            lambda: store.write(batches(FILM)),
            lambda: store.attach("model", b"1"),
            lambda: store.add_alias("Alien", "Xenomorph"),
            lambda: store.remove_alias("Alien", "Xenomorph"),
            lambda: store.write(batches(FILM)),
        ],
    )
    assert {edition for edition, _ in same} == {first[0]}
    assert len({version for _, version in [first, *same[:3]]}) == 4
    later = [
        after(lambda mode=mode: store.write(batches(BOOK), mode)) for mode in ("add", "remove", "replace")
    ]
    assert len({edition for edition, _ in [first, *later]}) == 4


def test_a_large_attachment_reaches_other_openers_and_old_snapshots_keep_theirs(new_location):
    content, location = random.Random(0).randbytes(20_000_000), new_location()
    with closing(open_store(location)) as writer, closing(open_store(location)) as replica:
        writer.write(batches(FILM))
        writer.attach("vectors", content)
        writer.attach("empty", b"")
        with replica.snapshot() as old:
            writer.attach("vectors", b"new")
            with replica.snapshot() as new:
                assert (new.attachment("vectors"), new.attachment("empty")) == (b"new", b"")
            assert old.attachment("vectors") == content
