from contextlib import ExitStack
from datetime import datetime

import pytest

from kbqa import KnowledgeBase
from kbqa.errors import Unanswerable
from kbqa.evaluation.second_opinion import Oxigraph
from kbqa.notation.reading import read_query
from kbqa.query import sparql
from kbqa.query.execution import Executor, Page
from kbqa.store.protocol import UNLIMITED
from kbqa_ingest import load

NOW = datetime(2024, 4, 10, 12)
"""A Wednesday."""


class Graph:
    """Runs trees, or their notation. Oxigraph must get the same rows from the SPARQL of each."""

    def __init__(self, kb, snapshot):
        self.kb, self.executor, self._oxigraph = kb, Executor(snapshot, now=NOW), Oxigraph(kb)

    def tree(self, query):
        return read_query(query, self.executor) if isinstance(query, str) else query

    def run(self, query):
        result = self.executor.run(self.tree(query), Page(triples_limit=UNLIMITED))
        text = sparql.render(result, self.executor)
        assert self._oxigraph.difference(text, result) is None, text
        return result

    def rows(self, query):
        """In their order, with commas between the cells."""
        return [", ".join(map(_shown, row.cells)) for row in self.run(query).rows]

    def answers(self, query):
        return "; ".join(sorted(self.rows(query)))

    def reason(self, query):
        tree = self.tree(query)
        with pytest.raises(Unanswerable) as declined:
            self.executor.run(tree)
        return str(declined.value)

    def evidence(self, query):
        """Of the first row."""
        edges = self.run(query).rows[0].evidence.edges
        nodes = self.executor.nodes({key for edge in edges for key in edge[::2]})
        relations = self.executor.index.relations
        return {f"{nodes[a].label} {relations[key].label} {nodes[b].label}" for a, key, b in edges}


def _shown(cell):
    return "null" if cell is None else f"{cell.node.label} {cell.unit}".strip()


@pytest.fixture(scope="module")
def graph_of(new_location, tmp_path_factory):
    """Loads files, given by their names and texts."""

    def loaded(files):
        folder = tmp_path_factory.mktemp("files")
        for name, text in files.items():
            (folder / name).write_text(text)
        kb = stack.enter_context(KnowledgeBase(new_location()))
        load(kb, *(folder / name for name in files))
        return Graph(kb, stack.enter_context(kb.store.snapshot()))

    with ExitStack() as stack:
        yield loaded
