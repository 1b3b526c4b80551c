"""Plays known moves on a stored graph, and records what the decoder would have been offered at each."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from kbqa.composing.choices import MAX_ACTIONS, Choices, Composition
from kbqa.composing.drafts import Draft
from kbqa.composing.lexicon import Codes
from kbqa.composing.moves import Action, Move
from kbqa.embedding.word_vectors import Floats
from kbqa.training.scripts import Line, Script
from kbqa.training.worlds import Side, World


class Turn(NamedTuple):
    offered: Choices
    right: list[int]
    """Places among its actions. The first is the one that was taken."""


class Replay(NamedTuple):
    """Held in 16 bits, since training keeps a hundred thousand."""

    words: Floats
    spans: Floats
    mention_traits: Floats
    path_traits: Floats
    likeness: Floats
    vectors: Sequence[Codes]
    """Shared with the other questions on its graph."""
    turns: list[Turn]


def replay_actions(composition: Composition, actions: Sequence[Action]) -> Replay:
    draft, turns = Draft(), []
    for action in actions:
        offered = composition.choices([draft])
        turns.append(Turn(offered, [offered.actions()[action]]))
        draft = composition.drafter.extend(draft, action)
    return _recorded(composition, turns)


def replay_script(composition: Composition, script: Script, world: World) -> tuple[Replay, Draft] | None:
    """None if a move is not on offer, as when a name was not linked."""
    draft, turns, lines = Draft(), list[Turn](), list(script.lines)
    lines = _without_type(Line(Move.TYPE), lines, world) if lines[0].move is Move.GO else lines
    while lines and len(turns) < MAX_ACTIONS:
        line, offered = lines.pop(0), composition.choices([draft])
        if line.side and not line.side.paths:
            line, lines = Line(Move.UNSUPPORTED), []
        right = _matching(line, offered, composition, script)
        if not right and line.move is Move.TYPE:
            lines = lines if draft.actions else _without_type(line, lines, world)
            continue
        if not right:
            return None
        turns.append(Turn(offered, right))
        draft = composition.drafter.extend(draft, offered.action(right[0]))
    return None if lines else (_recorded(composition, turns), draft)


def _without_type(type: Line, lines: list[Line], world: World) -> list[Line]:
    """Where a graph states no types, all things of a type are those that have one of its relations."""
    first = lines[0]
    if first.move is Move.GO and first.side:
        returns = any(line.move is Move.BACK for line in lines)
        return (
            [Line(Move.HAS, first.side), *lines] if returns else [Line(Move.HAS, first.side.back), *lines[1:]]
        )
    if first.side and first.move is not Move.LACKS:
        return lines
    if type.column:
        return [Line(Move.HAS, type.column), *lines]
    sides: list[Side] = [
        side for side in world.sides.values() if side.paths and side.back.end_type == type.type
    ]
    return [Line(Move.HAS, max(sides, key=lambda side: len(side.ends))), *lines] if sides else lines


def _matching(line: Line, offered: Choices, composition: Composition, script: Script) -> list[int]:
    search = composition.search
    places, thing = script.slots[line.slot] if line.slot >= 0 else (range(0), None)
    span = search.question.span_at(places.start, places.stop)
    node = search.graph.node_keys([thing.id]).get(thing.id) if thing and thing.id else None

    def fits(action: Action) -> bool:
        if action.move is not line.move or (
            line.side and search.paths.schema.name(action.path) not in line.side.paths
        ):
            return False
        if action.mention < 0 or line.slot < 0:
            return action.mention == line.slot
        mention = composition.mentions[action.mention]
        is_named = node is None or any(node in link.nodes for link in mention.links)
        return is_named and mention.span.holds(span) and mention.span.length <= span.length + 1

    return [place for action, place in offered.actions().items() if fits(action)]


def _halved(array: Floats) -> Floats:
    return cast(Floats, array.astype(np.float16))


def _recorded(composition: Composition, turns: list[Turn]) -> Replay:
    wording, table = composition.wording, composition.table
    kept = [
        turn._replace(offered=turn.offered._replace(options=[], traits=_halved(turn.offered.traits)))
        for turn in turns
    ]
    arrays = wording.words, wording.spans, wording.mention_traits, table.traits, table.likeness
    words, spans, mention_traits, path_traits, likeness = map(_halved, arrays)
    return Replay(words, spans, mention_traits, path_traits, likeness, table.vectors, kept)
