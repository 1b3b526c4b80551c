"""Behaviour of every store: what nodes and relations are called, and how they are found."""

import pytest

from kbqa.ids import ROW_PREFIX
from kbqa.names import MAX_NAME_LENGTH
from kbqa.store.protocol import NodeKind, Term
from kbqa.vocabulary import FOAF, FREEBASE, WIKIDATA

from .graphs import ALIAS, COMMENT, LABEL, TYPE, XSD, found, key, node, relation, text

WD = WIKIDATA + "entity/"
NAME_PREDICATES = [
    LABEL,
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    FOAF + "name",
    "http://purl.org/dc/terms/title",
    "http://purl.org/dc/elements/1.1/title",
    FREEBASE + "type.object.name",
    "name",
    "label",
    "urn:my:caption",
]
OPAQUE = [FREEBASE + "m.0abc", WD + "Q77", "_:b1", "http://example.org/9f86d081884c7d659a2feaa0c55ad015"]
LONG = "x" * (MAX_NAME_LENGTH + 1)


@pytest.fixture(scope="module")
def graph(graph_of):
    triples = [
        *((f"_:n{i}", predicate, text(f"Name {i}")) for i, predicate in enumerate(NAME_PREDICATES)),
        *((f"_:n{i}", "near", "Port_Ansa") for i in range(len(NAME_PREDICATES))),
        *((id, "near", "Port_Ansa") for id in OPAQUE),
        ("Port_Ansa", "near", WD + "Q78"),
        ("Port_Ansa", ALIAS, text("The Harbour")),
        ("Port_Ansa", "founded", Term("1879-03-14", XSD + "date")),
        ("Port_Ansa", "motto", text("Salt and Rope")),
        ("Port_Ansa", "history", text(LONG)),
        (WD + "Q1726", LABEL, text("München", "de")),
        (WD + "Q1726", LABEL, text("Munich", "en-GB")),
        (WD + "Q1726", COMMENT, text("Hauptstadt", "de")),
        (WD + "Q1726", COMMENT, text("capital of Bavaria", "en")),
        (WD + "Q1726", WIKIDATA + "prop/direct/P31", WD + "Q515"),
        (WD + "Q1726", TYPE, "http://wikiba.se/ontology#Item"),
        (WD + "Q515", LABEL, text("city", "mul")),
        (WD + "Q515", LABEL, text("Stadt", "de")),
        (WD + "Q42", LABEL, text("Douglas Adams", "en")),
        (WD + "Q42", WIKIDATA + "prop/direct/P19", WD + "Q1726"),
        (WD + "Q42", WIKIDATA + "prop/P19", "_:claim"),
        ("_:claim", WIKIDATA + "prop/statement/P19", WD + "Q1726"),
        ("_:claim", WIKIDATA + "prop/qualifier/P19", WD + "Q1726"),
        ("_:claim", "http://wikiba.se/ontology#rank", "http://wikiba.se/ontology#NormalRank"),
        (WD + "P19", LABEL, text("place of birth", "en")),
        (WD + "P19", LABEL, text("Geburtsort", "de")),
        (WD + "P19", ALIAS, text("born in", "en")),
        (WD + "P19", COMMENT, text("where someone was born", "en")),
        ("http://example.org/ceo", LABEL, text("chief executive")),
        ("http://example.org/ceo", TYPE, "http://example.org/Property"),
        ("Acme", "http://example.org/ceo", "Ada"),
        ("Acme", "http://example.org/headOffice", "Port_Ansa"),
        ("Acme", "director", "Ada"),
        ("Ada", "occupation", "director"),
        ("_:bare", "name", "Salt Roads"),
        ("_:bare", "type", text("novel")),
        ("_:pointer", "name", "_:parts"),
        ("_:pointer", "near", "Acme"),
        ("_:idle", LABEL, text("Idle")),
        ("_:described", LABEL, text("Described")),
        ("_:described", COMMENT, text("It has no facts.")),
        (ROW_PREFIX + "1", LABEL, text("Marie Curie")),
        (ROW_PREFIX + "1", "prize", text("Physics")),
    ]
    return graph_of(triples, name_predicates=["urn:my:caption"])


@pytest.mark.parametrize("number", range(len(NAME_PREDICATES)), ids=NAME_PREDICATES)
def test_a_name_is_the_label_and_is_no_fact(graph, number):
    assert node(graph, f"_:n{number}")[2:] == (NodeKind.ENTITY, f"Name {number}", 1)
    assert found(graph, f"name{number}") == [f"_:n{number}"]


def test_english_is_preferred_and_other_languages_are_aliases(graph):
    assert node(graph, WD + "Q1726").label == "Munich"
    matches = graph.named(["munich", "munchen", "nothing"])
    assert {name_key: [match[:2] for match in some] for name_key, some in matches.items()} == {
        "munich": [("Munich", False)],
        "munchen": [("München", True)],
    }


def test_a_readable_id_is_a_name_even_beside_an_alias(graph):
    assert found(graph, "portansa") == found(graph, "theharbour") == ["Port_Ansa"]
    assert node(graph, "Acme").label == "Acme"


@pytest.mark.parametrize("id", OPAQUE)
def test_a_nameless_opaque_subject_is_a_mediator(graph, id):
    assert node(graph, id)[2:4] == (NodeKind.MEDIATOR, id)
    assert not graph.named(["m0abc", "0abc", "q77", "b1", "9f86d081884c7d659a2feaa0c55ad015"])


def test_a_nameless_node_without_facts_of_its_own_can_be_an_answer(graph):
    assert node(graph, WD + "Q78").kind is NodeKind.ENTITY


def test_a_bare_object_is_a_name_but_a_blank_node_is_not(graph):
    assert node(graph, "_:bare").label == "Salt Roads"
    assert node(graph, "_:pointer").kind is NodeKind.MEDIATOR


def test_a_named_row_is_a_row(graph):
    assert [match.kind for match in graph.named(["mariecurie"])["mariecurie"]] == [NodeKind.ROW]


def test_values_are_found_unless_they_are_long(graph):
    assert found(graph, "1879") == ["1879-03-14"]
    assert [(m.name, m.kind) for m in graph.named_with([["rope"]], 5)[0]] == [
        ("Salt and Rope", NodeKind.VALUE)
    ]
    assert not graph.named([LONG])


def test_only_nodes_with_something_to_tell_are_found(graph):
    assert found(graph, "idle") == []
    assert found(graph, "described") == ["_:described"]


def test_details_give_types_and_the_english_description(graph):
    munich, novel, acme = (key(graph, id) for id in (WD + "Q1726", "_:bare", "Acme"))
    details = graph.details([munich, novel, acme])
    assert details[munich][:2] == (("city",), text("capital of Bavaria", "en"))
    assert details[novel] == (("novel",), None, None)
    assert acme not in details
    (describing,) = graph.relations([details[munich].description_relation]).values()
    assert (describing.id, describing.facts) == (COMMENT, 0)


@pytest.mark.parametrize("kind", ["direct/", "", "statement/", "qualifier/"])
def test_wikidata_predicates_take_their_propertys_wording(graph, kind):
    born = relation(graph, f"{WIKIDATA}prop/{kind}P19")
    assert born[2:6] == ("place of birth", ("born in",), "where someone was born", 1)


def test_a_relation_has_its_own_label_or_the_words_of_its_id(graph):
    assert relation(graph, "http://example.org/ceo").label == "chief executive"
    assert relation(graph, "http://example.org/headOffice").label == "head office"


def test_relations_are_not_found_as_entities(graph):
    assert not graph.named(["chiefexecutive", "placeofbirth", "bornin"])
    assert found(graph, "director") == ["director"]


def test_bookkeeping_is_stored_but_is_no_fact(graph):
    assert len(graph.steps([key(graph, "_:claim")])[key(graph, "_:claim")]) == 3
    assert any(predicate.endswith("#rank") for _, predicate, _ in graph.triples())


@pytest.fixture(scope="module")
def crowd(graph_of):
    """Person n has n facts, and the namesakes have one each."""
    return graph_of(
        [
            *((f"_:p{n}", LABEL, text(f"John Number{n} Smith")) for n in range(1, 40)),
            *((f"_:p{n}", "owns", f"_:thing{i}") for n in range(1, 40) for i in range(n)),
            *((f"_:twin{n}", LABEL, text("John Doe")) for n in range(1500)),
            *((f"_:twin{n}", "knows", "C++ C++") for n in range(1500)),
        ]
    )


def test_namesakes_are_never_capped(crowd):
    assert len(crowd.named(["johndoe"])["johndoe"]) == 1500


def test_named_with_gives_the_most_prominent_names_that_hold_every_word(crowd):
    common, both, neither, odd = crowd.named_with(
        [["john"], ["smith", "number7"], ["doe", "smith"], ["c++"]], 3
    )
    assert [match.prominence for match in common] == [39, 38, 37]
    assert [match.name for match in both] == ["John Number7 Smith"]
    assert (neither, len(odd)) == ([], 1)


@pytest.mark.parametrize("words", [[], [""], ['"'], ["john*"], ["doe OR smith"], ["c"], ["\0"], ["\ud800"]])
def test_words_are_never_read_as_a_query(crowd, words):
    assert crowd.named_with([words], 5) == [[]]


@pytest.mark.parametrize("words", [[], [""], ['"'], ["j*"], ["j%"], ["_"], ["doe OR s"], ["\0"], ["\ud800"]])
def test_a_prefix_is_never_read_as_a_query(crowd, words):
    assert crowd.named_by_prefix([words], 5) == [[]]


@pytest.mark.parametrize("most_names", [0, 10_000], ids=["common", "rare"])
def test_named_by_prefix_gives_the_most_prominent_names(crowd, most_names, monkeypatch):
    monkeypatch.setattr("kbqa.store.sqlite.finding.MAX_PREFIXED_NAMES", most_names)
    first, inner, second, neither = crowd.named_by_prefix([["j"], ["smi"], ["number7", "s"], ["doe", "s"]], 3)
    assert [match.prominence for match in first] == [match.prominence for match in inner] == [39, 38, 37]
    assert ([match.name for match in second], neither) == (["John Number7 Smith"], [])


def test_word_counts_count_names(crowd):
    assert crowd.word_counts(["john", "smith", "c++", "zed"]) == {"john": 1539, "smith": 39, "c++": 1}
