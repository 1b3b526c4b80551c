import errno
import tempfile
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryFile
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.errors import StoreError
from kbqa.store import open_store
from kbqa.store.sorting import SortedRows, Spool
from kbqa.store.update.examples import MAX_EXAMPLES, lowest_draws

from .graphs import LABEL, batches, portrait, stored, text

TOP = 2**32 - 1
TINY = {"_PAGE_ROWS": 4, "_ROWS_PER_MARK": 3, "_MARKS_PER_READ": 1}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from([(3, 0, 3), (TOP, TOP), (TOP, 0, TOP), (TOP, 1, TOP), (TOP, TOP, TOP)]), st.data())
def test_rows_come_back_sorted_and_distinct_however_wide(highest, data):
    values = [st.sampled_from([0, top // 2, top, top & 256]) | st.integers(0, top) for top in highest]
    runs = data.draw(st.lists(st.lists(st.tuples(*values), max_size=30), max_size=4))
    first, last = data.draw(st.just((0, TOP + 1)) | st.tuples(values[0], values[0]))
    with TemporaryFile() as file, patch.multiple("kbqa.store.sorting", **TINY):
        rows = SortedRows(Spool(file), highest)
        rows.extend(np.array(run, np.int64).reshape(-1, len(highest)).T for run in runs)
        found = [row for page in rows.pages(first, last) for row in zip(*page, strict=True)]
    assert found == sorted({row for run in runs for row in run if first <= row[0] <= last})


def test_the_lowest_draws_do_not_depend_on_the_pages():
    random = np.random.default_rng(0)
    subjects, objects = random.integers(60, size=(2, 3000))
    keys, hashes = random.geometric(0.3, 3000), random.integers(2**31, size=60)
    facts = np.unique([subjects, keys, objects, hashes[subjects], hashes[objects]], axis=1)
    expected = {}
    for subject, key, object, s, o in facts.T.tolist():
        draw = (s * 1103515245 + o * 1566083941) % 2147483647 * 2147483648 + s
        expected[key] = sorted([*expected.get(key, []), (draw, subject, object)])[:MAX_EXAMPLES]
    for pages in (1, 7, 400):
        drawn = lowest_draws(np.array_split(facts, pages, axis=1), keys.max() + 1)
        assert {key: sorted(examples)[:MAX_EXAMPLES] for key, examples in drawn} == expected


def some_triples():
    """Over 256 nodes, since a key that ends in a zero byte is where rows as bytes could go wrong."""
    random, ids = Random(0), [f"Port_{n}" for n in range(270)]
    facts = [(id, random.choice("pqr"), random.choice(ids)) for id in ids]
    hub = [(id, "p", ids[0]) for id in ids[-40:]]
    return [*facts, *hub, *facts[::9], *((id, LABEL, text(f"Old {id}")) for id in ids[::20])]


def test_rows_too_wide_for_one_number_give_the_same_graph(new_location):
    def written():
        triples = some_triples()
        with closing(open_store(new_location())) as store:
            reports = [
                store.write(batches(part, 50), mode)
                for part, mode in [(triples[:280], "add"), (triples[250:], "add"), (triples[::4], "remove")]
            ]
            with store.snapshot() as graph:
                return reports, portrait(graph)

    expected = written()
    with (
        patch.multiple("kbqa.store.sorting", **TINY | {"_NUMBER_BITS": 0, "_PAGE_ROWS": 30}),
        patch("kbqa.store.update.chunks._CHUNK_ROWS", 100),
        patch.object(Spool, "write", autospec=True, side_effect=Spool.write) as write,
    ):
        assert written() == expected
    assert {call.args[1].dtype.str for call in write.call_args_list} == {"<u4", "|S8", "|S12"}


@pytest.mark.parametrize("mode", ["add", "replace"])
@pytest.mark.parametrize("good_writes", range(4))
def test_a_failed_load_leaves_no_scratch_file(new_location, tmp_path, monkeypatch, mode, good_writes):
    """A spool's file has no name, so it takes up space for as long as it is open."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    location, files, spooled, write = new_location(), [], [], Spool.write

    def new_file(**options):
        files.append(TemporaryFile(**options))  # noqa: SIM115 - closing it is what is tested
        return files[-1]

    def failing(spool, array):
        if len(spooled) == good_writes:
            raise OSError(errno.ENOSPC, "No space left on device")
        spooled.append(array)
        return write(spool, array)

    with closing(open_store(location)) as store:
        store.write(batches([("Ash", "near", "Oslo")]))
        monkeypatch.setattr("kbqa.store.staging.TemporaryFile", new_file)
        monkeypatch.setattr(Spool, "write", failing)
        with pytest.raises(StoreError, match="No space left"):
            store.write(batches(some_triples()), mode)
        with store.snapshot() as graph:
            assert len(stored(graph)) == 1
    assert files and all(file.closed for file in files)
    assert [*tmp_path.iterdir(), *Path(location).glob("scratch-*")] == []
