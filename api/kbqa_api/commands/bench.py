"""`kbqa bench`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import kbqa
import kbqa_ingest
from kbqa_api.commands.options import JsonOption, ModelOption
from kbqa_api.commands.training import EffortOption, SeedOption, train_model
from kbqa_api.terminal import notify, say, say_json, say_table

if TYPE_CHECKING:
    from kbqa.evaluation.benchmark import BenchmarkReport, Share

app = typer.Typer(no_args_is_help=True, help="Measure on a public benchmark.")


@app.command()
def simplequestions(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="SimpleQuestions_v2, with a name file in it.")
    ],
    split: Annotated[
        Literal["test", "valid"], typer.Option("--split", help="The questions to score.")
    ] = "test",
    graph: Annotated[
        Literal["FB2M", "FB5M", "reduced"] | None,
        typer.Option("--graph", help="Which graph to load. By default, the first of these that DIR has."),
    ] = None,
    pruning: Annotated[
        Literal["focused", "ngram"],
        typer.Option("--pruning", help="Take candidates from the tagger's spans, or from all n-grams."),
    ] = "focused",
    train: Annotated[
        Path | None,
        typer.Option("--train", metavar="OUT", help="First train a model on DIR, into this folder."),
    ] = None,
    seed: SeedOption = 0,
    effort: EffortOption = 1.0,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load the graph, and score every question of a split."""
    from kbqa.evaluation.benchmark import run_benchmark
    from kbqa.evaluation.simplequestions import SimpleQuestions

    data = SimpleQuestions(folder)
    data.check()
    graph_name, graph_file = data.graph(graph)
    if train:
        train_model(folder, train, seed, effort)
    with TemporaryDirectory() as scratch, kbqa.KnowledgeBase(Path(scratch, "kb"), train or model) as kb:
        notify(f"Loading {graph_file.name} and {data.names().name}")
        kbqa_ingest.load(kb, graph_file, data.names())
        report = run_benchmark(data, kb, graph_name, split, pruning)
    (say_json if as_json else _say_report)(report)


def _say_report(report: BenchmarkReport) -> None:
    info, latency = report.graph_info, report.latency
    say(f"SimpleQuestions, {report.split} split, {report.pruning} pruning", bold=True)
    say(f"Graph: {report.graph} ({info.triples:,} triples, {info.entities:,} entities)")
    if not report.comparable:
        say("This graph is not FB2M: do not compare its end-to-end figures with published ones.")
    say()
    shares = {
        f"Subject and relation, {report.graph} graph": report.accuracy,
        f"Best reachable, {report.graph} graph": report.reachable,
        "Mention F1, without the graph": report.mention_f1,
        "Relation top-1 over all relations": report.relation_top_1,
        "Relation over Yu et al.'s candidates": report.relation_in_pools,
    }
    say_table([("", "%", "95% interval", "Questions"), *(_row(*each) for each in shares.items())])
    say()
    say_table([("Errors by cause", ""), *((cause, f"{count:,}") for cause, count in report.errors.items())])
    say()
    say(f"Candidates a question: {report.mean_candidates:.1f}")
    say(f"Latency in ms: median {latency.median_ms:.2f}, p95 {latency.p95_ms:.2f}, p99 {latency.p99_ms:.2f}")


def _row(name: str, share: Share | None) -> tuple[str, ...]:
    if share is None:
        return name, "-", "no labels", "-"
    return (
        name,
        f"{100 * share.share:.1f}",
        f"{100 * share.low:.1f}-{100 * share.high:.1f}",
        f"{share.questions:,}",
    )
