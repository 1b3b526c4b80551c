import json
import socket

import pytest
import rdflib
from rdflib.compare import isomorphic

from kbqa.errors import InputError
from kbqa_ingest import load, preview, remove

TURTLE = """@prefix e: <http://e.org/> .
e:a e:p [ e:q "Zoë"@en, 12 ; e:r ( e:b e:c ) ] .
"""
XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">
<rdf:Description rdf:about="http://e.org/a"><e:p>{}</e:p></rdf:Description>
</rdf:RDF>"""


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("syntax", "suffix"), [("turtle", "ttl"), ("trig", "trig"), ("xml", "rdf"), ("json-ld", "jsonld")]
)
def test_every_syntax_gives_the_graph_once(bench, syntax, suffix, named):
    graph = rdflib.Graph().parse(data=TURTLE)
    name, content = f"g.{suffix}" if named else "download", graph.serialize(format=syntax)
    bench.load(name, content)
    assert bench.load(name, content).added == 0
    assert isomorphic(graph, rdflib.Graph().parse(data="".join(bench.kb.export()), format="nt"))


def test_relative_iris_are_the_same_ids_as_in_ntriples(bench):
    bench.load("g.ttl", "@prefix : <#> . <a> :p </b> .")
    assert bench.triples() == {("a", "#p", "/b")}
    bench.load("g.ttl", "<a> <#p> </b> .", base="http://e.org/x/y", replace=True)
    assert bench.triples() == {("http://e.org/x/a", "http://e.org/x/y#p", "http://e.org/b")}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.ttl", TURTLE + "e:a e:p .\n", "line 3: not valid Turtle"),
        ("g.ttl", TURTLE[:-12], "line 2"),
        ("g.ttl", "<a> <b> <c .\n<d> <e> <f> .\n<g> <h> <i> .", "Turtle"),
        ("g.ttl", TURTLE.encode("cp1252"), "--encoding"),
        ("g.rdf", XML.format("x")[:-11], "line 2: not valid XML"),
        ("g.rdf", XML.format("<e:x><e:p>" * 60 + "</e:p></e:x>" * 60), "nested more than 100"),
        ("g.jsonld", '{"@id": "a",\n"p": ', "line 2: not valid JSON"),
        ("g.jsonld", '{"p":' * 150 + "1" + "}" * 150, "nested more than 100"),
        ("g.jsonld", "[" * 100_000, "nested more than 100"),
        ("g.jsonld", '{"p": {"@value": "x", "@language": "en."}}', "no language tag"),
        ("g.jsonld", '{"@id": 5, "p": "x"}', "not valid JSON-LD"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_refuses_the_document(bench, name, content, message):
    with pytest.raises(InputError, match=message):
        bench.load(name, content)
    assert not (bench.folder / "kb").exists()


@pytest.mark.parametrize(("tag", "ending"), [("en_US", '"x"@en-us .\n'), ("", '"x" .\n')])
def test_loose_language_tags_are_mended(bench, tag, ending):
    bench.load("g.rdf", XML.format("x").replace("<e:p>", f'<e:p xml:lang="{tag}">'))
    assert next(bench.kb.export()).endswith(ending)
    assert bench.load("export.nt", "".join(bench.kb.export())).added == 0


def test_deep_turtle_loads(bench):
    assert bench.load("g.ttl", "<a> <p> " + "[ <p> " * 5000 + "1" + "]" * 5000 + ".").triples == 5001


def test_xml_in_another_encoding(bench):
    content = '<?xml version="1.0" encoding="ISO-8859-1"?>\n' + XML.format("Zoë")
    bench.load("g.rdf", content.encode("latin-1"), encoding="latin-1")
    assert bench.objects() == {("Zoë", "string")}


def test_xml_entities_expand_only_within_the_file_and_a_limit(bench):
    bench.load("g.rdf", '<!DOCTYPE r [<!ENTITY x "abc">]>' + XML.format("&x;"))
    assert bench.objects() == {("abc", "string")}
    other = bench.file("other.txt", "text of another file")
    with pytest.raises(InputError, match="another file"):
        bench.load("g.rdf", f'<!DOCTYPE r [<!ENTITY x SYSTEM "{other.as_uri()}">]>' + XML.format("&x;"))
    growing = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(5))
    with pytest.raises(InputError, match="expands"):
        bench.load("g.rdf", f'<!DOCTYPE r [<!ENTITY e0 "ha">{growing}]>' + XML.format("x"))


@pytest.mark.parametrize("imported", [False, True])
def test_a_remote_context_is_not_fetched(bench, imported):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/context"
        with pytest.raises(InputError, match="does not fetch"):
            bench.load(
                "g.jsonld", json.dumps({"@context": {"@import": url} if imported else [url], "p": "x"})
            )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_schema_org_context_is_built_in(bench):
    bench.load("g.json", '{"@context": "https://schema.org", "@id": "a", "name": "Ida"}')
    assert bench.triples() == {("a", "http://schema.org/name", "Ida")}


ORDER = "@prefix : <http://e.org/> . :o1 :line [ :amount 10 ], [ :amount 20 ] .\n"


def test_a_changed_file_with_blank_nodes_needs_a_choice(bench):
    bench.load("o.ttl", ORDER)
    for options in ({}, {"refresh": True}):
        with pytest.raises(InputError, match=r"earlier version .* --replace, or use --append"):
            bench.load("o.ttl", ORDER + "# checked", **options)
    assert "would be refused" in preview(bench.folder / "o.ttl", kb=bench.kb).notices[0]
    assert bench.load("o.ttl", ORDER + "# checked", replace=True).total == 4
    assert bench.load("o.ttl", ORDER, append=True).total == 8
    assert bench.load("o.ttl", ORDER + "# checked").added == 0


def test_a_removed_or_unchanged_file_keeps_no_namesake_out(bench):
    bench.load("a/o.ttl", ORDER)
    files = bench.folder / "a/o.ttl", bench.file("b/o.ttl", ORDER.replace("o1", "o2"))
    assert load(bench.kb, *files).total == 8
    remove(bench.kb, *files)
    assert bench.load("o.ttl", ORDER + "# checked").total == 4


def test_a_changed_file_of_iris_adds_up(bench):
    bench.load("g.ttl", "<#a> <#name> 'A'; <#p> 1 . <a:a> <a:p> 1 .")
    assert bench.load("g.ttl", "<#a> <#name> 'A'; <#p> 2 . <a:a> <a:p> 2 .").total == 5


def test_a_graph_in_memory_is_known_by_what_its_blank_nodes_hang_on(bench):
    for order in ("o1", "o2"):
        load(bench.kb, rdflib.Graph().parse(data=ORDER.replace("o1", order)))
    with pytest.raises(InputError, match="earlier version"):
        load(bench.kb, rdflib.Graph().parse(data=ORDER))


def profile(name, age):
    named = f'<http://xmlns.com/foaf/0.1/name> "{name}";' if name else ""
    return f"<#me> a <#Person>; {named} <#age> {age}; <#home> <#home1> . <#home1> <#rooms> {age // 10} ."


@pytest.mark.parametrize("names", [("Ada Quill", "Bo Marsh", "Cy Venn"), ("", "", "")])
@pytest.mark.parametrize("together", [False, True])
def test_each_document_has_its_own_fragments(bench, names, together):
    files = [
        bench.file(f"{age}.ttl", profile(name, age)) for name, age in zip(names, (30, 50, 70), strict=True)
    ]
    for some in [files] if together else [[file] for file in files]:
        load(bench.kb, *some)
    facts = {(subject, relation): text for subject, relation, text in bench.triples()}
    people = [id for (id, _), text in facts.items() if text == "#Person"]
    assert sorted((facts[id, "#age"], facts[facts[id, "#home"], "#rooms"]) for id in people) == [
        ("30", "3"),
        ("50", "5"),
        ("70", "7"),
    ]
    if names[0]:
        assert [each.label for each in bench.kb.ask("What is the age of Bo Marsh?").answers] == ["50"]
    assert load(bench.kb, *files[::-1]).added == 0
    assert bench.load("export.nt", "".join(bench.kb.export())).added == 0
    assert [remove(bench.kb, file).total for file in files][-1] == 0


def test_files_that_agree_share_their_fragments(bench):
    bench.load("a.ttl", "<> <#made> 2023 . <#ada> <#age> 30 .")
    bench.load("b.ttl", "<> <#made> 2024 . <#ada> <#knows> <#bo> .")
    assert {("#ada", "#age", "30"), ("#ada", "#knows", "#bo"), (".", "#made", "2023")} < bench.triples()
    assert (".", "#made", "2024") not in bench.triples()
    assert bench.load("b.ttl", "<> <#made> 2024 . <#ada> <#knows> <#bo>, <#cy> .").added == 1


def test_another_profile_in_the_same_file_needs_a_choice(bench):
    bench.load("card.ttl", profile("Ada Quill", 30))
    with pytest.raises(InputError, match="<#me> has another name"):
        bench.load("card.ttl", profile("Bo Marsh", 50))
    assert bench.load("card.ttl", profile("Bo Marsh", 50), append=True).added == 5
