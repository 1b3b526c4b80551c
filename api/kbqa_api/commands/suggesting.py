"""The command that suggests questions."""

from typing import Annotated

import typer

import kbqa
from kbqa_api.commands.options import JsonOption, KbOption, ModelOption
from kbqa_api.terminal import notify, say, say_json

app = typer.Typer()


@app.command()
def suggest(
    kb: KbOption,
    count: Annotated[int, typer.Option("--count", metavar="N", help="How many questions to give.")] = 10,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Another seed gives other questions.")] = 0,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Suggest questions that the graph answers."""
    from kbqa import suggesting

    with kbqa.KnowledgeBase(kb, model) as base:
        result = suggesting.suggest(base, count, seed)
    if as_json:
        say_json(result)
    else:
        for suggestion in result.suggestions:
            say(suggestion.question)
    if not result.suggestions:
        notify(
            "No question was found. A suggestion needs a named entity with a fact that kbqa can answer from."
        )
