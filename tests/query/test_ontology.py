"""What a graph's own vocabulary says holds."""

from dataclasses import replace

import pytest

PREFIXES = """
@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
"""
ZOO = """
:Mammal rdfs:subClassOf :Animal . :Primate rdfs:subClassOf :Mammal . :Dog rdfs:subClassOf :Mammal .
:Hound owl:equivalentClass :Dog . :Dog owl:disjointWith :Primate . :Rex owl:differentFrom :Fido .
:Nemo a :Animal . :Koko a :Primate . :Rex a :Dog, :Mammal . :Fido a :Hound .
:Egg rdfs:subClassOf :Hen . :Hen rdfs:subClassOf :Egg . :Henny a :Hen .

:mother rdfs:subPropertyOf :parent . :parent owl:inverseOf :child . :sire owl:equivalentProperty :father .
:father rdfs:subPropertyOf :parent . :parent rdfs:subPropertyOf :parent .
:Ann :mother :Eve . :Bob :parent :Eve . :Eve :child :Cal . :Ann :sire :Abe . :Bob :father :Abe .
:spouse a owl:SymmetricProperty . :Eve :spouse :Abe .
:within a owl:TransitiveProperty . :Soho :within :London . :London :within :England .
:Ping :within :Pong . :Pong :within :Ping .

:Poodles skos:broader :Pets . :Pets skos:broader :Life . :Life skos:narrower :Plants .

:Twain owl:sameAs :Clemens . :Snodgrass owl:sameAs :Clemens .
:Bard owl:sameAs :Shakespeare . :Shakespeare :wrote :Hamlet, :Lear .
:Twain a :Author ; :wrote :Sawyer ; :sales 5 ; :home :Hartford . :Clemens a :Author ; :wrote :Finn ;
    :sales 5 .

:Boat owl:equivalentClass [ owl:unionOf ( :Yacht :Dinghy ) ] . :Elva a :Yacht . :Fram a :Dinghy .
:Ketch owl:intersectionOf ( :Yacht :Rigged ) . :Gull a :Ketch . :Tide owl:oneOf ( :Ebb :Flood ) .
:Neap a :Tide .

:Q515 rdfs:label "city" . :Q5119 rdfs:label "capital" ; wdt:P279 :Q515 . :Q7 rdfs:label "seat" ;
    wdt:P279 :Q5119 .
:Lyon wdt:P31 :Q515 . :Paris wdt:P31 :Q5119 . :Hague wdt:P31 :Q7 .
"""
CHAIN = 1500


@pytest.fixture(scope="module")
def zoo(graph_of):
    return graph_of({"zoo.ttl": PREFIXES + ZOO})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("animal", "Fido; Koko; Nemo; Rex"),
        ("count(mammal)", "3"),
        ("dog", "Fido; Rex"),
        ("hound", "Fido; Rex"),
        ('"Koko" in animal', "yes"),
        ('"Nemo" in mammal', "no"),
        ('"Koko".type == "Animal"', "yes"),
        ('"Mammal".inv(type)', "Fido; Koko; Rex"),
        ('"Koko".type', "Primate"),
        ('"Primate".sub_class_of == "Animal"', "no"),
        ('"Primate".all(sub_class_of) == "Animal"', "yes"),
        ('"Hound".all(sub_class_of) == "Animal"', "yes"),
        ('"Animal".all(sub_class_of) == "Primate"', "no"),
        ('"Dog".sub_class_of', "Mammal"),
        ('"Dog".sub_class_of.inv(sub_class_of)', "Dog; Primate"),
        ('count("Animal".inv(sub_class_of))', "1"),
        ('"Primate".disjoint_with', "Dog"),
        ('"Fido".different_from == "Rex"', "yes"),
        ('"Primate" in animal', "no"),  # a class is not one of its members
        ("egg", "Henny"),
        ('"Ann".parent', "Abe; Eve"),
        ('"Eve".child', "Ann; Bob; Cal"),
        ('"Cal".parent', "Eve"),
        ('"Eve".inv(mother)', "Ann"),
        ('"Abe".inv(father)', "Ann; Bob"),
        ("count(owners(parent))", "3"),
        ('"Abe".spouse', "Eve"),
        ('"Soho".within', "England; London"),
        ('"England".inv(within)', "London; Soho"),
        ('"Ping".within', "Ping; Pong"),
        ('"Poodles".broader', "Pets"),
        ('"Poodles".all(broader)', "Life; Pets"),
        ('"Life".all_inv(broader)', "Pets; Plants; Poodles"),
        ('"Snodgrass".wrote', "Finn; Sawyer"),
        ('"Finn".inv(wrote)', "Twain"),
        ('"Bard".wrote', "Hamlet; Lear"),
        ('"Shakespeare".same_as.wrote', "Hamlet; Lear"),
        ("count(author)", "1"),
        ("sum(author, sales)", "5"),
        ('"Clemens" == "Twain"', "yes"),
        ('"Boat".inv(type)', "Elva; Fram; Gull"),
        ('"Gull" in yacht', "yes"),
        ('"Elva" in ketch', "no"),
        ("tide", "Ebb; Flood; Neap"),
        ("city", "Hague; Lyon; Paris"),
        ('"Hague" in city', "yes"),
        ('"capital" in city', "no"),
    ],
)
def test_axioms_hold(zoo, query, expected):
    assert zoo.answers(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            '"Koko" in animal',
            {"Koko type Primate", "Primate sub class of Mammal", "Mammal sub class of Animal"},
        ),
        ('"Fido" in dog', {"Fido type Hound", "Hound equivalent class Dog"}),
        ('"Ann".parent == "Eve"', {"Ann mother Eve", "mother sub property of parent"}),
        ('"Cal".parent', {"Eve child Cal", "parent inverse of child"}),
        ('"Ann".father', {"Ann sire Abe", "sire equivalent property father"}),
        ('"Abe".spouse', {"Eve spouse Abe", "spouse type Symmetric Property"}),
        ('"London".within', {"London within England"}),
        (
            '"Soho".within == "England"',
            {"Soho within London", "London within England", "within type Transitive Property"},
        ),
        ('"Twain".wrote == "Finn"', {"Twain same as Clemens", "Clemens wrote Finn"}),
        ('"Paris" in city', {"Paris P31 capital", "capital P279 city"}),
    ],
)
def test_the_axioms_that_were_used_are_evidence(zoo, query, expected):
    assert {*map(_squeezed, zoo.evidence(query))} == {*map(_squeezed, expected)}


def _squeezed(triple):
    return triple.lower().replace(" ", "")


def test_the_export_holds_nothing_that_was_only_implied(zoo):
    assert [line for line in zoo.kb.export() if line.startswith("<http://example.org/Soho>")] == [
        "<http://example.org/Soho> <http://example.org/within> <http://example.org/London> .\n"
    ]


def test_a_chain_may_be_longer_than_the_stack_is_deep(graph_of):
    links = "".join(f':c{at} rdfs:subClassOf :c{at + 1} ; rdfs:label "kind{at}" .\n' for at in range(CHAIN))
    graph = graph_of({"chain.ttl": f'{PREFIXES}{links} :Rex a :c0 . :c{CHAIN} rdfs:label "top" .'})
    (row,) = graph.run("top").rows
    assert (row.first.label, row.evidence.total) == ("Rex", CHAIN + 1)


def test_a_condition_on_a_step_stays_at_its_end(zoo, monkeypatch):
    """The planner would rather start from Abe, as it does in a large graph."""
    monkeypatch.setattr("kbqa.query.narrowing._FEW_FACTS", 0)
    monkeypatch.setattr("kbqa.query.narrowing._NARROWER", 0)
    query = zoo.tree('owners(parent).where(parent == "Abe")')
    walk = replace(query.condition.left, through=zoo.tree("owners(spouse).where(has(spouse))").condition)
    assert zoo.answers(replace(query, condition=replace(query.condition, left=walk))) == "Ann; Bob"
