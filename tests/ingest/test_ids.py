import pyarrow as pa
import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa import ids, ntriples
from kbqa_ingest.batches import batch_of
from kbqa_ingest.canonical import canonical_batch

PIECES = (
    "http:// https://e.org www.freebase.com /m /people / . # % %41 : @ [ ] ? fb: m. a B 0 _ é urn:kbqa:id:"
)
ID_LIKE = st.lists(
    st.sampled_from([*PIECES.split(), " ", "\n", "<"]) | st.characters(codec="utf-8"), min_size=1
).map("".join)


@pytest.mark.parametrize(
    "text",
    [
        "www.freebase.com/m/0x",
        "http://www.freebase.com/m/0x",
        "/m/0x",
        "m.0x",
        "fb:m.0x",
        ids.FREEBASE + "m.0x",
    ],
)
def test_freebase_spellings_are_one_id(text):
    assert ids.canonical_id(text) == "http://rdf.freebase.com/ns/m.0x"


def test_freebase_relations():
    assert ids.canonical_id("/people/person/nationality") == ids.FREEBASE + "people.person.nationality"
    assert ids.canonical_relation("people.person.nationality") == ids.FREEBASE + "people.person.nationality"
    assert ids.canonical_id("/film/a/b./film/c/d") == ids.FREEBASE + "film.a.b..film.c.d"


@pytest.mark.parametrize(
    "text", ["Salt Roads", "/usr/bin", "music.apple.com", "Mission: Impossible", "_:b1", "1984"]
)
def test_other_ids_stay_as_written(text):
    assert ids.canonical_id(text) == text


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("http://e.org/Port_Ansa", "Port Ansa"),
        ("http://e.org/ns#PortAnsa", "Port Ansa"),
        ("http://e.org/PaulMcCartney", "Paul McCartney"),
        ("http://e.org/Zo%C3%AB%20Venn", "Zoë Venn"),
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("http://dbpedia.org/resource/1984", "1984"),
        ("AC/DC", "AC/DC"),
        ("iPhone", "iPhone"),
        ("1984", "1984"),
        ("http://e.org/user/1984", None),
        (ids.FREEBASE + "m.0x", None),
        ("http://www.wikidata.org/entity/Q42", None),
        ("http://www.wikidata.org/entity/statement/Q42-F078E5B3-F9A8-480E-B7AC-D97778CBBEF9", None),
        ("http://www.wikidata.org/reference/a4d108601216cffd2ff1819ccf12b483486b62e7", None),
        ("urn:uuid:58045581-429f-4d4a-abda-770d1943a40a", None),
        ("_:b1", None),
        (ids.ROW_PREFIX + "abc", None),
    ],
)
def test_readable_name(id, name):
    assert ids.readable_name(id) == name


@pytest.mark.parametrize(
    ("id", "words"),
    [
        ("http://e.org/chiefExecutive", "chief executive"),
        ("http://e.org/ns#hasISBNCode", "has isbn code"),
        ("directed_by", "directed by"),
        (ids.FREEBASE + "people.person.place_of_birth", "place of birth"),
        (ids.FREEBASE + "people.person.places_lived..people.place_lived.location", "places lived location"),
        (ids.column_id("Speed: km/h #1"), "Speed: km/h #1"),
    ],
)
def test_relation_words(id, words):
    assert ids.relation_words(id) == words


@settings(max_examples=500)
@given(ID_LIKE)
def test_any_id_is_written_as_a_valid_iri_that_reads_back(text):
    id = ids.canonical_id(text)
    assert ids.canonical_id(id) == id
    if not ids.is_blank(id):
        assert ids.canonical_id(ox.NamedNode(ntriples.iri_text(id)[1:-1]).value) == id


@settings(max_examples=200)
@given(st.lists(ID_LIKE.filter(lambda text: not ids.canonical_id(text).startswith("_:")), min_size=1))
def test_columns_get_the_same_ids_as_single_texts(texts):
    column = pa.array(texts)
    batch = canonical_batch(batch_of(column, "r", column), lambda: "")
    assert (
        batch["subject"].to_pylist()
        == batch["object"].to_pylist()
        == [ids.canonical_id(text) for text in texts]
    )
