"""`kbqa teach`, `kbqa define` and `kbqa glossary`."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kbqa
from kbqa.errors import InputError
from kbqa_api.commands.options import JsonOption, KbOption, ModelOption
from kbqa_api.reply_text import say_briefly
from kbqa_api.terminal import notify, say, say_json

if TYPE_CHECKING:
    from kbqa.teaching.listing import Listing


def teach(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="The question, in quotes.")],
    kb: KbOption,
    more: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="More answers, after --answer and the first."),
    ] = None,
    reading: Annotated[str | None, typer.Option(metavar="ID", help="This reading is right.")] = None,
    answer: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="These are the answers: names, ids or values.")
    ] = None,
    same_as: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="It means the same as this wording, which is answered rightly."),
    ] = None,
    tree: Annotated[
        str | None, typer.Option(metavar="JSON", help="This query tree is right. @FILE reads it from a file.")
    ] = None,
    decline: Annotated[bool, typer.Option("--decline", help="It should be declined.")] = False,
    context: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The last reply's context, for a follow-up.")
    ] = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct a question, and its wording about other names and values."""
    if more and not answer:
        raise InputError("Put the question in quotes, and --answer before its answers.")
    if sum(each is not None for each in (reading, answer or None, same_as, tree)) + decline != 1:
        raise InputError("Give one of --reading, --answer, --same-as, --tree and --decline.")
    answers, query = [*answer, *(more or ())] if answer else None, None if tree is None else _tree(tree)
    with kbqa.KnowledgeBase(kb, model) as base:
        taught = base.teach(
            question,
            reading=reading,
            answers=answers,
            same_as=same_as,
            tree=query,
            decline=decline,
            context=context,
        )
    if as_json:
        say_json(taught)
        return
    say_briefly(taught.reply)
    slots = " and ".join(f'"{each.text}"' for each in taught.correction.slots)
    scope = f", also with others in the place of {slots}" if slots else ""
    notify(f"Taught{scope}. To undo it: kbqa glossary --remove {taught.correction.id}")
    if answers and not slots and (read := taught.reply.reading):
        notify(f"If this reading holds for other names too, teach it with --reading {shlex.quote(read.id)}")


def define(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The word or words.")],
    expression: Annotated[str, typer.Argument(metavar="EXPRESSION", help="A formula, or a question.")],
    kb: KbOption,
    reading: Annotated[
        str | None, typer.Option(metavar="ID", help="Take this reading of the question.")
    ] = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name a measure or a set, for use in any question."""
    with kbqa.KnowledgeBase(kb, model) as base:
        definition = base.define(name, expression, reading=reading)
    say_json(definition) if as_json else say(definition.text)


def glossary(
    kb: KbOption,
    remove: Annotated[list[str] | None, typer.Option(metavar="ID", help="Remove this entry.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it all to a file. - prints it.")
    ] = None,
    imported: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Add a file's entries.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="With --import, remove all other entries.")
    ] = False,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """List, remove, export or import the corrections, definitions and aliases."""
    if sum(map(bool, (remove, export, imported))) > 1 or (replace and not imported):
        raise InputError("Give only one of --remove, --export and --import. --replace goes with --import.")
    with kbqa.KnowledgeBase(kb, model) as base:
        for id in remove or ():
            base.forget(id)
        listing = (
            base.import_glossary(imported.read_bytes(), replace=replace) if imported else base.glossary()
        )
    if export == Path("-"):
        typer.echo(listing.as_file(), nl=False)
    elif export:
        export.write_text(listing.as_file(), "utf-8")
    else:
        (say_json if as_json else _say_listing)(listing)


def _tree(text: str) -> dict[str, Any]:
    try:
        tree: dict[str, Any] = json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--tree takes a query tree as JSON, or @FILE: {error}.") from None
    return tree


def _say_listing(listing: Listing) -> None:
    for kind, entries in listing.kinds.items():
        if entries:
            say(kind.capitalize(), bold=True)
        for entry in entries:
            say(f"  {entry.id}  {entry.text}")
            if entry.problem:
                say(f"              Not applied. {entry.problem}")
    if not listing.entries:
        say("Nothing has been taught. See `kbqa teach`, `kbqa define` and `kbqa alias`.")
