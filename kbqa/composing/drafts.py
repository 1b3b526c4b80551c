"""A query in the making, with a sample of the set that it has reached."""

from typing import NamedTuple

from kbqa.composing.lexicon import Lexicon
from kbqa.composing.moves import COMPARING, ENDINGS, VERBS, Action, Mention, Move
from kbqa.query.operations import apply
from kbqa.query.query import Ending, Operation, Path, Query, Verb, reverse
from kbqa.query.scales import Unanswerable
from kbqa.query.stages import Stage
from kbqa.query.walking import Sampler
from kbqa.store.protocol import Step
from kbqa.values import ValueKind

_TYPICAL = 48


class Draft(NamedTuple):
    actions: tuple[Action, ...] = ()
    moves: tuple[Move, ...] = ()
    """Of those actions."""
    operations: tuple[Operation, ...] = ()
    stage: Stage | None = None
    typical: tuple[int, ...] = ()
    """Some members or, where none is left, some things like those that were asked for."""
    is_partial: bool = False
    """Whether the stage holds a sample only."""

    @property
    def is_empty(self) -> bool:
        return self.stage is not None and not self.stage.proofs and not self.is_partial

    @property
    def is_one_fact(self) -> bool:
        return self.moves in ((Move.WITH, Move.STOP), (Move.WITH, Move.TYPE, Move.STOP))

    def query(self) -> Query:
        first, ending = self.operations[0], ENDINGS.get(self.actions[-1].move, Ending.LIST)
        if first.verb is Verb.WITH and first.nodes:
            return Query(first.nodes, reverse(first.path), self.operations[1:], ending, first.both_ways)
        return Query((), (), self.operations, ending)


class Drafter:
    """Extends drafts. Those that begin alike share their work."""

    def __init__(self, mentions: list[Mention], sampler: Sampler, lexicon: Lexicon) -> None:
        self._mentions, self._sampler, self._lexicon = mentions, sampler, lexicon
        self._schema = lexicon.paths.schema
        self._known: dict[tuple[Action, ...], Draft] = {}

    def extend(self, draft: Draft, action: Action) -> Draft:
        actions = (*draft.actions, action)
        if (known := self._known.get(actions)) is None:
            reached = self._reached(draft, action) if action.move in VERBS else draft
            known = self._known[actions] = Draft(actions, (*draft.moves, action.move), *reached[2:])
        return known

    def _reached(self, draft: Draft, action: Action) -> Draft:
        """Without its actions and moves."""
        operation = self._operation(draft, action)
        if action.move is Move.AMONG and draft.operations:
            operation, draft = operation._replace(nodes=draft.operations[0].nodes + operation.nodes), Draft()
        self._sampler.is_partial = draft.is_partial
        try:
            stage = apply(operation, draft.stage, self._sampler)
        except Unanswerable:  # if this reading wins, its execution gives the reason
            stage, self._sampler.is_partial = Stage({}, draft.stage), True
        typical = tuple(sorted(stage.proofs)[:_TYPICAL]) or self._alike(draft, operation)
        return Draft((), (), (*draft.operations, operation), stage, typical, self._sampler.is_partial)

    def _operation(self, draft: Draft, action: Action) -> Operation:
        move, path, mention, link = action
        nodes = link.nodes if link else ()
        if move is Move.OTHERS:
            nodes = draft.operations[0].nodes
        elif move is Move.IS:
            links = self._mentions[mention].links
            nodes = tuple(node for each in links if each.match <= links[0].match for node in each.nodes)
        elif move in (Move.HAS, Move.LACKS) and (flags := self._lexicon.flags(path[-1], self._sampler.graph)):
            # To be "in stock" is to have a yes there, and not just any value.
            yes, no = flags
            if yes or move is Move.HAS:
                return Operation(VERBS[move], path, yes) if yes else Operation(Verb.WITHOUT, path, no)
            return Operation(Verb.WITH, path, no)
        if move is Move.WITH and len(path) > 1 and _arrives_by(draft, path[0].reversed()):
            return Operation(Verb.THROUGH, path[1:], nodes)
        by_count = move in (Move.MOST, Move.FEWEST) or (move in COMPARING and not self._leads_to_values(path))
        both_ways = len(path) == 1 and self._schema.profiles[path[0].relation].is_symmetric
        bound = self._mentions[mention].bound if mention >= 0 else ""
        return Operation(VERBS[move], path, nodes, bound, both_ways, by_count)

    def _leads_to_values(self, path: Path) -> bool:
        return self._schema.target(path[-1]).kind >= ValueKind.NUMBER

    def _alike(self, draft: Draft, operation: Operation) -> tuple[int, ...]:
        if not operation.path or (draft.typical and operation.verb is not Verb.GO):
            return draft.typical
        step = operation.path[-1] if operation.verb is Verb.GO else operation.path[0].reversed()
        return tuple(self._lexicon.example_ends(step))


def _arrives_by(draft: Draft, step: Step) -> bool:
    """Whether the set was just reached across mediators, by this step."""
    moving = [each for each in draft.operations if each.verb is not Verb.THROUGH]
    if not moving or len(moving[-1].path) < 2:
        return False
    last = moving[-1]
    if last.verb is Verb.GO:
        return last.path[-1] == step
    return (
        len(moving) == 1 and last.verb is Verb.WITH and bool(last.nodes) and last.path[0].reversed() == step
    )
