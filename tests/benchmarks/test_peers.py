"""The logic of `make bench`, which its figures rest on. Nothing is timed."""

import re
from functools import partial
from pathlib import Path

import pyoxigraph
import pytest
from peers import report
from peers.contenders import Contender, Outcome, in_turns, race, right, start_kbqa
from peers.scale import is_exact
from peers.servers import ask_each, post, serving
from peers.vector_search import facts_of, reply_from
from peers.workshop import SMALL_FACTS, Workshop

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion
from kbqa_ingest import load

GOLDS = [
    GoldQuestion(question="Who is the director of Alien?", answers=["Ridley Scott"]),
    GoldQuestion(question="Who is the director of Jaws?", answers=["Somebody Else"]),
]
# A second opinion on the answers: each kind of wording as SPARQL. `<0>` is whatever bears the first name.
PATTERNS = {
    "Where was the director of (.*) born": "?x { <0> :director/:place_of_birth/n: ?x }",
    "In which country was the director of (.*) born": "?x { <0> :director/:place_of_birth/:country/n: ?x }",
    "Which films were directed by people born in (.*)": "?x { <0> ^:place_of_birth/^:director/n: ?x }",
    "Who was born in (.*) and is a national of (.*)": "?x { [] :place_of_birth <0>;"
    " :nationality <1>; n: ?x }",
    "How many people were born in (.*)": "(COUNT(DISTINCT ?p) AS ?x) { ?p :place_of_birth <0> }",
    "Who is the tallest person from (.*)": "?x { [] :nationality <0>; :height ?h; n: ?x"
    " { SELECT (MAX(?any) AS ?h) { <0> ^:nationality/:height ?any } } }",
    "Who was born first, (.*) or (.*)": "?x { ?a :date_of_birth ?one; n: ?x. ?b :date_of_birth ?two"
    " VALUES (?a ?b) { (<0> <1>) (<1> <0>) } FILTER(?one < ?two) }",
    "Is (.*) in (.*)": '(IF(EXISTS { <0> :country <1> }, "yes", "no") AS ?x) {}',
    "How tall is (.*)": "?x { <0> :height ?x }",
}
PREFIXES = {"": "http://example.org/", "n": "http://rdf.freebase.com/ns/type.object.name"}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    (folder / "films.tsv").write_text("Alien\tdirector\tRidley Scott\nJaws\tdirector\tSteven Spielberg\n")
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "films.tsv")
    return folder / "kb"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    shop = Workshop(Path(), tmp_path_factory.mktemp("work"), SMALL_FACTS, rounds=1)
    store = pyoxigraph.Store()
    store.load(path=shop.graph_file(SMALL_FACTS))
    return shop.exams(SMALL_FACTS), partial(store.query, prefixes=PREFIXES)


def section(value):
    ratio = report.Ratio(name="speed", value=value)
    return report.Section(title="T", method="M", rows=[["a"], ["b"]], ratios=[ratio], bars={}, unit="")


def test_a_partial_run_keeps_the_other_results_and_the_written_text(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"Above.\n{report.START}\n{report.END}\nBelow.\n")
    for name, value in (("one", 3.1), ("two", 3.2), ("one", 3.3)):
        report.save(tmp_path, name, section(value))
        report.write_into(page, report.summary(report.saved(tmp_path), ["one", "two", "three"]))
    text = page.read_text()
    assert text.startswith("Above.\n") and text.endswith("\nBelow.\n")
    assert re.findall(r"3\.\dx", text) == ["3.3x", "3.2x"]
    assert "Not measured: `three`." in text


def test_the_manual_shows_the_saved_results():
    docs = Path(__file__).parents[2] / "docs"
    summary, details = ((docs / name).read_text("utf-8") for name in ("benchmarks.md", "measurements.md"))
    assert all(text.count(report.START) == text.count(report.END) == 1 for text in (summary, details))
    for each in report.saved(docs).values():
        assert report.details(each) in details
        assert all(row in summary for row in report.ratios([each]).splitlines())


def test_each_system_goes_first_in_turn():
    assert "".join(name for _, name in in_turns("ab", 3)) == "abbaab"


def test_a_race_asks_each_question_once_and_scores_it(films):
    start = partial(start_kbqa, films)
    outcomes = race({"kbqa": Contender(start, [], GOLDS)})["kbqa"]
    assert [outcome.reply.question for outcome in outcomes] == [gold.question for gold in GOLDS]
    assert right(outcomes) == 0.5
    with pytest.raises(ValueError, match="twice"):
        race({"kbqa": Contender(start, GOLDS[:1], GOLDS)})


def test_the_clients_keep_replies_in_order_and_count_no_refusal(films):
    with serving(films) as server:
        replies = ask_each(server, GOLDS, clients=4).replies()
        assert [reply.answers[0].label for reply in replies] == ["Ridley Scott", "Steven Spielberg"]
        with pytest.raises(RuntimeError, match="refused"):
            post(server, "/v1/ask", [{"question": ""}], clients=1)


def test_vector_search_answers_with_the_end_that_is_not_named(films):
    alien = next(fact for fact in facts_of(films) if fact.subject.label == "Alien")
    assert reply_from("Who directed Alien?", alien).answers[0].label == "Ridley Scott"
    reply = reply_from("What did Scott direct?", alien)
    assert reply.answers[0].label == "Alien"
    for answers, exact in ((["Alien"], True), (["Alien", "Legend"], False), (["Legend"], False)):
        assert is_exact(Outcome(GoldQuestion(question="?", answers=answers), 0, reply)) == exact


@pytest.mark.parametrize("wording", PATTERNS)
def test_generated_answers_agree_with_sparql(generated, wording):
    exams, query = generated
    golds = [gold for gold in exams.harder.questions + exams.one_fact.questions if gold.kind != "typo"]
    found = [(gold, match) for gold in golds if (match := re.fullmatch(wording + r"\?", gold.question))]
    assert found
    for gold, match in found:
        sparql = f"SELECT {PATTERNS[wording]}"
        for place, name in enumerate(match.groups()):
            [[node]] = query(f'SELECT ?e {{ ?e n: "{name}"@en; a ?type }}')
            sparql = sparql.replace(f"<{place}>", str(node))
        assert sorted({row["x"].value for row in query(sparql)}) == gold.answers


def test_a_crowded_name_has_57_bearers(generated):
    exams, query = generated
    rows = query("SELECT ?name { ?e n: ?name } GROUP BY ?name HAVING (COUNT(?e) >= 57)")
    crowded = [row["name"].value for row in rows]
    golds = [gold for gold in exams.one_fact.questions if gold.kind == "57 namesakes"]
    assert len(golds) == 100
    assert all(any(name in gold.question for name in crowded) for gold in golds)
