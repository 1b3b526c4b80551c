"""What the parser is shown of a question that names a language, and which of its queries stand."""

from random import Random

import pytest

from kbqa import KnowledgeBase
from kbqa.notation.reading import read_query
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.untranslated import query_ignores_language
from kbqa.query import tree as t
from kbqa.training.oracle import Unwritable
from kbqa.training.parser_data import Annotated, Annotation
from kbqa.training.parser_replay import replay
from kbqa.training.reshaping import SHAPES, reshaped
from kbqa_ingest import load

from .test_items import PREFIXES, Graph

TERMS = """
:Drink a :Term ; rdfs:label "Drink"@en .
:Tea a :Term ; skos:prefLabel "Tea"@en, "Tee"@de-AT, "Thé"@fr ; skos:broader :Drink ; :price 3 ;
    skos:definition "A brew"@en, "Une infusion"@fr ; :motto "Keep calm"@en, "Du calme"@fr .
:Toast a :Term ; rdfs:label "French toast"@en, "Armer Ritter"@de ; :origin :French .
:French a :Term ; skos:prefLabel "French"@en, "Französisch"@de ; skos:broader :Romance .
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    (folder / "terms.ttl").write_text(PREFIXES + TERMS)
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "terms.ttl")
        yield kb


@pytest.fixture(scope="module")
def graph(kb):
    with kb.store.snapshot() as snapshot:
        yield Graph(snapshot)


def offered(graph, text):
    return {each.virtual.label: each for each in graph.parse(text).translations.by_key.values()}


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("tea in german", ["german"]),
        ("Tea in Austrian German", ["austrian german"]),
        ("the French name of Tea", ["french"]),
        ("Tea in German and French", ["german", "french"]),
        ("What is Tee in English?", ["english"]),
        ("French toast in German", ["german"]),
        ("Tea in Swiss German", []),
        ("Tea in Polish", []),
        ("the broader term of French", []),
        ("Is French a Romance language?", []),
        ("the price of Tea", []),
    ],
)
def test_texts_are_offered_in_the_languages_that_the_question_and_the_graph_share(graph, text, languages):
    expected = {f"{label} in {each}" for label in ("name", "definition", "motto") for each in languages}
    assert offered(graph, text).keys() == expected


@pytest.mark.parametrize(("thing", "name"), [("Tea", "Tee"), ("French toast", "Armer Ritter")])
def test_names_come_from_the_relation_that_has_them(graph, thing, name):
    text = f"{thing} in German"
    things = read_query(f'"{thing}"', graph.executor)
    query = t.Follow(things, (offered(graph, text)["name in german"].step,), language="de")
    assert replay(query, graph.parse(text)).query == query
    assert [row.first.label for row in graph.executor.run(query).rows] == [name]


def test_a_gold_query_is_never_learned_without_its_language(graph):
    assert graph.answers("the French motto of Tea", '"Tea".motto.lang("fr")') == ["Du calme"]
    with pytest.raises(Unwritable, match="language"):
        graph.answers("the motto of Tea", '"Tea".motto.lang("fr")')


def test_a_foreign_name_is_not_compared_as_the_thing_that_it_names(graph):
    text = "Is Tee the German name of Tea?"
    tea = read_query('"Tea"', graph.executor)
    name = t.Follow(tea, (offered(graph, text)["name in german"].step,), language="de")
    with pytest.raises(Unwritable, match="malformed"):
        replay(t.Compare(t.Comparison.EQUAL, name, tea), graph.parse(text))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_reshaped_query_keeps_its_language(graph, tmp_path, shape):
    asked = [Annotation("the motto of Tea in French", read_query('"Tea".motto.lang("fr")', graph.executor))]
    with KnowledgeBase(tmp_path) as scratch:
        for _, own in reshaped(Annotated(graph.executor, asked), scratch, shape, Random(0)):
            assert all(each.query.language == "fr" for each in own)


@pytest.mark.parametrize(
    ("text", "notation", "is_dropped"),
    [
        ("the French motto of Tea", '"Tea".motto', True),
        ("the Polish definition of Tea", '"Tea".definition', True),
        ("the broader term of Tea in German", '"Tea".broader', True),
        ("the German price of Tea", '"Tea".price', True),
        ("the French motto of Tea", '"Tea".motto.lang("fr")', False),
        ("the motto of Tea in English", '"Tea".motto', False),
        ("the price of the French drink Tea", '"Tea".price', False),
        ("terms with an origin in French", 'term.where(origin == "French")', False),
        ("Tea in French | its motto", '"Tea".motto', False),
    ],
)
def test_a_query_that_passes_over_the_language_is_dropped(graph, text, notation, is_dropped):
    parse = graph.parse(text)
    actions, _, _, query = replay(read_query(notation, graph.executor), parse)
    assert (
        query_ignores_language(Decoded(0, tuple(actions), query, None), parse, graph.executor) == is_dropped
    )


@pytest.mark.parametrize(
    "text", ["What is the motto of Tea in German?", "Tea's Polish motto", "Tea in Polish"]
)
def test_the_english_text_is_not_given_at_any_confidence(kb, text):
    reply = kb.ask(text, min_confidence=0)
    assert not {"Keep calm", "A brew"} & {each.label for each in reply.answers}


def test_a_graph_in_english_alone_is_shown_as_ever(tmp_path):
    (tmp_path / "tea.ttl").write_text(PREFIXES + ':Tea rdfs:label "Tea"@en-GB ; :motto "Keep calm"@en .')
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "tea.ttl")
        with kb.store.snapshot() as snapshot:
            assert not offered(Graph(snapshot), "Tea in English or French")
