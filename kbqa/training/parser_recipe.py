"""Adds a parser, its ranker and the early exit to a model. A run can be taken up again after any stage."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from rich.console import Console

from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.models.model import EARLY_EXIT_FILE, FACT_RANKER_FILE, RANKER_FILE, Model
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.perceptron import Perceptron
from kbqa.models.runtime import Networks
from kbqa.query.execution import Executor
from kbqa.training import parser_ranker
from kbqa.training.answer_search import searched, worth_learning
from kbqa.training.fitting import Run
from kbqa.training.parser_data import Annotated, examples_of
from kbqa.training.parser_examples import Example, load_examples, save_examples
from kbqa.training.parser_fitting import export_parser, fit_parser, new_parser, stored_parser
from kbqa.training.parser_ranker import RankerExample, by_answers, by_query, ranker_examples
from kbqa.training.parser_sources import Answered, Sources
from kbqa.training.reshaping import GraphShape

_FIRST_STEPS, _STEPS = 6000, 6500
_COMPOSED_TURNS, _ON_WIKIDATA = 4, 4500
_REPEATS = {"spider": 2, "written": 2, "tables": 2}
"""People's questions, and those written whole, count for more than composed ones."""
_SHAPES: Mapping[GraphShape, float] = {
    "rdf": 0.2,
    "untyped": 0.25,
    "reversed": 0.25,
    "flattened": 1,
    "mediated": 0.15,
    "thinned": 0.7,
}
_GRAPHS = 2000
_ONE_FACT, _HELD_BACK_ON_WIKIDATA, _COMPOSED_SHARE = 1000, 400, 3
_LEAST_OVERLAP = 0.6

_Graph = TypeVar("_Graph")


def add_parser(folder: Path, sources: Sources, run: Run, effort: float) -> None:
    """`folder` holds the networks and the fact ranker. The first parser finds the queries of the questions
    that have only answers, and then learns from those too."""
    networks, examples = Networks(folder), run.checkpoints / "examples"
    examples.mkdir(parents=True, exist_ok=True)
    _write_annotated(sources, networks, examples, effort)
    if not (first := run.checkpoints / "first-parser").exists():
        network = new_parser(folder)
        fit_parser(
            network, _examples(examples), networks.words, run, _scaled(_FIRST_STEPS, effort), "first parser"
        )
        first.with_suffix(".unfinished").mkdir(exist_ok=True)
        export_parser(network, first.with_suffix(".unfinished"))
        first.with_suffix(".unfinished").replace(first)
    if not (examples / "tables.xz").exists():
        model, tables = ParserModel(first, networks.words), _some(sources.web_tables(False), effort)
        found = [each for graph, own in tables for each in searched(own, Executor(graph), networks, model)]
        _save(worth_learning(found), examples / "tables.xz")
    network = stored_parser(first)
    fit_parser(network, _examples(examples), networks.words, run, _scaled(_STEPS, effort), "parser")
    export_parser(network, folder)
    add_rankers(folder, list(chain.from_iterable(held_back(folder, sources, effort).values())), run.seed)


def add_rankers(folder: Path, examples: list[RankerExample], seed: int) -> None:
    ranker = parser_ranker.fit_ranker(examples, seed)
    ranker.save(folder / RANKER_FILE)
    parser_ranker.fit_early_exit(examples, ranker, seed).save(folder / EARLY_EXIT_FILE)


def held_back(folder: Path, sources: Sources, effort: float) -> dict[str, Iterator[RankerExample]]:
    """By source."""
    networks, fact_ranker = Networks(folder), Perceptron.load(folder / FACT_RANKER_FILE)
    # Finding the candidates calls on neither the ranker nor the early exit, so any perceptron stands in.
    model = Model(networks, fact_ranker, ParserModel(folder, networks.words), fact_ranker, fact_ranker)

    def with_queries(graphs: Iterable[Annotated], one_in: int = 1) -> Iterator[RankerExample]:
        for executor, own in _some(graphs, effort):
            questions = ((text, by_query(query, executor)) for text, query in own[::one_in])
            yield from ranker_examples(
                questions, Answerer(model, executor.graph, Adaptation({})), executor.graph
            )

    def with_answers(graphs: Iterable[Answered], least: float) -> Iterator[RankerExample]:
        for graph, own in _some(graphs, effort):
            questions = ((text, by_answers(answers, least)) for text, answers in own)
            yield from ranker_examples(questions, Answerer(model, graph, Adaptation({})), graph)

    return {
        "spider": with_queries(sources.spider(True)),
        "written": with_queries(sources.written(True)),
        "thinned": with_queries(
            sources.reshaped(chain(sources.spider(True), sources.written(True)), {"thinned": 0.6})
        ),
        "composed": with_queries(sources.composed(True, 0), _COMPOSED_SHARE),
        "wikidata": with_queries(sources.wikidata(True, _scaled(_HELD_BACK_ON_WIKIDATA, effort))),
        "simplequestions": with_queries(sources.simple_questions(_scaled(_ONE_FACT, effort))),
        "tables": with_answers(sources.web_tables(True), 1),
        "one fact": with_answers(sources.one_fact(_scaled(_ONE_FACT, effort)), _LEAST_OVERLAP),
        "invented": with_answers(sources.invented_facts(), _LEAST_OVERLAP),
    }


def _write_annotated(sources: Sources, networks: Networks, folder: Path, effort: float) -> None:
    parts = {
        "spider": sources.spider(False),
        "spider-reshaped": sources.reshaped(sources.spider(False), _SHAPES),
        "written": sources.written(False),
        "written-reshaped": sources.reshaped(sources.written(False), _SHAPES),
        "wikidata": sources.wikidata(False, _scaled(_ON_WIKIDATA, effort)),
    }
    parts |= {
        f"composed-{turn}": sources.composed(False, turn)
        for turn in range(max(round(_COMPOSED_TURNS * effort), 1))
    }
    for name, graphs in parts.items():
        if not (folder / f"{name}.xz").exists():
            found = (
                examples_of(own, executor, networks, Counter()) for executor, own in _some(graphs, effort)
            )
            _save(list(chain.from_iterable(found)), folder / f"{name}.xz")


def _save(examples: list[Example], path: Path) -> None:
    Console(stderr=True, log_path=False).log(f"{path.stem}: {len(examples):,} examples")
    if examples:
        save_examples(examples, path)


def _examples(folder: Path) -> list[Example]:
    files = sorted(folder.glob("*.xz"))
    return [each for path in files for each in load_examples([path]) * _REPEATS.get(path.stem, 1)]


def _scaled(count: int, effort: float) -> int:
    return max(round(count * effort), 2)


def _some(graphs: Iterable[_Graph], effort: float) -> Iterator[_Graph]:
    return islice(graphs, max(round(_GRAPHS * effort), 1))
