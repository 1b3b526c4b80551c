"""The actions that the graph and the grammar of queries allow after a draft."""

from collections.abc import Iterator
from math import log1p
from typing import NamedTuple

import numpy as np

from kbqa.answering.answer_types import are_surely_other
from kbqa.answering.readings import Search
from kbqa.composing.drafts import Draft, Drafter
from kbqa.composing.lexicon import Lexicon
from kbqa.composing.mentions import mentions_in
from kbqa.composing.moves import COMPARING, NEGATING, RANKING, Action, Move
from kbqa.composing.surroundings import Arrival, Surroundings, Way
from kbqa.composing.wording import Wording
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.query.query import Path, reverse
from kbqa.query.walking import Sampler
from kbqa.store.protocol import NodeKind
from kbqa.values import ValueKind, kind_of

MAX_ACTIONS = 9
DRAFT_TRAITS, ACTION_TRAITS = 8, 15

_MAX_HOPS = 3
_COMMON_VALUE = 3
_NO_WAY = Way(0, 0)


class Choices(NamedTuple):
    actions: list[Action]
    indices: Integers
    """[actions, 3]: the move, the path's row and the mention's row."""
    traits: Floats
    draft_traits: Floats


class Composition:
    """One question against one snapshot."""

    def __init__(self, search: Search, lexicon: Lexicon) -> None:
        self.search = search
        self.label_stems = lexicon.label_stems
        self.mentions = mentions_in(search)
        self.wording = Wording(search, self.mentions, lexicon)
        self.drafter = Drafter(self.mentions, Sampler(search.graph), search.paths.schema)
        self._surroundings = Surroundings(search, lexicon, self.wording)
        self._arrivals = list(map(self._surroundings.arrivals_at, self.mentions))
        self._may_negate = not english.NEGATIONS.union(english.LACKING).isdisjoint(search.question.words)

    def choices(self, draft: Draft) -> Choices:
        ways = self._surroundings.ways_from(draft.typical)
        free = self.free_mentions(draft)
        actions = [*self._pointing(draft, ways, free), Action(Move.UNSUPPORTED)]
        if not self._must_narrow(draft, actions):
            actions += [*self._along(draft, ways, free), *self._bare(draft)]
        if self._leaves_value(actions, free):
            actions = [
                each for each in actions if not each.is_last or each.move in (Move.IS, Move.UNSUPPORTED)
            ]
        self.wording.learn(action.path for action in actions)
        rows = self.wording.rows
        indices = np.array([(move, rows[path], mention + 1) for move, path, mention, _ in actions], np.int64)
        taken = [
            each.path if each.move is Move.GO else reverse(each.path) for each in draft.actions if each.path
        ]
        known: dict[tuple[Path, int], list[float]] = {}
        for action in actions:
            if (key := action[1:3]) not in known:
                known[key] = self._traits(action, ways.get(action.path, _NO_WAY), free, taken)
        traits = np.array([known[action[1:3]] for action in actions], np.float32)
        return Choices(actions, indices, traits, self._draft_traits(draft, free))

    def free_mentions(self, draft: Draft) -> list[int]:
        used = [self.mentions[action.mention].span for action in draft.actions if action.mention >= 0]
        return [at for at, each in enumerate(self.mentions) if not any(map(each.span.overlaps, used))]

    def _pointing(self, draft: Draft, ways: dict[Path, Way], free: list[int]) -> Iterator[Action]:
        """The actions that take a name."""
        is_first, type_steps = not draft.actions, self.search.paths.type_steps
        # As in "born in Oslo and died there".
        again = [each.mention for each in draft.actions[:1] if each.move is Move.WITH]
        for at in (*free, *again):
            for path, (link, _) in self._arrivals[at].items():
                if path[-1].reversed() in type_steps:
                    action = Action(Move.TYPE, path, at, link)
                    if at in free and (is_first or self._narrows(draft, action)):
                        yield action
                elif (is_first or path in ways) and not any(
                    each[1:3] == (path, at) for each in draft.actions
                ):
                    yield Action(Move.WITH, path, at, link)
                    if self._may_negate:
                        yield Action(Move.WITHOUT, path, at, link)
        for at in free:
            links = self.mentions[at].links
            if links and draft.moves in ([], [Move.AMONG]):
                yield Action(Move.AMONG, (), at, links[0])
            if links and not is_first and draft.moves[-1] is not Move.AMONG:
                yield Action(Move.IS, (), at, links[0])

    def _must_narrow(self, draft: Draft, actions: list[Action]) -> bool:
        """A mixed set that holds things of a named type is about those, unless the type is part of a name."""
        named = [self.mentions[each.mention].span for each in draft.actions if each.link]
        types = (self.mentions[each.mention].span for each in actions if each.move is Move.TYPE)
        return bool(draft.actions) and any(all(type.start != span.stop for span in named) for type in types)

    def _leaves_value(self, actions: list[Action], free: list[int]) -> bool:
        """Whether the question still names a value that many members could have, as "women" may be."""
        return any(
            move is Move.WITH
            and at in free
            and link is not None
            and link.kind == NodeKind.VALUE
            and link.match < Match.PART
            and self._arrivals[at][path].facts >= _COMMON_VALUE
            and self.label_stems.isdisjoint(self.wording.stems[link.span.start : link.span.stop])
            for move, path, at, link in actions
        )

    def left_condition(self, draft: Draft, mentions: list[int]) -> int:
        """The most facts by which one of these mentions could have narrowed the draft's set."""
        ways = self._surroundings.ways_from(draft.typical)
        facts = (each.facts for at in mentions for path, each in self._arrivals[at].items() if path in ways)
        return max(facts, default=0)

    def _narrows(self, draft: Draft, type: Action) -> bool:
        """A type that would only drop things whose types are incomplete does more harm than good."""
        assert draft.stage and type.link
        narrowed = self.drafter.extend(draft, type)
        assert narrowed.stage
        others = set(sorted(draft.stage.proofs.keys() - narrowed.stage.proofs.keys())[:100])
        return bool(narrowed.stage.proofs) and are_surely_other(self.search, others, type.link)

    def _along(self, draft: Draft, ways: dict[Path, Way], free: list[int]) -> Iterator[Action]:
        """The actions that take a path from the members."""
        moves, schema = draft.moves, self.search.paths.schema
        is_named = moves == [Move.AMONG]
        may_go = bool(moves) and not is_named and moves.count(Move.GO) < _MAX_HOPS
        may_rank = not is_named and not (moves and moves[-1] in RANKING)
        for path in ways:
            kind = schema.target(path[-1]).kind
            allowed = {
                Move.GO: may_go,
                Move.HAS: True,
                Move.LACKS: bool(moves) and self._may_negate,
                **dict.fromkeys((Move.HIGHEST, Move.LOWEST), may_rank and kind >= ValueKind.NUMBER),
                **dict.fromkeys((Move.MOST, Move.FEWEST), may_rank and kind < ValueKind.NUMBER),
                **dict.fromkeys((Move.SUM, Move.MEAN), kind in (ValueKind.NUMBER, ValueKind.YEAR)),
            }
            yield from (Action(move, path) for move, is_allowed in allowed.items() if is_allowed)
            for at in free:
                yield from self._comparing(path, kind, at)

    def _comparing(self, path: Path, kind: ValueKind, at: int) -> list[Action]:
        if bound := self.mentions[at].bound:
            is_date = kind_of(bound) == ValueKind.DATE
            return [Action(move, path, at) for move in COMPARING if kind >= ValueKind.YEAR or not is_date]
        link, facts = self._arrivals[at].get(reverse(path), (None, 0))
        is_comparable = facts and (kind >= ValueKind.NUMBER or "than" in self.search.question.words)
        return [Action(move, path, at, link) for move in COMPARING[:2] if is_comparable]

    def _bare(self, draft: Draft) -> Iterator[Action]:
        moves = draft.moves
        if not draft.stage:
            return
        yield Action(Move.COUNT)
        if moves[-1] is not Move.AMONG and not draft.is_round_trip:
            yield from (Action(Move.STOP), Action(Move.ANY))
        since_move = moves[len(moves) - moves[::-1].index(Move.GO) :] if Move.GO in moves else []
        if Move.BACK not in since_move and set(since_move) & {*RANKING, *COMPARING, *NEGATING}:
            yield Action(Move.BACK)
        is_back_at_start = draft.is_partial or not draft.stage.proofs.keys().isdisjoint(
            draft.operations[0].nodes
        )
        if Move.GO in moves and Move.OTHERS not in moves and moves[0] is Move.WITH and is_back_at_start:
            yield Action(Move.OTHERS)

    def _traits(self, action: Action, way: Way, free: list[int], taken: list[Path]) -> list[float]:
        _, path, at, link = action
        arrival = self._arrivals[at].get(path) if link else None
        best = self.mentions[at].links[0] if link else None
        back = reverse(path)
        return [
            way.share,
            way.share > 0,
            min(log1p(way.fan_out), 3),
            arrival is not None and arrival.facts > 0,
            min(log1p(arrival.facts), 6) / 3 if arrival else 0,
            link.match > best.match if link and best else 0,
            link.share - 1 if link else 0,
            max(log1p(link.prominence) - log1p(best.prominence), -4) / 2 if link and best else 0,
            at >= 0 and at not in free,
            any(other != at and self._has(other, back) for other in free),
            any(other != at and self._has(other, path) for other in free),
            float(self.wording.path_traits[self.wording.rows[path], 1]) if at == self.wording.marked else 0,
            taken[-1:] == [path],
            taken[-1:] == [back],
            path in taken[:-1] or back in taken[:-1],
        ]

    def _has(self, mention: int, path: Path) -> bool:
        arrival: Arrival | None = self._arrivals[mention].get(path)
        return arrival is not None and arrival.facts > 0 and not self.wording.types[mention]

    def _draft_traits(self, draft: Draft, free: list[int]) -> Floats:
        size = len(draft.stage.proofs) if draft.stage else 0
        traits = [
            size == 1,
            min(log1p(size), 5) / 3,
            draft.is_empty,
            self.wording.marked in free,
            any(self.mentions[at].bound for at in free),
            any(self.mentions[at].links and not self.wording.types[at] for at in free),
            any(self.wording.types[at] for at in free),
            len(draft.actions) / 4,
        ]
        return np.array(traits, np.float32)
