"""`kbqa train` and `kbqa train-model`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kbqa
import kbqa_ingest
from kbqa.errors import InputError
from kbqa.extras import require_extra
from kbqa_api.commands.evaluating import say_scores
from kbqa_api.commands.options import JsonOption, KbOption, ModelOption
from kbqa_api.terminal import notify, say, say_json

if TYPE_CHECKING:
    from kbqa.training.adapting import AdaptationReport

SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, max=2**32, help="The seed of training.")
]
EffortOption = Annotated[
    float, typer.Option("--effort", metavar="X", min=0, max=100, help="Scales the length of training.")
]


def train(
    kb: KbOption,
    questions: Annotated[
        Path | None,
        typer.Argument(
            metavar="QUESTIONS",
            help="Questions with answers: JSON Lines or QALD JSON. By default, those stored by the last run.",
        ),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Remove what was learned and its examples, and train nothing.")
    ] = False,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Adapt to one graph from example questions. Later questions to it use the result."""
    from kbqa.evaluation.questions import read_questions
    from kbqa.training import adapting

    if forget and questions:
        raise InputError("Give either questions or --forget. Training replaces what was learned before.")
    with kbqa.KnowledgeBase(kb, model) as base:
        if forget:
            adapting.forget(base)
            notify("The plain model answers again.")
            return
        report = adapting.adapt(base, read_questions(questions) if questions else None)
    (say_json if as_json else _say_report)(report)


def train_model(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The folder of public training data.")],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new folder for the model.")],
    seed: SeedOption = 0,
    effort: EffortOption = 1.0,
    parser: Annotated[
        bool,
        typer.Option("--parser", help="Only train the shipped parser further, and refit the rankers."),
    ] = False,
) -> None:
    """Train a whole model. Run it again to go on after an interruption."""
    require_extra("train", "Training a model")
    from kbqa.training import recipe

    settings = recipe.Settings(data=data, seed=seed, effort=effort, parser_only=parser)
    recipe.train_model(settings, out, kbqa_ingest.load)


def _say_report(report: AdaptationReport) -> None:
    say(f"Learned from {report.usable:,} of {report.questions:,} questions.")
    if report.held_back:
        say(f"On {report.held_back:,} held back from a trial, with default settings:")
        say_scores("Model", [("before", report.before), ("after", report.after)])
        say("The new model is in use." if report.kept else "The new model was worse, so the old one stays.")
    if report.corrections:
        say(f"Kept {report.corrections:,} as corrections, which `kbqa glossary` lists.")
    if report.wrong:
        say(f"Still wrong: {report.wrong:,}. `kbqa eval` names them.")
