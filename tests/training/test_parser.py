"""A small parser learns a few questions by heart, is exported, and then answers them as a model folder."""

import shutil
from collections import Counter
from random import Random

import numpy as np
import pytest
import torch

from kbqa import KnowledgeBase
from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.models.model import RANKER_FILE, SHIPPED, load_model
from kbqa.models.parser_inputs import KEYWORDS, Keyword
from kbqa.models.parser_network import ParserNetwork
from kbqa.models.parser_runtime import DECODER_FILE, ParserModel
from kbqa.query.execution import Executor
from kbqa.training import annotated, parser_batches, parser_fitting
from kbqa.training.fitting import Run
from kbqa.training.parser_data import examples_of, of_entries
from kbqa.training.parser_examples import load_examples, save_examples
from kbqa.training.parser_ranker import by_query, fit_ranker, ranker_examples
from kbqa.training.parser_recipe import continue_parser
from kbqa.training.parser_sources import Sources
from kbqa_ingest import load

SHOP = annotated.FOLDER / "bike_shop"
CPU = torch.device("cpu")
ENTRIES = [
    annotated.Entry(
        0,
        'customer.where(city == "Leeds")',
        ["customers in Leeds", "List the customers >> only those in Leeds"],
    ),
    annotated.Entry(0, "repair.group(part).select(key, avg(it, price))", ["average price by part"]),
    annotated.Entry(0, "customer", ["List the customers"]),
    annotated.Entry(0, "count(repair.where(has(MISSING)))", ["How many repairs were urgent?"]),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("shop")) as kb:
        load(kb, *annotated.graph_files(SHOP))
        yield kb


@pytest.fixture(scope="module")
def examples(shop):
    with shop.store.snapshot() as graph:
        executor = Executor(graph)
        return list(examples_of(of_entries(ENTRIES, executor), executor, load_model().networks, Counter()))


def test_examples_are_kept_whole(examples, tmp_path):
    save_examples(examples, tmp_path / "examples.xz")
    for read, own in zip(load_examples([tmp_path / "examples.xz"]), examples, strict=True):
        assert all(map(np.array_equal, read.arrays(), own.arrays()))


def test_a_deleted_item_is_missing_where_it_was_needed(examples, monkeypatch):
    monkeypatch.setattr(parser_batches, "_DELETED", 1)
    batch = parser_batches.batch_of(examples[:1] * 20, Random(0), CPU)
    for actions, counts, present in zip(batch.actions, batch.counts, batch.present, strict=True):
        last = int(counts.sum()) - 1
        assert actions[last] == Keyword.MISSING
        assert not present[(examples[0].actions[last] - KEYWORDS) // 2]


def test_a_trained_parser_answers_follows_up_and_declines(shop, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(parser_fitting, "BATCH", 4)
    monkeypatch.setattr(parser_batches, "_DELETED", 0)
    model, folder = load_model(), shutil.copytree(SHIPPED, tmp_path / "model")
    torch.manual_seed(0)
    network, run = ParserNetwork(layers=1), Run(tmp_path, 0, CPU, may_halve=False)
    rates = {"": 3e-3, "encoder.text": 1e-4}
    parser_fitting.fit_parser(network, examples, model.networks.words, run, 70, "parser", rates)
    parser_fitting.export_parser(network, folder)
    with shop.store.snapshot() as graph:
        answerer = Answerer(
            model._replace(parser=ParserModel(folder, model.networks.words)), graph, Adaptation({})
        )
        executor = answerer.executor(graph)
        questions = [(each.text, by_query(each.query, executor)) for each in of_entries(ENTRIES, executor)]
        fit_ranker(list(ranker_examples(questions, answerer, graph)) * 200, 0).save(folder / RANKER_FILE)
    with KnowledgeBase(shop.location, folder) as kb:
        reply = kb.ask("average price by part")
        rows = {tuple(cell.label for cell in answer.cells) for answer in reply.answers}
        assert rows == {("chain", "25.25"), ("brake pads", "18"), ("rear wheel", "140")}
        assert kb.ask("average price by part", reading=reply.reading.id).answers == reply.answers
        narrowed = kb.ask("only those in Leeds", context=kb.ask("List the customers").context)
        assert sorted(answer.label for answer in narrowed.answers) == ["Ansa Berg", "Cy Dunn"]
        assert '"urgent"' in kb.ask("How many repairs were urgent?").reason


def test_the_shipped_parser_is_trained_further_and_then_knows_every_domain(tmp_path, monkeypatch):
    monkeypatch.setattr(parser_fitting, "BATCH", 2)
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / "parser-domains.txt").write_text("bike_shop\n")
    run = Run(tmp_path / "checkpoints", 0, CPU, may_halve=False)
    continue_parser(folder, Sources(tmp_path, tmp_path, load, 0), run, 0.0001)
    assert (folder / "parser-domains.txt").read_text().split() == [each.name for each in annotated.domains()]
    assert (folder / DECODER_FILE).read_bytes() != (SHIPPED / DECODER_FILE).read_bytes()
    with KnowledgeBase(tmp_path / "shop.kb", folder) as kb:
        load(kb, *annotated.graph_files(SHOP))
        assert kb.ask("average price by part").total == 3
