"""A hub's neighbours come from the store, or from their column once that is in memory."""

import pytest

from kbqa import KnowledgeBase
from kbqa.query import sparql
from kbqa.query.execution import Executor, Page
from kbqa.query.traversal import FEW_STARTS
from kbqa.query.tree import Follow, Things
from kbqa.store.protocol import Step
from kbqa_ingest import load

BASE = "http://example.org/"
NATIVES = FEW_STARTS + 200


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hubs")
    facts = [(f"p{n}", "birthplace", "oslo") for n in range(NATIVES)]
    facts += [(f"p{n}", "knows", f"p{n * 7 % 90}") for n in range(0, NATIVES, 3)]
    (folder / "graph.nt").write_text("".join(f"<{BASE}{s}> <{BASE}{r}> <{BASE}{o}> .\n" for s, r, o in facts))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "graph.nt")
        with kb.store.snapshot() as snapshot:
            yield snapshot


@pytest.mark.parametrize("page", [Page(50), Page(20, 90), Page(5, triples_limit=0), Page(), Page(9, NATIVES)])
def test_both_ways_give_the_same_page(graph, page, monkeypatch):
    executor, step = Executor(graph), Step(graph.relation_keys[BASE + "birthplace"], False)
    query = Follow(Things((*graph.node_keys([BASE + "oslo"]).values(),)), (step,))
    walked = executor.run(query, page)
    executor.index.column(step, graph)
    monkeypatch.delattr(type(graph), "follow")
    joined = executor.run(query, page)
    assert joined.total == walked.total == NATIVES
    assert joined.rows == walked.rows
    assert sparql.render(joined, executor) == sparql.render(walked, executor)
