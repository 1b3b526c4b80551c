"""`kbqa alias`."""

from typing import Annotated

import typer

import kbqa
from kbqa_api.commands.options import KbOption
from kbqa_api.terminal import notify


def alias(
    target: Annotated[
        str,
        typer.Argument(metavar="TARGET", help="An entity or a relation: its id, or a name that only it has."),
    ],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The other name.")],
    kb: KbOption,
    remove: Annotated[bool, typer.Option("--remove", help="Take this alias away.")] = False,
) -> None:
    """Give an entity or a relation another name."""
    from kbqa_api.lookup import find_id

    with kbqa.KnowledgeBase(kb) as base:
        id = find_id(base, target)
        (base.remove_alias if remove else base.add_alias)(id, name)
    notify(f'"{name}" {"no longer" if remove else "now"} names {id}.')
