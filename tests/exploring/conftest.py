from itertools import count

import pytest

from kbqa import KnowledgeBase, exploring
from kbqa_api.commands.serving import DEMO_GRAPH
from kbqa_ingest import load


@pytest.fixture(scope="session")
def demo_location(tmp_path_factory):
    """The demo graph, indexed and embedded."""
    location = tmp_path_factory.mktemp("exploring") / "demo.kb"
    with KnowledgeBase(location) as kb:
        load(kb, DEMO_GRAPH)
        exploring.build_index(kb)
        exploring.embed(kb)
    return location


@pytest.fixture(scope="session")
def demo(demo_location):
    with KnowledgeBase(demo_location) as kb:
        yield kb


@pytest.fixture
def kb_of(tmp_path):
    """Adds text to one knowledge base: by default Turtle, with the prefixes `:` and `rdfs:`."""
    numbers = count()
    prefixes = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    with KnowledgeBase(tmp_path / "kb") as kb:

        def kb_of(text, ending="ttl"):
            path = tmp_path / f"part{next(numbers)}.{ending}"
            path.write_text(prefixes + text if ending == "ttl" else text, "utf-8")
            load(kb, path)
            return kb

        yield kb_of
