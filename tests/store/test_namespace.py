from contextlib import closing

import pytest

from kbqa.store import open_store

from .graphs import as_term, batches, stored, text


@pytest.mark.parametrize("prefix", ["http://example.org/", "http://example.org/it's/", "urn:é:", ""])
def test_a_shortened_term_is_not_taken_for_another(new_location, prefix):
    ids = ["Oslo", prefix + "Oslo", prefix * 2 + "Oslo", prefix + "é\0", prefix + "x" * 2000]
    objects = [*map(as_term, ids), *map(text, [*ids, prefix, ""])]
    triples = {(f"{prefix}Town_{number}", "near", each) for number in range(20) for each in objects}
    with closing(open_store(new_location())) as store:
        store.write(batches(sorted(triples, key=repr)))
        with store.snapshot() as graph:
            assert set(stored(graph)) == triples
