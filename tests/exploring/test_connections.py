from itertools import pairwise

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa import KnowledgeBase, exploring
from kbqa.errors import InputError
from kbqa.exploring.connections import HUB, MAX_LENGTH, shortest_chains
from kbqa_ingest import load

CROWD = "".join(f":P{n} :country :Hubland ." for n in range(HUB + 1))


def texts(kb, start, end):
    return [chain.text for chain in exploring.connections(kb, start, end).chains]


def test_a_chain_runs_from_start_to_end_in_stored_directions(kb_of):
    kb = kb_of(":Alien :director :Scott . :Gladiator :director :Scott .")
    assert texts(kb, "Gladiator", "Alien") == [
        "the director of Gladiator is Scott; the director of Alien is Scott"
    ]


def test_a_hub_is_crossed_only_when_nothing_else_joins(kb_of):
    kb = kb_of(CROWD + ":Ann :country :Hubland . :Bo :country :Hubland .")
    assert texts(kb, "Ann", "Bo") == ["the country of Ann is Hubland; the country of Bo is Hubland"]
    kb_of(":Ann :knows :Cy . :Cy :knows :Di . :Di :knows :Bo .")
    assert texts(kb, "Ann", "Bo") == ["Ann knows Cy; Cy knows Di; Di knows Bo"]
    assert texts(kb, "Hubland", "Cy") == ["the country of Ann is Hubland; Ann knows Cy"]


def test_a_shared_type_or_number_is_no_connection(kb_of):
    assert texts(kb_of(":Ann a :Person ; :age 30 . :Bo a :Person ; :age 30 ."), "Ann", "Bo") == []


def test_a_mutual_fact_is_told_once_and_another_relation_too(kb_of):
    kb = kb_of(":Ann :spouse :Bo . :Bo :spouse :Ann . :Bo :employs :Ann .")
    assert sorted(texts(kb, "Ann", "Bo")) == ["Bo employs Ann", "the spouse of Ann is Bo"]


def test_an_entity_is_not_connected_to_itself(demo):
    with pytest.raises(InputError, match="same entity"):
        texts(demo, "Alien", "http://example.org/Alien")


@settings(max_examples=15)
@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=8, max_size=16))
def test_chains_are_all_the_shortest_paths_of_the_whole_graph(tmp_path_factory, pairs):
    folder, whole = tmp_path_factory.mktemp("chains"), networkx.Graph(sorted(pairs))
    (folder / "graph.nt").write_text("".join(f"<urn:n:{a}> <urn:r:to> <urn:n:{b}> .\n" for a, b in pairs))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "graph.nt")
        with kb.store.snapshot() as graph:
            keys = graph.node_keys([f"urn:n:{node}" for node in whole])
            whole = networkx.relabel_nodes(whole, lambda node: keys[f"urn:n:{node}"])
            start, *ends = whole
            near = networkx.single_source_shortest_path_length(whole, start, MAX_LENGTH)
            for end in ends:
                paths = networkx.all_shortest_paths(whole, start, end) if end in near else []
                chains = shortest_chains(graph, [start], [end])
                assert sorted([sorted(edge[::2]) for edge in chain] for chain in chains) == sorted(
                    list(map(sorted, pairwise(path))) for path in paths
                )
