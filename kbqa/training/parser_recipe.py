"""Adds a parser to a model. A run can be taken up again after any stage."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from rich.console import Console

from kbqa.models.parser_network import ParserNetwork
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.runtime import Networks
from kbqa.query.execution import Executor
from kbqa.training import annotated
from kbqa.training.answer_search import searched, worth_learning
from kbqa.training.fitting import Run
from kbqa.training.parser_data import Annotated, examples_of
from kbqa.training.parser_examples import Example, load_examples, save_examples
from kbqa.training.parser_fitting import export_parser, fit_parser, new_parser, stored_parser
from kbqa.training.parser_sources import Sources, scaled, some
from kbqa.training.reshaping import GraphShape

_DOMAINS_FILE = "parser-domains.txt"
_FIRST_STEPS, _STEPS, _FURTHER_STEPS = 6000, 7600, 3500
_RATES, _FURTHER_RATES = {"": 8e-4, "encoder.text": 3e-4}, {"": 4e-4, "encoder.text": 1.5e-4}
_COMPOSED_TURNS, _LOOP_TURNS, _ON_WIKIDATA = 5, 4, 4500
_NEAR_MISSES = 0.12
_REPEATS, _FURTHER_REPEATS = {"spider": 2, "written": 2, "tables": 2}, {"spider": 3, "tables": 3, "new": 4}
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
    _write_annotated(_parts(sources, effort), networks, examples, effort)
    if not (first := run.checkpoints / "first-parser").exists():
        network, steps = new_parser(folder), scaled(_FIRST_STEPS, effort)
        fit_parser(network, _examples(examples), networks.words, run, steps, "first parser", _RATES)
        first.with_suffix(".unfinished").mkdir(exist_ok=True)
        export_parser(network, first.with_suffix(".unfinished"))
        first.with_suffix(".unfinished").replace(first)
    _write_tables(sources, networks, first, examples, effort)
    network = stored_parser(first)
    fit_parser(network, _examples(examples), networks.words, run, scaled(_STEPS, effort), "parser", _RATES)
    _export(network, folder)


def continue_parser(folder: Path, sources: Sources, run: Run, effort: float) -> None:
    """Trains the parser in `folder` further. New domains recur, or they would be lost among the rest."""
    networks, examples = Networks(folder), run.checkpoints / "examples"
    learned = (folder / _DOMAINS_FILE).read_text().split()
    parts = _parts(sources, effort) | {"new": sources.written(False, but=learned)}
    _write_annotated(parts, networks, examples, effort)
    _write_tables(sources, networks, folder, examples, effort)
    network, steps = stored_parser(folder), scaled(_FURTHER_STEPS, effort)
    repeated = _examples(examples, _FURTHER_REPEATS)
    fit_parser(network, repeated, networks.words, run, steps, "parser", _FURTHER_RATES)
    _export(network, folder)


def _export(network: ParserNetwork, folder: Path) -> None:
    export_parser(network, folder)
    (folder / _DOMAINS_FILE).write_text("".join(f"{each.name}\n" for each in annotated.domains()))


def _parts(sources: Sources, effort: float) -> dict[str, Iterator[Annotated]]:
    parts = {
        "spider": sources.spider(False),
        "spider-reshaped": sources.reshaped(sources.spider(False), _SHAPES),
        "written": sources.written(False),
        "written-reshaped": sources.reshaped(
            sources.written(False), {shape: share * effort for shape, share in _SHAPES.items()}
        ),
        "near-written": sources.near_misses(sources.written(False), _NEAR_MISSES),
        "near-composed": sources.near_misses(
            chain(*(sources.composed(False, turn) for turn in (10, 11, 12))), _NEAR_MISSES
        ),
        "wikidata": sources.wikidata(False, scaled(_ON_WIKIDATA, effort)),
    }
    for name, turns in (("composed", _COMPOSED_TURNS), ("loops", _LOOP_TURNS)):
        for turn in range(max(round(turns * effort), 1)):
            parts[f"{name}-{turn}"] = sources.composed(False, turn, name == "loops")
    return parts


def _write_annotated(
    parts: Mapping[str, Iterator[Annotated]], networks: Networks, folder: Path, effort: float
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, graphs in parts.items():
        if not (folder / f"{name}.xz").exists():
            found = (
                examples_of(own, executor, networks, Counter()) for executor, own in some(graphs, effort)
            )
            _save(list(chain.from_iterable(found)), folder / f"{name}.xz")


def _write_tables(sources: Sources, networks: Networks, parser: Path, folder: Path, effort: float) -> None:
    if not (folder / "tables.xz").exists():
        model, tables = ParserModel(parser, networks.words), some(sources.web_tables(False), effort)
        found = [each for graph, own in tables for each in searched(own, Executor(graph), networks, model)]
        _save(worth_learning(found), folder / "tables.xz")


def _save(examples: list[Example], path: Path) -> None:
    Console(stderr=True, log_path=False).log(f"{path.stem}: {len(examples):,} examples")
    if examples:
        save_examples(examples, path)


def _examples(folder: Path, repeats: Mapping[str, int] = _REPEATS) -> list[Example]:
    files = sorted(folder.glob("*.xz"))
    return [each for path in files for each in load_examples([path]) * repeats.get(path.stem, 1)]
