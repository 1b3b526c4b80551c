import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa import KnowledgeBase, english, names
from kbqa.linking.bounds import as_stored
from kbqa.linking.near_names import near_names
from kbqa_ingest import load

NAMES = ["Rocky 2", "Henry VII", "Joanne Kathleen Rowling", "Richard Feynman", "Timothy Berners-Lee", "Mali"]


def key(text):
    return names.key_of(names.words(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Łódź", "lodz"),
        ("J. K. Rowling", "JK ROWLING"),
        ("ida o ' venn , jr .", "Ida O’Venn, Jr."),
        ("AT&T", "att"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("C", "C++"), ("C#", "C++"), ("1.5", "15"), ("Rocky 2", "Rocky 7")]
)
def test_different_names_do_not(one, other):
    assert key(one) != key(other)


@given(st.text(st.characters(max_codepoint=0x24F), max_size=30))
def test_a_name_is_found_under_the_key_of_its_words(name):
    assert not key(name) or key(name) in names.name_keys(name)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("3 May 1901", "1901-05-03"), ("Sept 21st, 2004", "2004-09-21"), ("1st of March 1999", "1999-03-01")],
)
def test_dates_are_respelled(typed, stored):
    assert as_stored(names.words(typed)) == names.words(stored)


@pytest.mark.parametrize(
    ("demonym", "place"),
    [
        ("italian", "italy"),
        ("kenyans", "kenya"),
        ("swedish", "sweden"),
        ("chinese", "china"),
        ("dutch", "netherlands"),
    ],
)
def test_demonyms_lead_to_their_place(demonym, place):
    assert [place] in english.other_names([demonym])


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "facts.tsv").write_text("".join(f"{name}\tknown in\tPlace\n" for name in NAMES))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "facts.tsv")
        with kb.store.snapshot() as snapshot:
            yield snapshot


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("Rowling", ["Joanne Kathleen Rowling"]),
        ("JK Rowling", ["Joanne Kathleen Rowling"]),
        ("Feynmann", ["Richard Feynman"]),
        ("Richrad Fyenman", ["Richard Feynman"]),
        ("Richard P. Feynman", ["Richard Feynman"]),
        ("Tim Berners-Lee", ["Timothy Berners-Lee"]),
        ("Rocky 7", []),
        ("Rocky 22", []),
        ("Henry VIII", []),
        ("Joan Feynman", []),
        ("Malawi", []),
        ("Bali", []),
    ],
)
def test_near_names(graph, mention, expected):
    assert [near.found.name for near in near_names([(names.words(mention), True)], graph)[0]] == expected
