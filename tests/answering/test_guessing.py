"""The early exit answers the plain questions, and hands the rest to the parser."""

from random import Random

import pytest

from kbqa.knowledge_base import KnowledgeBase
from kbqa.limits import DEFAULT_MIN_CONFIDENCE
from kbqa.training.domains import held_back_domains
from kbqa.training.invented_graphs import InventedGraph
from kbqa.training.invented_questions import QuestionWriter


def early_answer(answerer, text, graph):
    analysis = answerer.analysis(text, graph)
    return None if analysis.parsed else analysis


@pytest.mark.parametrize(
    ("question", "guessed"),
    [
        ("Where was Olan Reik born?", True),
        ("Who directed Salt Roads 2?", True),
        ("What is the favourite colour of Olan Reik?", False),
        ("Where was the director of Salt Roads 2 born?", False),
    ],
)
def test_only_a_plain_question_exits_early(town, question, guessed):
    with town.store.snapshot() as graph:
        assert bool(early_answer(town.answerer(graph), question, graph)) == guessed


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    """Of all kinds, unanswerable ones included, on a domain that no network trained on."""
    random, (domain, other, *_) = Random(0), held_back_domains()
    invented = InventedGraph(domain, "typed", random)
    with KnowledgeBase(tmp_path_factory.mktemp("invented") / "kb") as kb:
        kb.store.write([invented.batch()], "replace")
        with kb.store.snapshot() as graph:
            answerer, questions = kb.answerer(graph), QuestionWriter(invented, other, random).questions(300)
            yield answerer, [answerer.search(gold.question, graph) for gold in questions]


def test_an_early_answer_is_what_the_whole_way_through_would_give(searches):
    answerer, searches = searches
    agreements, sure = [], 0
    for search in searches:
        if early := early_answer(answerer, search.question.text, search.graph):
            confidence, best = answerer.candidates(search, answerer.one_fact(search)).ranked(
                answerer.model.ranker
            )[0]
            own = early.ranked[0][1].run(search.executor)
            agreements.append(own.outcome() == best.outcome())
            sure += agreements[-1] and confidence >= DEFAULT_MIN_CONFIDENCE
    assert len(agreements) > 70
    assert sum(agreements) >= 0.97 * len(agreements)
    assert sure >= 0.9 * len(agreements)  # the ranker has not learned from questions that exit


def test_the_quick_way_to_a_readings_answers_finds_what_its_query_does(searches):
    pairs = [(search, reading.query) for search in searches[1][:60] for reading in search.readings()]
    assert len(pairs) > 60
    for search, query in pairs:
        assert search.answers(query) == {each.first.key for each in search.run(query).rows}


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


def test_a_name_is_no_plural_of_a_code(kb_of):
    kb = kb_of(
        "places.ttl",
        """@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :Morocco skos:prefLabel "Morocco" ; skos:altLabel "MAR" ; :continent :Africa .""",
    )
    assert kb.ask("Which continent is MAR in?").total == 1
    assert kb.ask("Which continent is Mars in?").total == 0
