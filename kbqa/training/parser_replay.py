"""Plays a gold tree's actions through the grammar, and records what was on offer at each step."""

from typing import NamedTuple

import numpy as np

from kbqa.models.parser_inputs import MAX_ACTIONS
from kbqa.models.parser_inputs import Keyword as K
from kbqa.parsing.options import Statuses
from kbqa.parsing.parser import Parse
from kbqa.parsing.rules import Malformed
from kbqa.query import tree as t
from kbqa.training.normal_form import normalised
from kbqa.training.oracle import Oracle, Unwritable
from kbqa.training.parser_examples import Example


class Replay(NamedTuple):
    actions: list[int]
    slots: list[int]
    statuses: Statuses
    """[steps, actions]"""
    query: t.Query | None
    """As the grammar built it. None for a decline."""


def replay(query: t.Query | None, parse: Parse) -> Replay:
    """A query of None is beyond the language."""
    query = query and parse.translations.folded(normalised(query))
    actions = [K.BEYOND.value] if query is None else Oracle(parse).actions(query)
    if len(actions) > MAX_ACTIONS:
        raise Unwritable("too long")
    rule, built = parse.start(), None
    prompts = [next(rule)]
    for place, action in enumerate(actions):
        if not prompts[-1].statuses[action]:
            raise Unwritable(f"forbidden {K(action).name if action < K.COMPARISON else 'action'}")
        try:
            if action not in (K.MISSING, K.BEYOND):
                prompts.append(rule.send(action))
        except Malformed:
            raise Unwritable("malformed") from None
        except StopIteration as end:
            built = end.value
            if place + 1 < len(actions):
                raise Unwritable("ended early") from None
    if len(prompts) > len(actions):
        raise Unwritable("unfinished")
    return Replay(
        actions, [each.slot for each in prompts], np.stack([each.statuses for each in prompts]), built
    )


def example_of(query: t.Query | None, parse: Parse) -> Example:
    actions, slots, statuses, _ = replay(query, parse)
    return Example(parse.encoded, np.array(actions, np.int16), np.array(slots, np.int16), statuses)
