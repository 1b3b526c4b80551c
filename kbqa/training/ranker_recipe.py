"""Adds the early exit and then the ranker to a model, from questions whose right reply is known."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.embedding.word_vectors import Floats
from kbqa.evaluation.web_tables import without_notes
from kbqa.matching import Normaliser
from kbqa.models.early_exit import EarlyExit, ExitInputs
from kbqa.models.model import FACT_RANKER_FILE, RANKER_FILE, Model
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.perceptron import Perceptron
from kbqa.models.runtime import Embedded, Networks
from kbqa.store.protocol import Snapshot
from kbqa.training.early_exit import exit_examples, export_early_exit, fit_early_exit
from kbqa.training.fitting import Run
from kbqa.training.parser_data import Annotated
from kbqa.training.parser_ranker import Judge, by_answers, by_query, fit_ranker, ranker_examples
from kbqa.training.parser_sources import Answered, Sources, scaled, some
from kbqa.training.reshaping import GraphShape


class _Unfitted(Perceptron):
    """Stands in while its examples are gathered."""

    def __call__(self, rows: Floats) -> Floats:
        return np.zeros(len(rows), np.float32)


class _UnfittedExit(EarlyExit):
    def __init__(self) -> None:
        """It has no file."""

    def chance(self, question: Embedded, inputs: ExitInputs) -> float:
        return 0


_UNFITTED = _Unfitted(*[np.empty(0, np.float32)] * 5)
_ONE_FACT, _ON_WIKIDATA = 1000, 500
_MOST_A_GRAPH = 4000
"""More than any graph has, so it bounds only a run with little effort."""
_LEAST_OVERLAP = 0.6
_EXIT_STEPS, _EXIT_TABLES = 5000, 400
_EXIT_SHAPES: Mapping[GraphShape, float] = {"rdf": 0.15, "untyped": 0.2, "flattened": 0.3, "thinned": 0.5}

Questions = Iterable[tuple[str, Judge]]
Judged = Iterator[tuple[Snapshot, Questions]]
_Example = TypeVar("_Example")


def add_rankers(folder: Path, sources: Sources, run: Run, effort: float) -> None:
    """`folder` holds the networks, the fact ranker and the parser."""
    model = model_in(folder, _UnfittedExit())
    exits = [
        *chain.from_iterable(examples(for_early_exit(sources, effort), model, exit_examples, effort).values())
    ]
    network = fit_early_exit(
        exits, model.networks.words, replace(run, may_halve=False), scaled(_EXIT_STEPS, effort)
    )
    export_early_exit(network, exits[0], model.networks.words, folder)
    ranked = examples(
        held_back(sources, effort), model_in(folder, EarlyExit(folder)), ranker_examples, effort
    )
    fit_ranker([*chain.from_iterable(ranked.values())], run.seed).save(folder / RANKER_FILE)


def held_back(sources: Sources, effort: float) -> dict[str, Judged]:
    """Neither the parser nor the one-fact networks learned from these."""
    return {
        "spider": _with_queries(sources.spider(True)),
        "written": _with_queries(sources.written(True)),
        "thinned": _with_queries(
            sources.reshaped(chain(sources.spider(True), sources.written(True)), {"thinned": 0.6})
        ),
        "near misses": _with_queries(
            sources.near_misses(chain(sources.written(True), sources.composed(True, 2)), 0.15)
        ),
        "composed": _with_queries(sources.composed(True, 0), 3),
        "loops": _with_queries(sources.composed(True, 0, loops=True), 2),
        "wikidata": _with_queries(sources.wikidata(True, scaled(_ON_WIKIDATA, effort))),
        "simplequestions": _with_queries(sources.simple_questions(slice(scaled(_ONE_FACT, effort)))),
        "tables": _with_answers(sources.web_tables(True), 1, without_notes),
        "one fact": _with_answers(sources.one_fact(scaled(_ONE_FACT, effort)), _LEAST_OVERLAP),
        "invented": _with_answers(sources.invented_facts(0), _LEAST_OVERLAP),
    }


def for_early_exit(sources: Sources, effort: float) -> dict[str, Judged]:
    """The one-fact networks learned from none of these. The ranker, which reads the exit, has other questions
    wherever there are enough."""
    return {
        "spider": _with_queries(sources.spider(False), 3),
        "written": _with_queries(sources.written(False)),
        "reshaped": _with_queries(sources.reshaped(sources.written(False), _EXIT_SHAPES)),
        "near misses": _with_queries(
            sources.near_misses(chain(sources.written(False), sources.composed(True, 3)), 0.24)
        ),
        "composed": _with_queries(chain(*(sources.composed(True, turn) for turn in (1, 4)))),
        "loops": _with_queries(sources.composed(True, 1, loops=True)),
        "wikidata": _with_queries(sources.wikidata(True, scaled(2 * _ON_WIKIDATA, effort))),
        "simplequestions": _with_queries(
            sources.simple_questions(slice(scaled(_ONE_FACT, effort), scaled(3 * _ONE_FACT, effort)))
        ),
        "tables": _with_answers(
            islice(sources.web_tables(False), scaled(_EXIT_TABLES, effort)), 1, without_notes
        ),
        "one fact": _with_answers(sources.one_fact(scaled(_ONE_FACT, effort)), _LEAST_OVERLAP),
        "invented": _with_answers(chain(*(sources.invented_facts(turn) for turn in (1, 2))), _LEAST_OVERLAP),
    }


def model_in(folder: Path, early_exit: EarlyExit) -> Model:
    """Finding the candidates needs no ranker."""
    networks, fact_ranker = Networks(folder), Perceptron.load(folder / FACT_RANKER_FILE)
    return Model(networks, fact_ranker, ParserModel(folder, networks.words), _UNFITTED, early_exit)


def examples(
    parts: Mapping[str, Judged],
    model: Model,
    of: Callable[[Questions, Answerer, Snapshot], Iterator[_Example]],
    effort: float,
) -> dict[str, Iterator[_Example]]:
    return {
        name: (
            each
            for graph, own in some(part, effort)
            for each in of(
                islice(own, scaled(_MOST_A_GRAPH, effort)), Answerer(model, graph, Adaptation({})), graph
            )
        )
        for name, part in parts.items()
    }


def _with_queries(graphs: Iterable[Annotated], one_in: int = 1) -> Judged:
    for executor, own in graphs:
        yield executor.graph, ((text, by_query(query, executor)) for text, query in own[::one_in])


def _with_answers(graphs: Iterable[Answered], least: float, normalise: Normaliser | None = None) -> Judged:
    for graph, own in graphs:
        yield graph, [(text, by_answers(answers, least, normalise)) for text, answers in own]
