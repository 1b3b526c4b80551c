from functools import partial
from itertools import product
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from kbqa.seq2seq.beam import Continuation, beam_search


@given(st.integers())
def test_a_wide_beam_finds_the_likeliest_sequences_that_are_not_struck_out(seed):
    random = Random(seed)
    scores = {"".join(each): -random.random() for size in (1, 2, 3) for each in product("ab.", repeat=size)}

    def kept(text):
        return None if "bb" in text else text

    def expand(beam):
        for so_far, text in beam:
            for letter in "ab.":
                yield Continuation(
                    so_far + scores[text + letter], letter == ".", partial(kept, text + letter)
                )

    whole = [text for text in scores if text.find(".") == len(text) - 1 and kept(text)]
    best = sorted(whole, key=lambda text: -sum(scores[text[: at + 1]] for at in range(len(text))))
    assert [text for _, text in beam_search("", expand, width=4, max_length=3)] == best[:4]


def test_grace_keeps_a_finished_sequence_that_is_behind_but_no_open_one():
    ways = {"": {"a": 0, "b": -2, ".": -2.5}, "a": {".": 0}, "b": {".": 0}}

    def expand(beam):
        for so_far, text in beam:
            for letter, score in ways[text].items():
                yield Continuation(so_far + score, letter == ".", partial(str, text + letter))

    assert [text for _, text in beam_search("", expand, 4, 3, margin=1, grace=2)] == ["a.", "."]
