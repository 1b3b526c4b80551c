"""The student answers the plain questions, and hands the rest to the transformer."""

from random import Random

import pytest

from kbqa.answering.ranking import ranked_once, ranking_of
from kbqa.answering.turns import finished
from kbqa.knowledge_base import KnowledgeBase
from kbqa.limits import DEFAULT_MIN_CONFIDENCE
from kbqa.query.execution import execute
from kbqa.training.domains import held_back_domains
from kbqa.training.invented_graphs import InventedGraph
from kbqa.training.invented_questions import QuestionWriter


def is_guessed(ranking):
    return ranking.readings[0][1].understanding.is_guess


@pytest.mark.parametrize(
    ("question", "guessed"),
    [
        ("Where was Olan Reik born?", True),
        ("Who directed Salt Roads 2?", True),
        ("What is the favourite colour of Olan Reik?", False),
        ("Where was the director of Salt Roads 2 born?", False),
    ],
)
def test_only_a_plain_question_is_left_to_the_student(town, question, guessed):
    with town.store.snapshot() as graph:
        answerer = town.answerer(graph)
        assert is_guessed(answerer.rank(answerer.search(question, graph))) == guessed


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    """Of all kinds, unanswerable ones included, on a domain that no network trained on."""
    random, (domain, other, *_) = Random(0), held_back_domains()
    invented = InventedGraph(domain, "typed", random)
    with KnowledgeBase(tmp_path_factory.mktemp("invented") / "kb") as kb:
        kb.store.write([invented.batch()], "replace")
        with kb.store.snapshot() as graph:
            answerer, questions = kb.answerer(graph), QuestionWriter(invented, other, random).questions(300)
            yield answerer.model, [answerer.search(gold.question, graph) for gold in questions]


def test_a_guess_that_stands_is_what_the_transformer_would_answer(searches):
    model, searches = searches
    agreements = []
    for search in searches:
        if (ranking := finished(ranking_of(search, model))) and is_guessed(ranking):
            closely = finished(ranked_once(search, model, may_guess=False))
            agreements.append(
                closely.readings[0][1].query == ranking.readings[0][1].query
                and closely.confidence >= DEFAULT_MIN_CONFIDENCE
            )
    assert len(agreements) > 100
    assert sum(agreements) >= 0.97 * len(agreements)


def test_the_quick_way_to_a_readings_answers_finds_what_its_query_does(searches):
    pairs = [(search, reading.query) for search in searches[1][:60] for reading in search.readings()]
    assert len(pairs) > 60
    for search, query in pairs:
        assert search.answers(query) == {each.node.key for each in execute(query, search.graph).found}


def test_a_plain_word_keeps_its_best_known_namesakes_and_a_name_keeps_all(kb_of):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    lines = [f'<urn:x:{n}> {label} "Home" .\n<urn:x:{n}> <urn:x:genre> "g{n}" .\n' for n in range(30)]
    lines += [f'<urn:x:ida> {label} "Ida Venn" .\n<urn:x:ida> <urn:x:likes> <urn:x:17> .\n']
    kb = kb_of("homes.nt", "".join(lines))
    with kb.store.snapshot() as graph:

        def homes(question):
            links = kb.answerer(graph).search(question, graph).links.values()
            return [link.nodes[0] for each in links for link in each if link.name == "Home"]

        plain = homes("What is the home town of Ida Venn?")
        assert len(plain) < 30
        assert graph.node_keys(["urn:x:17"])["urn:x:17"] in plain
        assert len(homes("what is the genre of home")) == len(homes("Does Ida Venn like Home?")) == 30
