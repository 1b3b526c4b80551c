from contextlib import ExitStack

import pytest

from kbqa import KnowledgeBase
from kbqa.query.execution import Executor
from kbqa_ingest import load


@pytest.fixture(scope="module")
def executor_of(tmp_path_factory):
    """Loads the given Turtle. The graph stays open until the module's tests end."""
    with ExitStack() as opened:

        def executor_of(turtle):
            folder = tmp_path_factory.mktemp("graph")
            (folder / "graph.ttl").write_text(turtle)
            kb = opened.enter_context(KnowledgeBase(folder / "kb"))
            load(kb, folder / "graph.ttl")
            return Executor(opened.enter_context(kb.store.snapshot()))

        yield executor_of
