"""`kbqa alias`."""

from typing import Annotated

import typer

import kbqa
from kbqa.errors import InputError
from kbqa_api.commands.options import KbOption
from kbqa_api.terminal import notify


def alias(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="An entity, a type, a relation or a value: its id, or a name that only it has.",
        ),
    ],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The other name.")],
    kb: KbOption,
    reverse: Annotated[bool, typer.Option("--reverse", help="NAME is the relation read backwards.")] = False,
    value: Annotated[
        bool, typer.Option("--value", help="TARGET is a value, whatever else has that name.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take this alias away.")] = False,
) -> None:
    """Give an entity, a type, a relation or a value another name."""
    from kbqa_api.lookup import find_id

    if reverse and value:
        raise InputError("Only a relation can be read backwards. Leave out --reverse or --value.")
    with kbqa.KnowledgeBase(kb) as base:
        id = None if value else find_id(base, target, reverse)
        if id is None:
            (base.remove_value_alias if remove else base.add_value_alias)(target, name)
        else:
            (base.remove_alias if remove else base.add_alias)("^" * reverse + id, name)
    named = f'the value "{target}"' if id is None else id + ", backwards" * reverse
    notify(f'"{name}" {"no longer" if remove else "now"} names {named}.')
