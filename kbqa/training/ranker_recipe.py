"""Adds the early exit and then the ranker to a model, from questions whose right reply is known."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.embedding.word_vectors import Floats
from kbqa.evaluation.web_tables import without_notes
from kbqa.matching import Normaliser
from kbqa.models.model import EARLY_EXIT_FILE, FACT_RANKER_FILE, RANKER_FILE, Model
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.perceptron import Perceptron
from kbqa.models.runtime import Networks
from kbqa.store.protocol import Snapshot
from kbqa.training.early_exit import exit_examples, fit_early_exit
from kbqa.training.parser_data import Annotated
from kbqa.training.parser_ranker import Judge, by_answers, by_query, fit_ranker, ranker_examples
from kbqa.training.parser_sources import Answered, Sources, scaled, some


class _Unfitted(Perceptron):
    """Stands in while its examples are gathered."""

    def __call__(self, rows: Floats) -> Floats:
        return np.zeros(len(rows), np.float32)


_UNFITTED = _Unfitted(*[np.empty(0, np.float32)] * 5)
_ONE_FACT, _ON_WIKIDATA = 1000, 500
_LEAST_OVERLAP = 0.6

Questions = Iterable[tuple[str, Judge]]
Judged = Iterator[tuple[Snapshot, Questions]]
_Example = TypeVar("_Example")


def add_rankers(folder: Path, sources: Sources, seed: int, effort: float) -> None:
    """`folder` holds the networks, the fact ranker and the parser."""
    (folder / EARLY_EXIT_FILE).unlink(missing_ok=True)
    exits = examples(for_early_exit(sources, effort), model_in(folder), exit_examples, effort)
    fit_early_exit([*chain.from_iterable(exits.values())], seed).save(folder / EARLY_EXIT_FILE)
    ranked = examples(held_back(sources, effort), model_in(folder), ranker_examples, effort)
    fit_ranker([*chain.from_iterable(ranked.values())], seed).save(folder / RANKER_FILE)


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
        "simplequestions": _with_queries(sources.simple_questions(scaled(_ONE_FACT, effort))),
        "tables": _with_answers(sources.web_tables(True), 1, without_notes),
        "one fact": _with_answers(sources.one_fact(scaled(_ONE_FACT, effort)), _LEAST_OVERLAP),
        "invented": _with_answers(sources.invented_facts(), _LEAST_OVERLAP),
    }


def for_early_exit(sources: Sources, effort: float) -> dict[str, Judged]:
    """It does not hear the parser, so the parser's own questions are new to it too."""
    more = {
        "more written": _with_queries(sources.written(False), 2),
        "more near misses": _with_queries(sources.near_misses(sources.written(False), 0.06)),
        "more composed": _with_queries(sources.composed(True, 1)),
    }
    return held_back(sources, effort) | more


def model_in(folder: Path) -> Model:
    """With what is fitted so far. Finding the candidates needs no ranker."""
    networks, exit_file = Networks(folder), folder / EARLY_EXIT_FILE
    fact_ranker, parser = Perceptron.load(folder / FACT_RANKER_FILE), ParserModel(folder, networks.words)
    return Model(
        networks,
        fact_ranker,
        parser,
        _UNFITTED,
        Perceptron.load(exit_file) if exit_file.exists() else _UNFITTED,
    )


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
            for each in of(own, Answerer(model, graph, Adaptation({})), graph)
        )
        for name, part in parts.items()
    }


def _with_queries(graphs: Iterable[Annotated], one_in: int = 1) -> Judged:
    for executor, own in graphs:
        yield executor.graph, [(text, by_query(query, executor)) for text, query in own[::one_in]]


def _with_answers(graphs: Iterable[Answered], least: float, normalise: Normaliser | None = None) -> Judged:
    for graph, own in graphs:
        yield graph, [(text, by_answers(answers, least, normalise)) for text, answers in own]
