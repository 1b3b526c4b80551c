"""Adds a parser to a model. A run can be taken up again after any stage."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from rich.console import Console

from kbqa.models.parser_runtime import ParserModel
from kbqa.models.runtime import Networks
from kbqa.query.execution import Executor
from kbqa.training.answer_search import searched, worth_learning
from kbqa.training.fitting import Run
from kbqa.training.parser_data import examples_of
from kbqa.training.parser_examples import Example, load_examples, save_examples
from kbqa.training.parser_fitting import export_parser, fit_parser, new_parser, stored_parser
from kbqa.training.parser_sources import Sources, scaled, some
from kbqa.training.reshaping import GraphShape

_FIRST_STEPS, _STEPS = 6000, 7600
_COMPOSED_TURNS, _LOOP_TURNS, _ON_WIKIDATA = 5, 4, 4500
_NEAR_MISSES = 0.12
_REPEATS = {"spider": 2, "written": 2, "tables": 2}
"""People's questions, and those written whole, count for more than composed ones."""
_SHAPES: Mapping[GraphShape, float] = {
    "rdf": 0.2,
    "untyped": 0.25,
    "reversed": 0.25,
    "flattened": 1,
    "mediated": 0.15,
    "thinned": 0.7,
    "namesakes": 1,
}


def add_parser(folder: Path, sources: Sources, run: Run, effort: float) -> None:
    """`folder` holds the networks. The first parser finds the queries of the questions
    that have only answers, and then learns from those too."""
    networks, examples = Networks(folder), run.checkpoints / "examples"
    examples.mkdir(parents=True, exist_ok=True)
    _write_annotated(sources, networks, examples, effort)
    if not (first := run.checkpoints / "first-parser").exists():
        network = new_parser(folder)
        fit_parser(
            network, _examples(examples), networks.words, run, scaled(_FIRST_STEPS, effort), "first parser"
        )
        first.with_suffix(".unfinished").mkdir(exist_ok=True)
        export_parser(network, first.with_suffix(".unfinished"))
        first.with_suffix(".unfinished").replace(first)
    if not (examples / "tables.xz").exists():
        model, tables = ParserModel(first, networks.words), some(sources.web_tables(False), effort)
        found = [each for graph, own in tables for each in searched(own, Executor(graph), networks, model)]
        _save(worth_learning(found), examples / "tables.xz")
    network = stored_parser(first)
    fit_parser(network, _examples(examples), networks.words, run, scaled(_STEPS, effort), "parser")
    export_parser(network, folder)


def _write_annotated(sources: Sources, networks: Networks, folder: Path, effort: float) -> None:
    parts = {
        "spider": sources.spider(False),
        "spider-reshaped": sources.reshaped(sources.spider(False), _SHAPES),
        "written": sources.written(False),
        "written-reshaped": sources.reshaped(sources.written(False), _SHAPES),
        "near-written": sources.near_misses(sources.written(False), _NEAR_MISSES),
        "near-composed": sources.near_misses(
            chain(*(sources.composed(False, turn) for turn in (10, 11, 12))), _NEAR_MISSES
        ),
        "wikidata": sources.wikidata(False, scaled(_ON_WIKIDATA, effort)),
    }
    for name, turns in (("composed", _COMPOSED_TURNS), ("loops", _LOOP_TURNS)):
        for turn in range(max(round(turns * effort), 1)):
            parts[f"{name}-{turn}"] = sources.composed(False, turn, name == "loops")
    for name, graphs in parts.items():
        if not (folder / f"{name}.xz").exists():
            found = (
                examples_of(own, executor, networks, Counter()) for executor, own in some(graphs, effort)
            )
            _save(list(chain.from_iterable(found)), folder / f"{name}.xz")


def _save(examples: list[Example], path: Path) -> None:
    Console(stderr=True, log_path=False).log(f"{path.stem}: {len(examples):,} examples")
    if examples:
        save_examples(examples, path)


def _examples(folder: Path) -> list[Example]:
    files = sorted(folder.glob("*.xz"))
    return [each for path in files for each in load_examples([path]) * _REPEATS.get(path.stem, 1)]
