from urllib.parse import urlencode

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import read_questions
from kbqa_api.server.app import create_app
from kbqa_api.server.gerbil import question_in
from kbqa_ingest import load

GRAPH = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:ATT rdfs:label "AT&T" ; :founder :Bell, :Hubbard ; :employees 150000 ; :motto "yes"@en .
:ATT :city "Zürich" ; :foundingDate "1885-03-03"^^<http://www.w3.org/2001/XMLSchema#date> .
:AT rdfs:label "AT" ; :founder :Other .
:Cpp rdfs:label "C++" ; :designer :Stroustrup .
:C rdfs:label "C" ; :designer :Ritchie .
"""
FORM = {"Content-Type": "application/x-www-form-urlencoded; charset=ISO-8859-1;charset=UTF-8"}
"""As GERBIL writes it. The body is UTF-8."""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gerbil")
    (folder / "graph.ttl").write_text(GRAPH)
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "graph.ttl")
        yield TestClient(create_app(kb))


def ask(client, question):
    response = client.post("/v1/gerbil", content=f"query={question}&lang=en", headers=FORM)
    (asked,) = response.json()["questions"]
    assert asked["question"] == [{"language": "en", "string": question}]
    return asked["answers"][0]


def uri(name):
    return {"type": "uri", "value": f"http://example.org/{name}"}


@pytest.mark.parametrize(
    ("question", "terms"),
    [
        ("Who is the founder of AT&T?", [uri("Bell"), uri("Hubbard")]),
        ("Who is the designer of C++?", [uri("Stroustrup")]),
        ("What is the motto of AT&T?", [{"type": "literal", "value": "yes", "xml:lang": "en"}]),
        (
            "How many employees does AT&T have?",
            [{"type": "literal", "value": "150000", "datatype": "http://www.w3.org/2001/XMLSchema#integer"}],
        ),
        (
            "How many founders does AT&T have?",
            [{"type": "literal", "value": "2", "datatype": "http://www.w3.org/2001/XMLSchema#integer"}],
        ),
        ("Où est né Xqzzy à 100%25?", []),
    ],
)
def test_one_bound_variable(client, question, terms):
    bindings = [{"answer": term} for term in terms]
    assert ask(client, question) == {"head": {"vars": ["answer"]}, "results": {"bindings": bindings}}


@pytest.mark.parametrize(("name", "boolean"), [("Stroustrup", True), ("Ritchie", False)])
def test_yes_and_no_are_booleans(client, name, boolean):
    assert ask(client, f"Did {name} design C++?") == {"head": {}, "results": {}, "boolean": boolean}


def test_the_reply_reads_as_qald(client, tmp_path):
    response = client.post("/v1/gerbil", params={"query": "Who is the designer of C++?"})
    (tmp_path / "qald.json").write_bytes(response.content)
    assert read_questions(tmp_path / "qald.json")[0].answers == ["http://example.org/Stroustrup"]


words = st.lists(st.sampled_from(["&lang=de", "query=", "&", "+", "%26", "="]) | st.text(), min_size=1).map(
    "".join
)


@given(words, words)
def test_any_question_survives_encoded_or_not(start, end):
    question = f"{start} {end}"
    assert question_in(f"query={question}&lang=en".encode()) == question
    assert question_in(urlencode({"lang": "en-GB", "query": question, "kb": "x"}).encode()) == question


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (b"", "query"),
        (b"question=Who is it?", "query"),
        (b"query=&lang=en", "empty"),
        (b"query=Wer ist das?&lang=de", "English"),
        (b"query=caf\xe9", "UTF-8"),
        (b"query=caf%E9", "UTF-8"),
        (b"query=" + b"x" * 501, "500"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_forms(client, problem, body, detail):
    assert detail in problem(client.post("/v1/gerbil", content=body), 422)


def test_a_reply_names_its_charset_and_gives_a_datatype_before_its_value(client):
    response = client.post("/v1/gerbil", content="query=What is the city of AT&T?&lang=en", headers=FORM)
    assert '"Zürich"' in response.content.decode(response.charset_encoding or "latin-1")
    (row,) = ask(client, "What is the founding date of AT&T?")["results"]["bindings"]
    assert list(row["answer"]) == ["type", "datatype", "value"]
