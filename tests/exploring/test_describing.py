import re

import pytest

from kbqa import exploring
from kbqa.browsing import UnknownEntity, entity_facts
from kbqa.errors import InputError
from kbqa.exploring.naming import resolve


def test_a_paragraph(kb_of):
    kb = kb_of("""
        :Velm a :Island ; rdfs:comment "rock in the sea" ; :locatedIn :Norway ; :owner :Ann ;
            :town :Ash, :Birch, :Cedar, :Dale .
        :Bo :placeOfBirth :Velm .
    """)
    assert exploring.describe(kb, "velm").text == (
        "Velm: rock in the sea. Velm is an Island. Velm is located in Norway. The owner of Velm is Ann, and "
        "the towns are Ash, Birch, Cedar and others. Velm is the place of birth of Bo."
    )


def test_every_name_and_value_is_cited_and_every_citation_is_stored(demo):
    with demo.store.snapshot() as graph:
        ids = {subject.text for subject, relation, _ in graph.triples() if relation.endswith("#type")}
    assert len(ids) > 50
    for id in ids:
        described, stored = exploring.describe(demo, id), entity_facts(demo, id, 1000).triples
        facts = [each for each in described.triples if each.object.label != described.entity.description]
        assert [triple for triple in facts if triple not in stored] == []
        rest = described.text
        names = {end.label for triple in described.triples for end in (triple.subject, triple.object)}
        for name in sorted(names, key=len, reverse=True):
            assert name in described.text
            rest = rest.replace(name, "")
        assert not re.search(r"[A-Z\d]", rest.replace("The ", "")), rest


def test_rows_of_one_name_are_described_together(kb_of):
    kb = kb_of(
        "Name,Born,Prize\nAnn Lee,1867-11-07,Physics\nAnn Lee,1867-11-07,Chemistry\nBo,1900-01-01,Peace\n",
        "csv",
    )
    text = exploring.describe(kb, "Ann Lee").text
    assert text == "Ann Lee was born on 1867-11-07. The prizes of Ann Lee are Chemistry and Physics."


def test_namesakes_need_an_id_unless_one_stands_out(kb_of):
    kb = kb_of(':a rdfs:label "Velm" ; rdfs:comment "a ship" ; :p :X . :b rdfs:label "Velm" ; :p :Y .')
    with pytest.raises(InputError, match=r"(?s)names several.*example.org/a  Velm: a ship.*example.org/b"):
        exploring.describe(kb, "Velm")
    assert exploring.describe(kb, "http://example.org/a").entity.description == "a ship"
    kb_of(":b :p :Z, :W .")
    assert exploring.describe(kb, "Velm").entity.id == "http://example.org/b"


@pytest.mark.parametrize(
    ("name", "message"),
    [("Zzyzx", "Check the spelling"), ("Ridley Scoot", "Ridley Scott"), ("Curie", "Pierre Curie")],
)
def test_an_unknown_name_is_never_guessed(demo, name, message):
    with pytest.raises(UnknownEntity, match=message):
        exploring.describe(demo, name)


@pytest.mark.parametrize("name", ["Ann Lee", "Lee"])
def test_all_rows_of_one_name_are_meant(kb_of, name):
    kb = kb_of("Name,Visit\n" + "".join(f"Ann Lee,{n}\n" for n in range(350)), "csv")
    assert len(set(resolve(kb, name).ids)) == 350


def test_a_crowd_of_namesakes_hides_no_rival(kb_of):
    kb = kb_of("".join(f':v{n} rdfs:label "Velm" ; :p :X .' for n in range(150)))
    kb_of(":Port_Velm :p :W, :Y, :Z .").add_alias("http://example.org/Port_Velm", "Velm")
    assert resolve(kb, "Velm").ids == ["http://example.org/Port_Velm"]


def test_nodes_that_are_the_same_share_their_facts(kb_of):
    kb = kb_of("""
        :Twain :home :Hartford ; <http://www.w3.org/2002/07/owl#sameAs> :Clemens .
        :Snodgrass <http://www.w3.org/2002/07/owl#sameAs> :Clemens ; :spouse :Olivia .
    """)
    described = exploring.describe(kb, "Twain")
    assert described.text == "The home of Twain is Hartford, and the spouse is Olivia."
    assert len(described.triples) == 4
