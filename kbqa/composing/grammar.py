"""The actions that the graph, the question and the shape of queries allow after a draft."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from kbqa.answering.answer_types import are_surely_other
from kbqa.answering.readings import Search
from kbqa.composing.drafts import Draft, Drafter
from kbqa.composing.moves import COMPARING, NEGATING, RANKING, Action, Mention, Move
from kbqa.composing.surroundings import Arrival, Way
from kbqa.composing.wording import Wording
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.query.query import Path, reverse
from kbqa.store.protocol import NodeKind
from kbqa.values import ValueKind, kind_of

_MAX_HOPS = 3
_COUNTING = frozenset(map(english.stem, ("number", "count", "total", "different", "distinct", "unique")))
_COMMON_VALUE = 3


@dataclass(frozen=True)
class Grammar:
    search: Search
    mentions: list[Mention]
    wording: Wording
    drafter: Drafter
    arrivals: list[dict[Path, Arrival]]
    """For each mention."""
    label_stems: frozenset[str]

    def allowed(self, draft: Draft, ways: dict[Path, Way], free: list[int]) -> list[Action]:
        actions = [*self._pointing(draft, ways, free), Action(Move.UNSUPPORTED)]
        if not self._must_narrow(draft, actions):
            actions += [*self._along(draft, ways, free), *self._bare(draft)]
        if self._leaves_value(actions, free):
            return [each for each in actions if not each.is_last or each.move in (Move.IS, Move.UNSUPPORTED)]
        return actions

    @cached_property
    def _may_negate(self) -> bool:
        return not english.NEGATIONS.union(english.LACKING).isdisjoint(self.search.question.words)

    def _pointing(self, draft: Draft, ways: dict[Path, Way], free: list[int]) -> Iterator[Action]:
        """The actions that take a name."""
        is_first, type_steps = not draft.actions, self.search.paths.type_steps
        # As in "born in Oslo and died there".
        again = [each.mention for each in draft.actions[:1] if each.move is Move.WITH]
        for at in (*free, *again):
            for path, (link, _) in self.arrivals[at].items():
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
            and self.arrivals[at][path].facts >= _COMMON_VALUE
            and self.label_stems.isdisjoint(self.wording.stems[link.span.start : link.span.stop])
            for move, path, at, link in actions
        )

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
        having = ways if moves else self._countable(ways)
        for path in ways:
            kind = schema.target(path[-1]).kind
            allowed = {
                Move.GO: may_go,
                Move.HAS: path in having,
                Move.LACKS: bool(moves) and self._may_negate,
                **dict.fromkeys((Move.HIGHEST, Move.LOWEST), may_rank and kind >= ValueKind.NUMBER),
                **dict.fromkeys((Move.MOST, Move.FEWEST), may_rank and kind < ValueKind.NUMBER),
                **dict.fromkeys((Move.SUM, Move.MEAN), kind in (ValueKind.NUMBER, ValueKind.YEAR)),
            }
            yield from (Action(move, path) for move, is_allowed in allowed.items() if is_allowed)
            for at in free:
                yield from self._comparing(path, kind, at)

    def _countable(self, ways: dict[Path, Way]) -> Collection[Path]:
        """A bare "how many X" counts the values of a column X, or else the fullest relation's owners."""
        wording, paths = self.wording, self.search.paths
        content = {stem for stem in wording.stems if stem} - _COUNTING
        if wording.counted < 0 or len(content) > 2 or any(each.bound for each in self.mentions):
            return ways
        spelled = [path for path in ways if paths.label_stems(path[0]) & content]
        named = [path for path in spelled if self._is_named_by(path, wording.stems[wording.counted])]
        if len(content) > 1 and (spelled != named or not named):
            return ways  # "how many orders have a discount"
        if named:
            return [path for path in named if not path[0].forward]
        owning = [path for path in ways if path[0].forward and not self.drafter.flags(path)]
        facts = {path: paths.schema.profiles[path[0].relation].relation.facts for path in owning}
        return [path for path in facts if facts[path] == max(facts.values())]

    def _is_named_by(self, path: Path, noun: str) -> bool:
        """A "home city" is a city, and an "order date" is no order."""
        wordings = self.search.paths.schema.profiles[path[0].relation].wordings
        return any(english.stem(each.rpartition(" ")[2]) == noun for each in wordings)

    def _comparing(self, path: Path, kind: ValueKind, at: int) -> list[Action]:
        if bound := self.mentions[at].bound:
            is_date = kind_of(bound) == ValueKind.DATE
            return [Action(move, path, at) for move in COMPARING if kind >= ValueKind.YEAR or not is_date]
        link, facts = self.arrivals[at].get(reverse(path), (None, 0))
        is_comparable = facts and (kind >= ValueKind.NUMBER or "than" in self.search.question.words)
        return [Action(move, path, at, link) for move in COMPARING[:2] if is_comparable]

    def _bare(self, draft: Draft) -> Iterator[Action]:
        moves = draft.moves
        if not draft.stage:
            return
        yield Action(Move.COUNT)
        if moves[-1] is not Move.AMONG and not self._is_round_trip(draft):
            yield from (Action(Move.STOP), Action(Move.ANY))
        since_move = moves[len(moves) - moves[::-1].index(Move.GO) :] if Move.GO in moves else []
        if Move.BACK not in since_move and set(since_move) & {*RANKING, *COMPARING, *NEGATING}:
            yield Action(Move.BACK)
        is_back_at_start = draft.is_partial or not draft.stage.proofs.keys().isdisjoint(
            draft.operations[0].nodes
        )
        if Move.GO in moves and Move.OTHERS not in moves and moves[0] is Move.WITH and is_back_at_start:
            yield Action(Move.OTHERS)

    def _is_round_trip(self, draft: Draft) -> bool:
        """Whether it has only gone along a relation and back to its start, which says nothing."""
        if draft.moves != [Move.WITH, Move.GO] or draft.stage is None:
            return False
        there, back = draft.operations
        is_same = len({self.search.paths.label_stems(each.path[0]) for each in draft.operations}) == 1
        return is_same and not back.both_ways and draft.stage.proofs.keys() <= set(there.nodes)
