"""The commands that suggest and complete questions."""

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


@app.command()
def complete(
    kb: KbOption,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The start of a question, in quotes.")],
    limit: Annotated[int, typer.Option("--limit", metavar="N", help="The most completions to give.")] = 8,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Complete a name, or offer whole questions that the graph answers."""
    from kbqa import completing

    with kbqa.KnowledgeBase(kb, model) as base:
        result = completing.complete(base, text, limit)
    if as_json:
        say_json(result)
    else:
        for each in result.completions:
            say(f"{each.text}  ({each.about})" if each.about else each.text)
    if not result.completions:
        notify("Nothing in the graph goes on from this text. Try fewer words.")
