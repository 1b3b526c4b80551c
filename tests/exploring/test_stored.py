from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from kbqa import KnowledgeBase
from kbqa.exploring.stored import NotBuilt, Stored
from kbqa_ingest import load


def save(stored, kb, number):
    with kb.store.snapshot() as graph:
        edition = graph.edition
    stored.save(kb.store, edition, {"number": np.array(number)})


def get(stored, kb):
    with kb.store.snapshot() as graph:
        return stored.get(kb.store, graph)


def test_only_a_new_build_is_read_again(new_location, tmp_path):
    reads = []

    def read(arrays):
        reads.append(int(arrays["number"]))
        return reads[-1]

    (tmp_path / "g.nt").write_text("<Ash> <near> <Oslo> .\n")
    reader, builder = Stored("index", "index", read, None), Stored("index", "index", read, None)
    with KnowledgeBase(new_location()) as kb:
        load(kb, tmp_path / "g.nt")
        with pytest.raises(NotBuilt):
            get(reader, kb)
        for number in (1, 2):
            save(builder, kb, number)
            assert get(reader, kb) == number
            kb.add_alias("Ash", f"Tree {number}")
            kb.store.attach("other", b"x")
            assert get(reader, kb) == number
    assert reads == [1, 2]


def test_reading_one_graphs_arrays_holds_up_no_other(kb_of, tmp_path):
    started, finish = Event(), Event()

    def read(arrays):
        if arrays["number"] == 2:
            started.set()
            assert finish.wait(30)
        return int(arrays["number"])

    stored, kb = Stored("index", "index", read, None), kb_of(":Ash :near :Oslo .")
    with KnowledgeBase(tmp_path / "other") as other, ThreadPoolExecutor() as pool:
        load(other, tmp_path / "part0.ttl")
        save(stored, kb, 1)
        save(stored, other, 2)
        assert get(stored, kb) == 1
        slow = pool.submit(get, stored, other)
        assert started.wait(30)
        assert get(stored, kb) == 1
        finish.set()
        assert slow.result() == 2
