"""Questions use what a graph knows of itself: keys, units, classes, axioms and statements. Model-written."""

import time

import pytest

from kbqa import KnowledgeBase, limits
from kbqa.answering import request
from kbqa.limits import QueryTimeout
from kbqa_ingest import load

PREFIXES = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wb: <http://wikiba.se/ontology#> .
"""
GARAGE = """
:Sedan rdfs:subClassOf :Car . :Coupe rdfs:subClassOf :Car . :Car rdfs:subClassOf :Vehicle .
:Aria a :Sedan ; :parkedIn :Basement . :Bolero a :Sedan . :Comet a :Coupe . :Duster a :Vehicle .
:supplies owl:inverseOf :suppliedBy . :Quarry :supplies :Kiln . :Depot :suppliedBy :Kiln .
:father rdfs:subPropertyOf :parent . :mother rdfs:subPropertyOf :parent .
:Nils :father :Odd ; :mother :Randi .
:a rdfs:label "Tove Berg" ; :phone "555 0199" ; :reportsTo :b . :b rdfs:label "Una Holt" .
:c rdfs:label "T. Berg" ; owl:sameAs :a ; :office "Annex" .
"""
LABELS = {
    "Q1": "Edda Rask",
    "Q2": "Finn Aas",
    "Q3": "Geir Moe",
    "Q4": "Bergen",
    "Q5": "Narvik",
    "Q6": "Silver Quill",
    "Q7": "Amber Medal",
    "Q8": "Hanne Lie",
    "P26": "spouse",
    "P19": "place of birth",
    "P22": "father",
    "P166": "award received",
    "P580": "start time",
    "P582": "end time",
    "P585": "point in time",
}
STATEMENTS = (
    "".join(f'wd:{id} rdfs:label "{label}"@en .\n' for id, label in LABELS.items())
    + """
wd:Q1 a wb:Item ; wdt:P26 wd:Q3 ; p:P26 s:a, s:b ; wdt:P19 wd:Q4 ; p:P19 s:c, s:d ; wdt:P22 _:x ; p:P22 s:e ;
    wdt:P166 wd:Q6, wd:Q7 ; p:P166 s:f, s:g .
s:a a wb:Statement ; wb:rank wb:NormalRank ; ps:P26 wd:Q2 ;
    pq:P580 "1961-02-03"^^xsd:date ; pq:P582 "1975-04-05"^^xsd:date .
s:b a wb:Statement, wb:BestRank ; wb:rank wb:PreferredRank ; ps:P26 wd:Q3 ; pq:P580 "1980-06-07"^^xsd:date .
s:c a wb:Statement, wb:BestRank ; wb:rank wb:NormalRank ; ps:P19 wd:Q4 .
s:d a wb:Statement ; wb:rank wb:DeprecatedRank ; ps:P19 wd:Q5 .
s:e a wb:Statement, wb:BestRank ; wb:rank wb:NormalRank ; ps:P22 _:y .
s:f a wb:Statement, wb:BestRank ; wb:rank wb:NormalRank ; ps:P166 wd:Q6 ; pq:P585 "1988-01-02"^^xsd:date .
s:g a wb:Statement, wb:BestRank ; wb:rank wb:NormalRank ; ps:P166 wd:Q7 ; pq:P585 "1993-01-02"^^xsd:date .
wd:Q8 a wb:Item ; wdt:P19 wd:Q5 ; p:P19 s:h .
s:h a wb:Statement, wb:BestRank ; wb:rank wb:NormalRank ; ps:P19 wd:Q5 .
"""
)
FILES = {
    "garage": {"garage.ttl": PREFIXES + GARAGE},
    "statements": {"statements.ttl": PREFIXES + STATEMENTS},
    "music": {
        "bands.csv": "band_id,name\n101,Red Meridian\n102,Velvet Anvil\n",
        "songs.csv": """song_id,title,band_id,milliseconds,released,chart move
101,Songs of the Quarry,101,720000,2024-03-05,-2
102,The Longest Winter,101,200000,2024-03-19,2
103,Night Tram,102,900000,2024-07-01,5
""",
    },
}


@pytest.fixture(scope="module")
def graphs(tmp_path_factory, new_location):
    graphs = {}
    for name, files in FILES.items():
        folder = tmp_path_factory.mktemp(name)
        for file, text in files.items():
            (folder / file).write_text(text)
        graphs[name] = KnowledgeBase(new_location())
        load(graphs[name], *(folder / file for file in files))
    yield graphs
    for kb in graphs.values():
        kb.close()


def labels(reply):
    return sorted(answer.label for answer in reply.answers)


@pytest.mark.parametrize(
    ("graph", "question", "expected"),
    [
        ("music", "How many songs are there?", ["3"]),
        ("music", "How many songs does Red Meridian have?", ["2"]),
        ("music", "How many songs are explicit?", []),
        ("music", "What is the longest song?", ["Night Tram"]),
        ("music", "What is the song id of Night Tram?", ["103"]),
        ("music", "What is the band of song 101?", ["Red Meridian"]),
        ("music", "What is the average song id?", []),
        ("music", "How many songs are longer than 10 minutes?", ["2"]),
        ("music", "How many songs were released in March 2024?", ["2"]),
        ("music", "Which song has a chart move of -2?", ["Songs of the Quarry"]),
        ("music", "Which song has a chart move of 2?", ["The Longest Winter"]),
        ("garage", "How many cars are there?", ["3"]),
        ("garage", "How many vehicles are there?", ["4"]),
        ("garage", "List all cars", ["Aria", "Bolero", "Comet"]),
        ("garage", "Is Aria a vehicle?", ["yes"]),
        ("garage", "Is a sedan a coupe?", ["no"]),
        ("garage", "Is a vehicle a sedan?", ["no"]),
        ("garage", "List the vehicles", ["Aria", "Bolero", "Comet", "Duster"]),
        ("garage", "What are the subclasses of car?", ["Coupe", "Sedan"]),
        ("garage", "Is Duster a car?", ["no"]),
        ("garage", "Is a sedan a vehicle?", ["yes"]),
        ("garage", "What does the Kiln supply?", ["Depot"]),
        ("garage", "What supplies the Kiln?", ["Quarry"]),
        ("garage", "What supplies the Depot?", ["Kiln"]),
        ("garage", "Who are the parents of Nils?", ["Odd", "Randi"]),
        ("garage", "Who is the mother of Nils?", ["Randi"]),
        ("garage", "What is the office of Tove Berg?", ["Annex"]),
        ("garage", "Who reports to Tove Berg?", []),
        ("garage", "Does Una Holt report to Tove Berg?", ["no"]),
        ("statements", "Who is the spouse of Edda Rask?", ["Geir Moe"]),
        ("statements", "Who was the spouse of Edda Rask in 1970?", ["Finn Aas"]),
        ("statements", "Who was the spouse of Edda Rask in 1977?", []),
        ("statements", "Where was Edda Rask born?", ["Bergen"]),
        ("statements", "Was Edda Rask born in Narvik?", ["no"]),
        ("statements", "Who was born in Narvik?", ["Hanne Lie"]),
        ("statements", "When did Edda Rask receive the Amber Medal?", ["1993-01-02"]),
    ],
)
def test_answers(graphs, graph, question, expected):
    reply = graphs[graph].ask(question)
    assert labels(reply) == expected, reply.text


def test_an_unknown_value_is_said_to_be_unknown(graphs):
    reply = graphs["statements"].ask("Who is the father of Edda Rask?", min_confidence=0)
    assert (reply.answers, reply.reason) == ([], "The graph says that the father of Edda Rask is unknown.")


@pytest.mark.parametrize("question", ["Who is Edda Rask?", "What is Edda Rask?", "What type is Edda Rask?"])
def test_wikidatas_own_records_are_never_shown(graphs, question):
    reply = graphs["statements"].ask(question, min_confidence=0)
    triples = [triple for answer in reply.answers for triple in answer.triples]
    shown = {*labels(reply), *(triple.object.label for triple in triples)}
    assert shown.isdisjoint({"Statement", "Best Rank", "Item", "Narvik"})
    assert not any(label.startswith("_:") for label in shown)
    assert triples or "type" in question


def test_an_age_goes_up_where_a_date_of_birth_goes_down(kb_of):
    kb = kb_of("crew.csv", "Name,Age\nAda Quill,61\nBo Marsh,24\nCy Dunn,45\n")
    assert labels(kb.ask("Who is the oldest?")) == ["Ada Quill"]
    assert labels(kb.ask("Who is younger than 40?")) == ["Bo Marsh"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the total number of rooms in Devon?", ["42"]),
        ("How many inns were closed?", []),
        ("Do Sea Rest and Oak Arms have the same county?", ["yes"]),
    ],
)
def test_the_rows_of_a_table_do_not_stand_in_for_what_is_asked(kb_of, question, expected):
    kb = kb_of("inns.csv", "Name,County,Rooms\nSea Rest,Devon,30\nOak Arms,Devon,12\nFell Top,Cumbria,8\n")
    assert labels(kb.ask(question)) == expected


def test_many_namesakes_are_answered_and_obey_the_time_limit(kb_of, monkeypatch):
    rows = (f"{n},{'John Smith' if n < 5000 else f'Ann {n} Lee'},{30_000 + n}\n" for n in range(10_000))
    kb, question = kb_of("staff.csv", "id,Name,Salary\n" + "".join(rows)), "What is the salary of John Smith?"
    assert kb.ask(question).total == 5000
    # By this thread's own clock, which a busy machine does not move.
    for module in (limits, request):
        monkeypatch.setattr(module, "monotonic", time.thread_time)
    start = time.thread_time()
    with pytest.raises(QueryTimeout):
        kb.ask(question, timeout=0.005)
    assert time.thread_time() - start < 0.205
