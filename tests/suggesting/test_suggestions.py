"""Suggestions and generated questions on small invented graphs, through each interface."""

import json
import subprocess
import sys

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kbqa import KnowledgeBase
from kbqa.errors import InputError
from kbqa.models.generator_inputs import SLOT, Style
from kbqa.models.inputs import PathText
from kbqa.suggesting import suggest
from kbqa.suggesting.wordings import question_about, shipped_generator, wordings
from kbqa_api.cli import app
from kbqa_api.server.suggesting import routes
from kbqa_ingest import load

KILNS = """name,launched,designed by,maximum temperature,workshop city,year,notes
Ember Nine,1981-04-02,Ida Venn,1300,Oslo,1990,{long} one
Old Bertha,1952-11-30,Olan Reik,1150,Lyon,1991,{long} two
Little Wren,2004-06-17,Ida Venn,980,Porto,1992,{long} three
Dragon Arch,1999-01-08,Zoë Lund,1400,Oslo,1993,{long} four
""".format(long="A long remark that nobody would ask for in so many words " * 2)


@pytest.fixture
def kb_of(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:

        def kb_of(name, text):
            (tmp_path / name).write_text(text, encoding="utf-8")
            load(kb, tmp_path / name, replace=True, force=True)
            return kb

        yield kb_of


@pytest.fixture
def kilns(kb_of):
    return kb_of("kilns.csv", KILNS)


def test_each_suggestion_is_answered_from_its_fact(kilns):
    suggestions = suggest(kilns, 100).suggestions
    assert len({each.question for each in suggestions}) == len(suggestions) >= 12
    for each in suggestions:
        assert each.fact in [
            triple for answer in kilns.ask(each.question).answers for triple in answer.triples
        ]
    assert {each.fact.relation.label for each in suggestions}.isdisjoint({"year", "notes"})


def test_relations_take_turns_and_a_seed_repeats(kilns):
    first = suggest(kilns, 4, seed=1)
    assert len({each.fact.relation.id for each in first.suggestions}) == 4
    assert first == suggest(kilns, 4, seed=1) != suggest(kilns, 4, seed=2)


@pytest.mark.parametrize(
    ("label", "target", "expected"),
    [
        ("glaze thickness", "number", "what is the glaze thickness of {}"),
        ("refurbished", "date", "when was {} refurbished"),
        ("consumes", "fuel", "which fuel does {} consume"),
    ],
)
def test_the_generator_copies_unseen_labels_into_their_grammar(label, target, expected):
    assert " ".join(wordings(PathText("kiln", ((label, True),), target))[0]) == expected


@settings(max_examples=30)
@given(st.text(max_size=30), st.text(max_size=60), st.booleans(), st.sampled_from(Style))
def test_any_label_gives_only_questions_with_one_subject(end, label, forward, style):
    fact = PathText(end, ((label, forward),), end)
    written = shipped_generator().write(fact, style, 3)
    assert [chance for chance, _ in written] == sorted((chance for chance, _ in written), reverse=True)
    assert all(words.count(SLOT) == 1 for _, words in written)


def test_a_name_is_put_in_as_it_is_spelled():
    wording = ("what", "is", SLOT, "'s", "size")
    assert question_about("{} a e.e.", "", wording) == "What is {} a e.e.'s size?"
    assert question_about("University of Ansa", "", wording) == "What is the University of Ansa's size?"
    assert question_about("The Sea Wolf", "", wording) == "What is The Sea Wolf's size?"


def test_several_objects_are_asked_for_in_the_plural(kb_of):
    kb = kb_of("teas.tsv", "Smoky_Dawn\tingredient\tGinger\nSmoky_Dawn\tingredient\tClove\n")
    assert "ingredients" in suggest(kb, 1).suggestions[0].question


def test_a_graph_without_capitals_gets_them_in_its_names(kb_of):
    kb = kb_of("teas.csv", "name,price\npearl of dawn,12\nt-7,3\n")
    assert {each.question.partition(" of ")[2] for each in suggest(kb).suggestions} == {
        "Pearl of Dawn?",
        "t-7?",
    }


def test_the_command_prints_what_the_library_gives_and_says_when_there_is_nothing(kilns, kb_of, tmp_path):
    def run(*options):
        return CliRunner().invoke(
            app, ["suggest", "--kb", str(tmp_path / "kb"), *options], catch_exceptions=False
        )

    expected = suggest(kilns, 3, 5)
    assert run("--count", "3", "--seed", "5").stdout.splitlines() == [
        each.question for each in expected.suggestions
    ]
    assert json.loads(run("--count", "3", "--seed", "5", "--json").stdout) == expected.model_dump()
    assert "from 1 to 200" in run("--count", "201").stderr
    kb_of("blank.nt", "_:a <http://example.org/next> _:b .\n")
    nothing = run()
    assert (nothing.exit_code, nothing.stdout) == (0, "") and "No question was found" in nothing.stderr


def test_a_count_out_of_range_is_refused(kilns):
    with pytest.raises(InputError, match="count is 0"):
        suggest(kilns, 0)


def test_the_route_follows_the_graph(kilns, kb_of):
    server = FastAPI()
    server.include_router(routes(kilns))
    with TestClient(server) as client:
        assert client.get("/v1/suggestions?count=2").json() == suggest(kilns, 2).model_dump()
        kb_of("teas.csv", "name,ingredient\nSmoky Dawn,Ginger\n")
        (only,) = client.get("/v1/suggestions?count=2").json()["suggestions"]
        assert only["fact"]["object"]["label"] == "Ginger"
        assert client.get("/v1/suggestions?count=51").status_code == 422


def test_suggesting_imports_no_torch():
    code = (
        "import sys, kbqa.suggesting.wordings as w; w.shipped_generator(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
