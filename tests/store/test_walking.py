"""Behaviour of every store: steps and walks, checked against a plain search of the triples."""

import random
from collections import Counter, defaultdict

import pytest

from kbqa.store.protocol import Edge, NodeKind, Term
from kbqa.store.sqlite.resident import held_if_small
from kbqa.store.sqlite.snapshot import SqliteSnapshot

from .graphs import LABEL, XSD, key, relation, step, text

PEOPLE = [f"Person_{n}" for n in range(700)]


def make_facts():
    """Hubs with prominent and with obscure neighbours, mediators, a loop, and values that share a text."""
    draw = random.Random(0)
    facts = {("Person_1", "knows", Term("Person_1"))}
    for n, person in enumerate(PEOPLE):
        facts.add((person, "species", Term("Human")))
        facts.add((person, "tier", Term("Low" if n >= 300 else "High")))
        facts |= {(person, "knows", Term(draw.choice(PEOPLE[:250]))) for _ in range(12 * (n < 250))}
        facts |= {("Alien", "cast", Term(f"_:role{n}")), (f"_:role{n}", "actor", Term(PEOPLE[n // 2]))}
        facts |= {
            ("Alien", "tag", text(str(n // 3), [None, "en", "de"][n % 3])),
            ("Alien", "cast", Term(person)),
        }
    facts |= {(f"_:role{n}", "fee", Term("1", XSD + "integer")) for n in range(30)}
    facts |= {("_:match", "player", Term(person)) for person in PEOPLE[:3]}
    return facts


FACTS = make_facts()
NEIGHBOURS = defaultdict(lambda: defaultdict(list))
for subject, predicate, object in FACTS:
    NEIGHBOURS[Term(subject)][predicate].append(object)
    NEIGHBOURS[object]["^" + predicate].append(Term(subject))
PROMINENCE = Counter(term for subject, _, object in FACTS for term in {Term(subject), object})


def expected_walks(starts, path):
    walks = [(Term(start),) for start in starts]
    for place, name in enumerate(path):
        turns_back = place and {name, path[place - 1]} == {name.lstrip("^"), "^" + name.lstrip("^")}
        walks = [
            (*walk, end)
            for walk in walks
            for end in NEIGHBOURS[walk[-1]].get(name, [])
            if end.text.startswith("_:") == (place < len(path) - 1) and not (turns_back and end == walk[-2])
        ]
    return walks


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of([*sorted(FACTS, key=repr), ("Human", LABEL, text("human"))])


@pytest.mark.parametrize("id", ["Human", "Person_1", "Alien", "_:role3"])
def test_steps_and_prominence_count_facts(graph, id):
    start = key(graph, id)
    expected = {step(graph, name): len(ends) for name, ends in NEIGHBOURS[Term(id)].items()}
    assert graph.steps([start]) == {start: expected}
    assert graph.nodes([start])[start].prominence == PROMINENCE[Term(id)]


@pytest.mark.parametrize(("limit", "offset"), [(10, 0), (7, 40), (1000, 0), (5, 698), (0, 0), (5, 5000)])
@pytest.mark.parametrize(
    ("starts", "path"),
    [
        (["Person_1"], ["knows"]),
        (["Person_1", "Person_2", "Alien"], ["^knows"]),
        (["Human"], ["^species"]),
        (["Low"], ["^tier"]),
        (["Low", "High"], ["^tier"]),
        (PEOPLE[:100], ["knows"]),
        (["Alien"], ["tag"]),
        (["Alien"], ["cast"]),
        (["Alien"], ["cast", "actor"]),
        (["Alien"], ["cast", "fee"]),
        (["Alien"], ["cast", "species"]),
        (["Person_0"], ["^player", "player"]),
        (["Person_0"], ["^actor", "^cast"]),
    ],
    ids=lambda names: "-".join(names[:3]),
)
def test_follow_agrees_with_a_plain_search(graph, starts, path, limit, offset):
    walks = expected_walks(starts, path)
    ends = sorted({walk[-1] for walk in walks}, key=lambda t: (-PROMINENCE[t], *(part or "" for part in t)))

    reached = graph.follow(graph.node_keys(starts).values(), [step(graph, n) for n in path], limit, offset)

    assert [node.term for node in reached.nodes] == ends[offset : offset + limit]
    assert reached.total == len(ends)
    assert list(reached.routes) == [node.key for node in reached.nodes]
    nodes = graph.nodes({each for routes in reached.routes.values() for route in routes for each in route})
    for end in reached.nodes:
        routes = {tuple(nodes[each].term for each in route) for route in reached.routes[end.key]}
        possible = {walk for walk in walks if walk[-1] == end.term}
        assert routes <= possible
        assert len(routes) == len(reached.routes[end.key]) == min(20, len(possible))


def test_steps_beyond_leave_out_the_way_back(graph):
    person = key(graph, "Person_0")
    acting, playing, plain = ((person, step(graph, name)) for name in ("^actor", "^player", "species"))
    beyond = graph.steps_beyond([acting, playing, plain])
    assert beyond[acting] == {step(graph, "^cast"): 2, step(graph, "fee"): 2}
    assert beyond[playing] == {step(graph, "player"): 2}
    assert not beyond[plain]


def test_steps_beyond_look_at_200_mediators(graph):
    start = (key(graph, "Alien"), step(graph, "cast"))
    assert graph.steps_beyond([start])[start][step(graph, "actor")] == 200


@pytest.mark.parametrize(
    ("some", "others"),
    [
        (["Human"], ["Person_5"]),
        (PEOPLE[:30], PEOPLE[20:60]),
        (["Person_1"], ["Person_1"]),
        (["Low"], ["Human"]),
    ],
)
def test_edges_between_are_in_stored_direction(graph, some, others):
    expected = [
        Edge(key(graph, s), relation(graph, r).key, key(graph, o.text))
        for s, r, o in FACTS
        if (s in some and o.text in others) or (s in others and o.text in some)
    ]
    keys = [graph.node_keys(ids).values() for ids in (some, others)]
    assert sorted(graph.edges_between(*keys)) == sorted(graph.edges_between(*keys[::-1])) == sorted(expected)


def test_a_relation_tells_its_size_examples_and_mediators(graph):
    actor = relation(graph, "actor")
    assert (actor.facts, actor.mediator_subjects, actor.mediator_objects) == (700, True, False)
    assert len(set(actor.examples)) == 16
    nodes = graph.nodes({each for pair in actor.examples for each in pair})
    assert all((nodes[s].term.text, "actor", nodes[o].term) in FACTS for s, o in actor.examples)
    assert {nodes[s].kind for s, _ in actor.examples} == {NodeKind.MEDIATOR}


def test_info_counts_entities_but_not_values_or_mediators(graph):
    info = graph.info()
    assert (info.triples, info.entities, info.relations) == (len(FACTS) + 1, len(PEOPLE) + 4, 8)
    assert info.bytes_on_disk > 0


def test_empty_and_unknown_requests_find_nothing(graph):
    for read in (graph.named, graph.word_counts, graph.steps_beyond, graph.node_keys):
        assert read([]) == {}
    for read in (graph.steps, graph.nodes, graph.details, graph.relations):
        assert read([]) == read([10**9]) == {}
    assert graph.node_keys(["Nobody", "1", "\ud800"]) == {}
    assert graph.follow([], [step(graph, "knows")], 5) == ([], 0, {})


def test_each_of_many_relations_gives_all_its_facts(graph_of):
    facts = [(PEOPLE[n % 7], f"relation_{n % 150}", Term(PEOPLE[n])) for n in range(450)]
    graph = graph_of(facts)
    for name in {name for _, name, _ in facts}:
        expected = [(key(graph, one), key(graph, other.text)) for one, its, other in facts if its == name]
        assert sorted(graph.pairs(step(graph, name), None, 10)) == sorted(expected)


@pytest.mark.parametrize("limit", [0, 7, 400, 5000])
def test_the_foremost_nodes_and_the_values_among_some(graph, limit):
    keys = [end for name in ("tag", "cast") for _, end in graph.pairs(step(graph, name), None, 5000)]
    terms = [*NEIGHBOURS[Term("Alien")]["tag"], *NEIGHBOURS[Term("Alien")]["cast"]]
    ordered = sorted(terms, key=lambda term: (-PROMINENCE[term], *(part or "" for part in term)))
    foremost = graph.foremost(keys, limit)
    assert [node.term for node in foremost] == ordered[:limit]
    values = {node.key: node.term.text for node in foremost if node.term.datatype}
    assert graph.values([node.key for node in foremost]) == values


def test_a_graph_held_in_memory_reads_as_its_store_does(graph):
    resident = held_if_small(graph)
    assert bool(resident) == isinstance(graph, SqliteSnapshot)
    if not resident:
        return
    held, draw = resident.over(graph), random.Random(0)
    spelled = ["human", "person7", "person700", "1", "low", "nobody"]
    assert held.named(spelled) == graph.named(spelled) != {}
    keys = sorted(graph.node_keys({term.text for term in NEIGHBOURS}).values())
    hubs = [key(graph, id) for id in ("Human", "Alien", "Person_1", "_:match")]
    for _ in range(60):
        some, others = (
            [*draw.sample(keys, draw.randint(1, 4)), *draw.sample(hubs, draw.randint(0, 1))] for _ in "ab"
        )
        for read in ("steps", "nodes", "details"):
            assert getattr(held, read)(some) == getattr(graph, read)(some)
        assert held.foremost({*some}, 3) == graph.foremost({*some}, 3)
        assert held.edges_between(some, others) == graph.edges_between(some, others)
        for each in {each for steps in graph.steps(some).values() for each in steps}:
            assert sorted(held.pairs(each, some, 10**6)) == sorted(graph.pairs(each, some, 10**6))
            assert held.follow(some, [each], 5, 1) == graph.follow(some, [each], 5, 1)
