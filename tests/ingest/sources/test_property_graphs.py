import random
from collections import Counter, defaultdict
from itertools import permutations

import networkx
import pytest

from kbqa.errors import InputError
from kbqa.ids import relation_words
from kbqa_ingest import load, preview
from kbqa_ingest.batches import RDFS_LABEL

PEOPLE = """code:ID(Person),name,born:int,tags:string[],note:IGNORE,:LABEL
1,Ida Lund,1971,"a;b, c",x,Person;Singer
2,Bo Ek,,,,Person
"""
OPERAS = ":ID(Opera),title\n1,Night Ferry\n2,Amber Road\n"
ROLES = """:START_ID(Person),role,:END_ID(Opera),:TYPE
1,Captain,1,SANG_IN
1,Ghost,1,SANG_IN
1,Queen,2,SANG_IN
2,,1,DIRECTED
"""


def read(bench):
    """The facts by name, and each mediator as the sorted facts that touch it."""
    triples = bench.triples()
    names = {subject: text for subject, relation, text in triples if relation == RDFS_LABEL}
    facts, mediators = Counter(), defaultdict(list)
    for subject, relation, object in triples:
        fact = (names.get(subject, subject), relation_words(relation), names.get(object, object))
        if mediator := next((end for end in (subject, object) if end.startswith("urn:kbqa:edge:")), None):
            mediators[mediator].append(" ".join(part for part in fact if part != mediator))
        elif relation != RDFS_LABEL:
            facts[" | ".join(fact)] += 1
    return sorted(facts.elements()), sorted(map(sorted, mediators.values()))


def graphml(body, keys="", edges="directed"):
    return f"""<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="name" for="node" attr.name="name" attr.type="string"/>{keys}
    <graph edgedefault="{edges}">{body}</graph></graphml>"""


@pytest.fixture
def files(bench):
    return [
        bench.file(f"{name}.csv", text) for name, text in (("a", ROLES), ("opera", OPERAS), ("p", PEOPLE))
    ]


def test_node_and_edge_files_in_any_order(bench, files):
    added = [load(bench.kb, *order).added for order in permutations(files)]
    assert added[1:] == [0] * 5
    facts, mediators = read(bench)
    assert facts == [
        "Amber Road | type | Opera",
        "Bo Ek | code | 2",
        "Bo Ek | directed | Night Ferry",
        "Bo Ek | type | Person",
        "Ida Lund | born | 1971",
        "Ida Lund | code | 1",
        "Ida Lund | sang in | Amber Road",
        "Ida Lund | sang in | Night Ferry",
        "Ida Lund | tags | a",
        "Ida Lund | tags | b, c",
        "Ida Lund | type | Person",
        "Ida Lund | type | Singer",
        "Night Ferry | type | Opera",
    ]
    assert mediators == [
        ["Ida Lund sang in", "role Captain", "sang in Night Ferry"],
        ["Ida Lund sang in", "role Ghost", "sang in Night Ferry"],
        ["Ida Lund sang in", "role Queen", "sang in Amber Road"],
    ]
    assert {("1971", "integer"), ("1", "token")} < bench.objects()


def test_an_edge_answers_as_a_fact(bench, files):
    load(bench.kb, *files)
    assert [each.label for each in bench.kb.ask("Who sang in Night Ferry?").answers] == ["Ida Lund"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t").replace("\t c", ", c"),
        lambda text: "Our operas\n\n" + text.replace("\n", ",,\n\n"),
        lambda text: "Who,What\n" + text.replace("1971", "1971.0") if "LABEL" in text else text,
        lambda text: text + text.partition("\n")[0],
    ],
)
def test_files_as_people_save_them(bench, files, saved):
    load(bench.kb, *files)
    for file in files:
        file.write_bytes(saved(file.read_text()).encode())
    report = load(bench.kb, *files, strict=True)
    assert (report.added, report.triples) == (0, report.total)


def test_a_file_that_has_grown_adds_only_what_is_new(bench):
    orders = "no:ID,sum:double,:LABEL\n1,9.5,Order\n"
    bench.load("orders.csv", orders)
    bench.load("orders.csv", orders + '2,n/a,Order\n3,"1,200",Order\n')
    assert [fact for fact in read(bench)[0] if "sum" in fact] == [
        "Order 1 | sum | 9.5",
        "Order 3 | sum | 1,200",
    ]


@pytest.mark.parametrize(
    "rows", ["1,Ada,150\n2,Bo,200\n", "1,Ada,100\n2,Bo Marsh,200\n3,Cy,5\n", "1,Ada,100\n"]
)
def test_a_changed_file_is_not_stored_beside_its_old_self(bench, rows):
    header = ":ID,name,salary:int\n"
    bench.load("people.csv", header + "2,Bo,200\n")
    bench.load("people.csv", header + "1,Ada,100\n2,Bo,200\n")
    before = bench.terms()
    for name in ("people.csv", "people (1).csv"):
        with pytest.raises(InputError, match=r"earlier version .* --replace, or use --append"):
            bench.load(name, header + rows)
    assert bench.terms() == before
    bench.load("people.csv", header + rows, replace=True, force=True)
    assert bench.load("people.csv", header + rows + "9,Di,1\n").added == 3


def test_graphml_may_grow_but_not_change(bench):
    def text(weight, more=""):
        edge = f'<edge source="Ida" target="Ansa"><data key="w">{weight}</data></edge>'
        return graphml(more + edge, '<key id="w" for="edge" attr.type="int"/>')

    bench.load("g.graphml", text(1))
    assert bench.load("g.graphml", text(1, '<node id="Oru"/>')).added == 1
    with pytest.raises(InputError, match="earlier version"):
        bench.load("g.graphml", text(2, '<node id="Oru"/>'))


def test_graphs_in_other_folders_stay_apart(bench):
    for folder, names in (("data/a", "Ida\n2,Bo"), ("data/b", "Ansa\n2,Oru")):
        (bench.folder / folder).mkdir(parents=True)
        bench.file(f"{folder}/nodes.csv", f":ID,name\n1,{names}\n")
        bench.file(f"{folder}/likes.csv", ":START_ID,:END_ID\n1,2\n")
    load(bench.kb, bench.folder / "data")
    assert read(bench)[0] == ["Ansa | likes | Oru", "Ida | likes | Bo"]


def test_an_edge_without_one_clear_end_is_rejected(bench):
    nodes = bench.file("n.csv", ":ID,name\n1,Ida\n2,Bo\n3,Cy\n3,Di\n")
    edges = bench.file("e.csv", ":START_ID,:END_ID,:TYPE\n1,2,A\n2,1,A\n1,9,A\n1,3,A\n")
    first, second = load(bench.kb, edges, nodes).first_rejected
    assert (first.line, first.cause) == (4, 'no node of this load has the id "9"')
    assert "id spaces" in second.cause
    with pytest.raises(InputError, match="together with the files of its nodes"):
        preview(edges)
    with pytest.raises(InputError, match="only a header"):
        preview(bench.file("people_header.csv", ":ID,name\n"))


@pytest.mark.parametrize("text", ["dc:id,name\n1,Ida\n", "name,note\nIda,see:ID\n"])
def test_a_table_is_not_taken_for_a_graph(bench, text):
    assert preview(bench.file("t.csv", text)).files[0].format == "csv"


@pytest.mark.parametrize("name", ["g.graphml", "g.xml", "g"])
def test_graphml(bench, name):
    keys = """<key id="y" for="edge" attr.name="year" attr.type="int"/><key id="label" for="edge"/>
        <key id="size" for="all" attr.name="size" attr.type="int"/>
        <key id="land" for="node" attr.name="land"><default>Oru</default></key>"""
    body = """<node id="n0" labels=":Person"><data key="name">Ida</data>
            <graph edgedefault="undirected"><node id="Bo"><data key="land">Ansa</data></node>
            <edge source="n0" target="Bo"><data key="size">3</data></edge></graph></node>
        <edge id="e" source="n0" target="Bo"><data key="label">MET</data><data key="y">1999</data></edge>
        <edge id="e" source="n0" target="Bo"><data key="label">MET</data><data key="y">1999</data></edge>
        <edge id="e7" source="Bo" target="Cy"/>"""
    bench.load(name, graphml(body, keys))
    assert bench.load(name, graphml(body, keys)).added == 0
    assert read(bench) == (
        [
            "Bo | connected to | Cy",
            "Bo | connected to | Ida",
            "Bo | land | Ansa",
            "Ida | connected to | Bo",
            "Ida | land | Oru",
            "Ida | met | Bo",
            "Ida | type | Person",
        ],
        [["Bo connected to", "Ida connected to", "size 3"], *[["Ida met", "met Bo", "year 1999"]] * 2],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graphml('<node id="a"/>')[:-5], "cut off"),
        (graphml('<node id="a"><data key="what">1</data></node>'), "no key what"),
        (
            graphml('<node id="a"><data key="n">x</data></node>', '<key id="n" attr.type="int"/>'),
            "of its type",
        ),
        (graphml("<node/>"), "not valid GraphML"),
        (graphml("<hyperedge/>"), "hyperedges"),
        ('<!DOCTYPE graphml [<!ENTITY e SYSTEM "other.xml">]><graphml>&e;</graphml>', "another file"),
        (f'<!DOCTYPE graphml [<!ENTITY a "{"a" * 999}"><!ENTITY b "{"&a;" * 99}">]><graphml/>', "expands"),
    ],
)
def test_bad_graphml(bench, text, message):
    with pytest.raises(InputError, match=message):
        preview(bench.file("g.graphml", text))


@pytest.mark.parametrize("as_file", [False, True])
def test_unrelated_graphs_with_the_same_ids_stay_apart(bench, as_file):
    graphs = [networkx.DiGraph(edges) for edges in ([(0, 1)], [(0, 1)], [(0, 1)], [(1, 0)])]
    networkx.set_node_attributes(graphs[0], {0: "Ida", 1: "Bo"}, "name")
    networkx.set_node_attributes(graphs[1], {0: "Ansa", 1: "Oru"}, "name")
    for graph in graphs * 2:
        networkx.write_graphml(graph, bench.folder / "g.graphml")
        load(bench.kb, bench.folder / "g.graphml" if as_file else graph, append=as_file)
    assert len({subject for subject, *_ in bench.triples()}) == 8
    assert [fact.split(" | ")[::2] for fact in read(bench)[0]] == [
        ["0", "1"],
        ["1", "0"],
        ["Ansa", "Oru"],
        ["Ida", "Bo"],
    ]


def test_an_attribute_does_not_name_its_edge(bench):
    load(bench.kb, networkx.DiGraph([("Ansa", "Oru", {"type": "road", "name": "E4"})]))
    assert read(bench)[1] == [["Ansa road", "road Oru", "road name E4"]]


@pytest.mark.parametrize("seed", range(4))
def test_every_edge_of_a_random_multigraph_keeps_its_weight(bench, seed):
    pick = random.Random(seed).randrange
    edges = [(f"town {pick(4)}", f"town {pick(4)}", {"weight": pick(3)}) for _ in range(40)]
    kind = networkx.MultiDiGraph if seed % 2 else networkx.MultiGraph
    load(bench.kb, kind(edges))
    assert load(bench.kb, kind(edges[::-1])).added == 0
    weights = [int(mediator[-1].removeprefix("weight ")) for mediator in read(bench)[1]]
    assert sorted(weights) == sorted(data["weight"] for *_, data in edges)
