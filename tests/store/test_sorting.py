from tempfile import TemporaryFile
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.store.sorting import SortedRows, Spool
from kbqa.store.update.examples import MAX_EXAMPLES, lowest_draws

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
