"""What the parser may point at."""

from contextlib import ExitStack

import pytest

from kbqa import KnowledgeBase
from kbqa.linking.question import Question
from kbqa.models.model import load_model
from kbqa.models.parser_inputs import Sort
from kbqa.notation.reading import read_query
from kbqa.parsing.parser import Parser
from kbqa.parsing.pruning import MAX_RELATIONS
from kbqa.query.execution import Executor
from kbqa.training.parser_replay import replay
from kbqa_ingest import load

NETWORKS = load_model().networks
PREFIXES = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wds: <http://www.wikidata.org/entity/statement/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
"""


class Graph:
    def __init__(self, snapshot):
        self.executor = Executor(snapshot)
        self._parser = Parser(self.executor, NETWORKS)

    def parse(self, text):
        return self._parser.prepare(Question(text, NETWORKS), self.executor)

    def labels(self, text, sort):
        return [each.label for each in self.parse(text).options.items if each.sort is sort]

    def answers(self, text, notation):
        """Of the query as the grammar builds it from the question's items."""
        query = replay(read_query(notation, self.executor), self.parse(text)).query
        return sorted(row.first.label for row in self.executor.run(query).rows)


@pytest.fixture
def graph_of(tmp_path):
    def loaded(name, text):
        (tmp_path / name).write_text(text)
        kb = stack.enter_context(KnowledgeBase(tmp_path / "kb"))
        load(kb, tmp_path / name)
        return Graph(stack.enter_context(kb.store.snapshot()))

    with ExitStack() as stack:
        yield loaded


def claim(number, label, value, qualifiers=""):
    return f"""wd:P{number} rdfs:label "{label}" . wd:Q1 wdt:P{number} {value} ; p:P{number} wds:Q1-{number} .
        wds:Q1-{number} ps:P{number} {value} {qualifiers} .\n"""


def test_aliases_and_descriptions_can_be_pointed_at(graph_of):
    graph = graph_of(
        "terms.ttl",
        PREFIXES + ':t1 skos:prefLabel "Tea" ; skos:altLabel "Cha" ; skos:hiddenLabel "Tee" ; '
        'rdfs:comment "A brew" ; skos:broader :Drinks .',
    )
    assert sorted(graph.labels("tea", Sort.RELATION)) == ["broader", "description", "synonym"]
    assert graph.answers("other names for tea", '"Tea".synonym') == ["Cha"]
    assert graph.answers("define tea", '"Tea".description') == ["A brew"]


def test_a_wikibase_property_comes_with_its_statements_and_without_external_ids(graph_of):
    text = PREFIXES + 'wd:Q1 rdfs:label "Ada Quill" . wd:Q2 rdfs:label "Mayor of Tarn" . '
    text += 'wd:Q3 rdfs:label "Bo Marsh" . wd:P580 rdfs:label "start time" . wd:P1365 rdfs:label "replaces" .'
    text += claim(39, "position held", "wd:Q2", '; pq:P580 "1990" ; pq:P1365 wd:Q3')
    text += "".join(claim(2000 + at, f"Tarn mayor archive {at} ID", f'"k{at}"') for at in range(40))
    text += "".join(claim(3000 + at, f"trait {at}", f'"v{at}"') for at in range(40))
    text += claim(213, "ISNI", '"0001"') + "wd:P213 wikibase:propertyType wikibase:ExternalId ."
    graph, question = graph_of("dump.ttl", text), "When did Ada Quill become Mayor of Tarn?"
    labels = graph.labels(question, Sort.RELATION)
    assert len(labels) <= MAX_RELATIONS and "replaces" in labels
    assert not [each for each in labels if each.endswith((" id", "isni"))]
    notation = '"Ada Quill".claim(position_held).where(position_held == "Mayor of Tarn").start_time'
    assert graph.answers(question, notation) == ["1990"]
    assert "isni" in graph.labels("What is the ISNI of Ada Quill?", Sort.RELATION)


def test_a_step_to_mediators_comes_with_the_steps_beyond(graph_of):
    traits = "".join(f':Ada :trait{at} "v{at}" .\n' for at in range(100))
    graph = graph_of("wide.ttl", f"{PREFIXES}{traits} :Ada :marriage [ :partner :Bo ; :venue :Tarn ] .")
    assert {"marriage", "partner", "venue"} <= {*graph.labels("Where was Ada's marriage?", Sort.RELATION)}


@pytest.mark.parametrize("key", ["7", "#7", "no. 7", "number 7", "ID 7"])
@pytest.mark.parametrize(("column", "expected"), [("name", "Bo Marsh"), ("colour", "order 7")])
def test_a_row_is_found_by_its_key(graph_of, key, column, expected):
    graph = graph_of("order.csv", f"order_id,{column},total\n6,Ada Quill,7\n7,Bo Marsh,20\n")
    assert graph.labels(f"What is the total of order {key}?", Sort.NAME) == [expected]


@pytest.mark.parametrize(
    ("typed", "expected"), [("Whales", []), ("Spin", []), ("Wlaes", ["Wales"]), ("Spian", ["Spain"])]
)
def test_a_word_that_is_spelled_rightly_is_not_corrected(graph_of, typed, expected):
    graph = graph_of("places.tsv", "Wales\tcapital\tCardiff\nSpain\tcapital\tMadrid\n")
    assert graph.labels(f"What is the capital of {typed}?", Sort.NAME) == expected
