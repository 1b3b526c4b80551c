import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.names import name_keys, words
from kbqa.store.sqlite.name_index import with_keys_and_words

PIECES = st.sampled_from(["Ash", "elm", "OAK", "of", " ", " ", " ", "é", "7", "+", " (x)", ": ", "\n"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=1))
def test_plain_names_are_indexed_like_all_others(names):
    _, keys, spaced = with_keys_and_words(pa.array(names, pa.string()))
    assert [set(each.split("|")) - {""} for each in keys.to_pylist()] == list(map(name_keys, names))
    assert [each.split() for each in spaced.to_pylist()] == list(map(words, names))
