"""A graph with too many relations to learn at once."""

import pytest

from kbqa import KnowledgeBase
from kbqa.parsing.schema import Shape
from kbqa.parsing.virtual import Additions, Virtual
from kbqa.store.protocol import Step
from kbqa.values import ValueKind
from kbqa_ingest import load

BASE = "http://example.org/"


@pytest.fixture
def graph(tmp_path):
    facts = [(f"s{n}", f"link{n}", f"s{n + 1}") for n in range(700)]
    facts += [(f"s{n}", "link0", f"t{n}") for n in range(3)]
    (tmp_path / "graph.nt").write_text(
        "".join(f"<{BASE}{s}> <{BASE}{r}> <{BASE}{o}> .\n" for s, r, o in facts)
    )
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "graph.nt")
        with kb.store.snapshot() as snapshot:
            yield snapshot, kb.answerer(snapshot)


def step(snapshot, number, forward=True):
    return Step(snapshot.relation_keys[f"{BASE}link{number}"], forward)


def test_every_learned_end_can_be_read_though_few_are_kept_as_sets(graph):
    snapshot, answerer = graph
    schema = answerer.parser(executor := answerer.executor(snapshot)).schema
    assert schema.ends.get(step(snapshot, 9)) is None
    schema.learn(executor, schema.relations)
    assert len(schema.ends) == 1400
    for number in [*range(5, 699)] * 2:
        wanted = {step(snapshot, number, False), step(snapshot, number + 1)}
        assert schema.ends[step(snapshot, number)].steps == wanted


def test_a_virtual_relation_leaves_the_shared_schema_as_it_is(graph):
    snapshot, answerer = graph
    schema = answerer.parser(executor := answerer.executor(snapshot)).schema
    schema.learn(executor, [step(snapshot, 9).relation])
    end, virtual = schema.ends[step(snapshot, 9)], Step(-5, True)
    added = Additions({-5: Virtual("size", end, Shape(kind=ValueKind.NUMBER))}, ()).schema(schema)
    assert added.ends[step(snapshot, 9)].steps == end.steps | {virtual}
    assert virtual in added.ends and virtual not in schema.ends
    assert schema.ends[step(snapshot, 9)] == end


def test_the_warm_up_learns_the_commonest_relations_for_the_parser(graph):
    snapshot, answerer = graph
    answerer.warm_up(snapshot, 1)
    ends = answerer.parser(answerer.executor(snapshot)).schema.ends
    assert {*ends} == {step(snapshot, 0), step(snapshot, 0, False)}
