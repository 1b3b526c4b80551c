"""A rewritten tree gives on the reshaped graph what the original gave on the original."""

from collections import Counter
from random import Random

import pytest

from kbqa import KnowledgeBase
from kbqa.errors import Unanswerable
from kbqa.names import key_of, words
from kbqa.parsing.missing import is_complete
from kbqa.query.execution import Executor, Page
from kbqa.query.schema import spelled_out
from kbqa.query.tree import Things, descendants
from kbqa.store.protocol import NodeKind
from kbqa.tables import stored_tables
from kbqa.training import annotated, reshaping
from kbqa.training.parser_data import Annotation
from kbqa.training.parser_sources import Annotated
from kbqa.training.reshaping import SHAPES, reshaped
from kbqa.training.reshaping.links import inverse_label
from kbqa.vocabulary import RDF
from kbqa_ingest import load

DOMAINS = ("lighting_wholesale", "law_firm_billing", "film_roles", "it_landscape")


@pytest.fixture(scope="module", params=DOMAINS)
def source(request, tmp_path_factory):
    """Each question's text is its notation, which finds the original of a rewritten tree."""
    domain = annotated.FOLDER / request.param
    with KnowledgeBase(tmp_path_factory.mktemp("source")) as kb:
        load(kb, *annotated.graph_files(domain))
        with kb.store.snapshot() as graph:
            executor = Executor(graph)
            entries = annotated.entries(domain)
            yield Annotated(executor, [Annotation(each.notation, each.query(executor)) for each in entries])


@pytest.fixture
def scratch(tmp_path):
    with KnowledgeBase(tmp_path / "scratch.kb") as kb:
        yield kb


def on(*domains):
    return pytest.mark.parametrize("source", domains, indirect=True)


def answers(executor, query):
    try:
        rows = executor.run(query, Page(triples_limit=0)).rows
    except Unanswerable:
        return None
    return Counter(
        tuple(cell and cell.node.kind is not NodeKind.MEDIATOR and cell.node.label for cell in row.cells)
        for row in rows
    )


def labels(executor):
    return [spelled_out(each.label).removeprefix("has ") for each in executor.index.relations.values()]


def subjects(executor):
    """Of each relation's facts. A foreign key repeats none."""
    return [executor.graph.column(key)[0].tolist() for key in executor.index.relations]


@on("lighting_wholesale")
def test_a_thinned_graph_lacks_what_many_of_its_questions_need(source, scratch):
    originals = dict(source.annotations)
    for executor, annotations in reshaped(source, scratch, "thinned", Random(0)):
        assert len(labels(executor)) < len(labels(source.executor))
        assert all(is_complete(originals[text]) for text, _ in annotations)
        assert sum(not is_complete(query) for _, query in annotations) > len(annotations) / 4
        return
    pytest.fail("no graph")


@on("film_roles")
def test_questions_among_namesakes_keep_their_things(source, scratch):
    originals = dict(source.annotations)
    for executor, annotations in reshaped(source, scratch, "namesakes", Random(0)):
        assert len(annotations) > 5
        for text, query in (each for each in annotations if is_complete(each.query)):
            things = (key for node in descendants(query) if isinstance(node, Things) for key in node.keys)
            keys = [key_of(words(node.label)) for node in executor.nodes(set(things)).values()]
            assert any(len(found) > 1 for found in executor.graph.named(keys).values()), text
            assert executor.run(query, Page()).total == source.executor.run(originals[text], Page()).total
        return
    pytest.fail("no graph")


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape not in ("thinned", "namesakes")])
def test_rewritten_trees_give_the_same_answers(source, scratch, shape):
    originals, compared = dict(source.annotations), 0
    for executor, annotations in reshaped(source, scratch, shape, Random(0)):
        for text, query in annotations:
            assert (query and is_complete(query)) == (originals[text] and is_complete(originals[text]))
            if query and is_complete(query):
                assert answers(executor, query) == answers(source.executor, originals[text]), text
                compared += 1
    assert compared >= (5 if shape in ("flattened", "untyped") else 0.7 * len(originals))


@on("lighting_wholesale")
def test_rdf_keeps_every_question_and_nothing_of_the_tables(source, scratch):
    for executor, annotations in reshaped(source, scratch, "rdf", Random(0)):
        assert [each.text for each in annotations] == [each.text for each in source.annotations]
        assert not stored_tables(executor.graph)
        assert not any("kbqa" in subject.text for subject, _, _ in executor.graph.triples())
        assert len({*labels(executor)}) == len(labels(executor)) < len(labels(source.executor))
        return
    pytest.fail("no graph")


@on("lighting_wholesale")
@pytest.mark.parametrize(
    ("shape", "holds"),
    [
        ("untyped", lambda new: RDF + "type" not in new.graph.relation_keys),
        ("flattened", lambda new: len(stored_tables(new.graph)) == 1 and "customer city" in labels(new)),
        ("mediated", lambda new: any(each.mediator_objects for each in new.index.relations.values())),
        ("reversed", lambda new: any(len({*own}) < len(own) for own in subjects(new))),
    ],
)
def test_a_graph_takes_the_shape(source, scratch, shape, holds):
    assert not holds(source.executor)
    assert [holds(executor) for executor, _ in reshaped(source, scratch, shape, Random(0))] == [True]


@on("shelter_dogs")
@pytest.mark.parametrize("shape", ["reversed", "flattened", "mediated"])
def test_a_graph_without_links_cannot_take_a_shape_of_links(source, scratch, shape):
    assert not list(reshaped(source, scratch, shape, Random(0)))


@on("shelter_dogs")
def test_a_big_graph_is_skipped(source, scratch, monkeypatch):
    monkeypatch.setattr(reshaping, "MAX_TRIPLES", 10)
    assert not list(reshaped(source, scratch, "rdf", Random(0)))


@pytest.mark.parametrize(
    ("label", "inverses"),
    [
        ("manager", {"manager of", "is manager of"}),
        ("has owner", {"owner of", "is owner of"}),
        ("part of", {"has part"}),
        ("is a member of", {"has member"}),
        ("customer", {"order"}),
        *((verb, {None}) for verb in ("supplied by", "reports to", "pollinates", "consists of", "made of")),
    ],
)
def test_an_inverse_label_is_true_or_is_not_given(label, inverses):
    assert {inverse_label(label, "order", "customer", Random(seed)) for seed in range(8)} == inverses
