import networkx
import pytest
import rdflib
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbqa import KnowledgeBase
from kbqa.ntriples import line
from kbqa.reply import Answer, Item, Reply, Triple
from kbqa.store.protocol import Term
from kbqa_ingest import load

EX = rdflib.Namespace("http://example.org/")
FILMS = """
@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Alien :director :Ridley_Scott ; :composer :Jerry_Goldsmith ; :budget "011000000"^^xsd:integer ;
    :tagline "In \\"space\\" no one can hear you scream"@en-gb ; :rating "R" ;
    :performance [ :actor :Sigourney_Weaver ; :character :Ripley ], [ :actor :John_Hurt ; :character :Kane ] .
"""


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    (folder / "films.ttl").write_text(FILMS)
    (folder / "bare.tsv").write_text("Salt Roads\tauthor\tNalo Hopkinson\nDune\tauthor\tFrank Herbert\n")
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "films.ttl", folder / "bare.tsv")
        yield kb


def parsed(text):
    """With each number and each blank node's label as it is in the text."""
    labels = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdflib, "NORMALIZE_LITERALS", False)
        graph = rdflib.Graph().parse(data=text, format="nt", bnode_context=labels)
    written = {node: rdflib.BNode(label) for label, node in labels.items()}
    return {tuple(written.get(term, term) for term in triple) for triple in graph}


def reply_with(*triples):
    answer = Answer(id=None, label="yes", triples=list(triples))
    return Reply.declined("Is it?", "").model_copy(update={"answers": [answer]})


@pytest.mark.parametrize(
    ("question", "size"),
    [
        ("Who is the director of Alien?", 1),
        ("What is the budget of Alien?", 1),
        ("What is the tagline of Alien?", 1),
        ("What is the rating of Alien?", 1),
        ("Who are the actors in Alien?", 4),
        ("Who is the author of Salt Roads?", 1),
    ],
)
def test_the_evidence_is_part_of_the_export_and_answers_the_sparql(films, question, size):
    reply = films.ask(question, min_confidence=0)
    graph = reply.to_rdflib()
    assert len(graph) == reply.to_networkx().number_of_edges() == size
    assert set(graph) < parsed("".join(films.export()))
    assert len(graph.query(reply.sparql)) == reply.total


def test_networkx_has_the_stored_direction_with_labels(films):
    graph = films.ask("Which film did Ridley Scott direct?").to_networkx()
    assert list(graph.edges(keys=True, data="label")) == [
        (str(EX.Alien), str(EX.Ridley_Scott), str(EX.director), "director")
    ]
    assert networkx.get_node_attributes(graph, "label")[str(EX.Ridley_Scott)] == "Ridley Scott"


def test_a_value_is_not_its_namesake_and_a_shared_triple_is_one_edge():
    film, year = Item(id="1984", label="1984"), Item(id=None, label="1984")
    released, set_in = (Triple(subject=film, relation=Item(id=id, label=id), object=year) for id in "ab")
    graph = reply_with(released, set_in, released).to_networkx()
    assert (list(graph), graph.number_of_edges()) == (["1984", rdflib.Literal("1984")], 2)


def test_a_declined_question_has_empty_graphs(films):
    reply = films.ask("Who directed Qwxzvk?")
    assert (len(reply.to_rdflib()), len(reply.to_networkx())) == (0, 0)


@settings(max_examples=50)
@given(id=st.text(min_size=1), text=st.text(), datatype=st.sampled_from(["string", "integer", "anyURI"]))
@example(id="a b", text="007", datatype="integer")
def test_any_id_and_value_is_the_term_that_the_export_writes(id, text, datatype):
    value = Term(text, str(rdflib.XSD[datatype]))
    entity, item = Item(id=id, label="x"), Item(id=None, label=text, datatype=value.datatype)
    triple = Triple(subject=entity, relation=Item(id=str(EX.p), label="p"), object=item)
    assert set(reply_with(triple).to_rdflib()) == parsed(line(id, str(EX.p), value))
