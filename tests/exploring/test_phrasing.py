import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.phrasing import clause, clause_about_object, noun_phrase, relative_clause, sentences


@pytest.mark.parametrize(
    ("label", "objects", "expected"),
    [
        ("director", ["B"], "the director of A is B"),
        ("place of birth", ["B", "C"], "the places of birth of A are B and C"),
        ("child", ["B", "C", "D"], "the children of A are B, C and D"),
        ("wife", ["B", "C"], "the wives of A are B and C"),
        ("symptoms", ["B"], "the symptoms of A include B"),
        ("award received", ["B", "C"], "the awards received by A are B and C"),
        ("has part", ["B", "C"], "the parts of A are B and C"),
        ("flows through", ["B"], "A flows through B"),
        ("border", ["B"], "A borders B"),
        ("played for", ["B"], "A played for B"),
        ("founded by", ["B"], "A was founded by B"),
        ("is based on", ["B"], "A is based on B"),
        ("capital of", ["B"], "A is the capital of B"),
        ("member of political party", ["B"], "A is a member of the political party B"),
        ("Born", ["1867-11-07"], "A was born on 1867-11-07"),
        ("Died", ["Paris"], "A died in Paris"),
        ("year_founded", ["1902"], "A was founded in 1902"),
        ("Born city", ["B"], "the birth city of A is B"),
        ("Unit Price (USD)", ["3", "4"], "the unit prices (USD) of A are 3 and 4"),
    ],
)
def test_a_fact_reads_as_english(label, objects, expected):
    assert clause("A", label, objects) == expected


@pytest.mark.parametrize(
    ("label", "phrase", "relative"),
    [
        ("director", "the director of A", "whose director is A"),
        ("capital of", "what A is the capital of", "that is the capital of A"),
        ("located in", "what A is located in", "that is located in A"),
        ("Born", "when A was born", "that was born in A"),
        (
            "applies to jurisdiction",
            "the jurisdiction that A applies to",
            "that applies to the jurisdiction A",
        ),
    ],
)
def test_a_step_reads_as_a_noun_phrase_and_as_a_relative_clause(label, phrase, relative):
    assert (noun_phrase(label, "A"), relative_clause(label, True, "A")) == (phrase, relative)


def test_a_verb_agrees_with_several_subjects():
    assert clause_about_object(["A", "B"], "crosses", "C") == "A and B cross C"
    assert clause_about_object(["A", "B"], "owned by", "C") == "A and B are owned by C"


def test_sentences_name_their_subject_once_and_keep_its_case():
    facts = [("genre", ["G"]), ("owned by", ["O"]), ("author", ["W"])]
    assert sentences("iPod", facts) == ["iPod is owned by O.", "The genre of iPod is G, and the author is W."]


WORDS = st.sampled_from(["is", "has", "of", "by", "the", "born", "year", "used", "s", "part", "(m)", "owns"])


@given(st.lists(WORDS, max_size=4).map(" ".join) | st.text(), st.booleans())
def test_any_label_keeps_the_names(label, forward):
    for text in (clause("Ann", label, ["Bo", "Cy"]), clause_about_object(["Bo", "Cy"], label, "Ann")):
        assert all(name in text for name in ("Ann", "Bo", "Cy"))
    assert "Ann" in noun_phrase(label, "Ann")
    assert "Ann" in relative_clause(label, forward, "Ann")
