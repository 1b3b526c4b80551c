from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.models.model import load_model

TOKENISER = load_model().networks.tokeniser
PLAIN = st.characters(min_codepoint=32, max_codepoint=126)
PARTS = st.one_of(st.text(PLAIN), st.sampled_from(["Bohr's ", "[SEP]", "unit_price", "x" * 101, "##ing"]))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PARTS).map("".join))
def test_plain_text_gets_the_pieces_that_the_library_gives(text):
    # A tab sends the text the long way, and is no piece.
    assert TOKENISER.pieces(text) == TOKENISER.pieces(text + "\t")
