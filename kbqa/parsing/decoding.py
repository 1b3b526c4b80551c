"""Beam search over the grammar's actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import exp
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.models.parser_inputs import KEYWORDS, MAX_ACTIONS, Keyword
from kbqa.models.parser_runtime import ParserModel
from kbqa.parsing.parser import Parse
from kbqa.parsing.rules import Malformed, Prompt, Rule
from kbqa.query.tree import Query
from kbqa.seq2seq.beam import Continuation, beam_search

WIDTH, MARGIN = 4, 4.0
_NEGLIGIBLE = -9.0
_DECLINES = (Keyword.MISSING, Keyword.BEYOND)


class Decoded(NamedTuple):
    log_chance: float
    actions: tuple[int, ...]
    query: Query | None
    """None where it ends in MISSING or BEYOND."""
    attention: Floats
    """What each token got in all or, for a decline, at its last step."""
    weakest: float = 0.0
    """The log chance of its least likely action."""
    most_missing: float = 0.0
    """The highest chance that MISSING had on its way."""

    @property
    def tokens(self) -> list[int]:
        """Those that it points at."""
        return [(action - KEYWORDS) // 2 for action in self.actions if action >= KEYWORDS]


@dataclass(slots=True)
class _Hypothesis:
    actions: tuple[int, ...]
    row: int
    """Of the hypothesis that it grew from, in the last step's batch."""
    rule: Rule[Query] | None = None
    """A generator cannot be copied, so the first child takes it, and any other runs the grammar again."""
    prompt: Prompt | None = None
    query: Query | None = None
    attention: Floats = field(init=False)
    weakest: float = 0.0
    most_missing: float = 0.0

    def itself(self) -> "_Hypothesis":
        return self


def decode(parse: Parse, model: ParserModel, width: int = WIDTH, margin: float = MARGIN) -> list[Decoded]:
    """The likeliest first. Declines take no place in the beam, so the best whole query is found too."""
    memory, hidden = model.encode(parse.encoded)
    declines: list[Decoded] = []

    def expand(beam: Sequence[tuple[float, _Hypothesis]]) -> Iterator[Continuation[_Hypothesis]]:
        nonlocal hidden
        prompts = [each.prompt for _, each in beam if each.prompt]
        last = [each.actions[-1] if each.actions else -1 for _, each in beam]
        slots, statuses = [each.slot for each in prompts], np.array([each.statuses for each in prompts])
        before = hidden.take([each.row for _, each in beam])
        steps, hidden = model.step(memory, before, last, slots, statuses)
        totals = steps + np.array([[chance] for chance, _ in beam], np.float32)
        for row, action in product(range(len(beam)), _DECLINES):
            if statuses.item(row, action) and totals.item(row, action) > _NEGLIGIBLE:
                actions, attention = (
                    (*beam[row][1].actions, action),
                    hidden.covered[row] - before.covered[row],
                )
                declines.append(Decoded(totals.item(row, action), actions, None, attention))
        totals[:, _DECLINES] = -np.inf
        least = totals.max() - margin
        for place in np.argsort(-totals, axis=None)[:width].tolist():
            row, action = divmod(place, totals.shape[1])
            parent = beam[row][1]
            if (
                statuses[row, action]
                and totals[row, action] > least
                and (child := _extended(parse, parent, row, action))
            ):
                child.attention, child.weakest = (
                    hidden.covered[row],
                    min(parent.weakest, steps.item(row, action)),
                )
                child.most_missing = max(parent.most_missing, exp(steps.item(row, Keyword.MISSING)))
                yield Continuation(totals.item(row, action), child.prompt is None, child.itself)

    rule = parse.start()
    found = beam_search(_Hypothesis((), 0, rule, next(rule)), expand, width, MAX_ACTIONS, margin)
    whole = [
        Decoded(chance, each.actions, each.query, each.attention, each.weakest, each.most_missing)
        for chance, each in found
    ]
    return sorted(whole + declines, key=lambda each: -each.log_chance)


def _extended(parse: Parse, parent: _Hypothesis, row: int, action: int) -> _Hypothesis | None:
    rule, parent.rule = parent.rule, None
    if rule is None:
        next(rule := parse.start())
        for earlier in parent.actions:
            rule.send(earlier)
    try:
        return _Hypothesis((*parent.actions, action), row, rule, rule.send(action))
    except StopIteration as end:
        return _Hypothesis((*parent.actions, action), row, query=end.value)
    except Malformed:
        return None
