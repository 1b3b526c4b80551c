"""What the decoder may choose from after a draft, in the form that it reads."""

from math import log1p
from typing import NamedTuple

import numpy as np

from kbqa.answering.readings import Search
from kbqa.composing.drafts import Draft, Drafter
from kbqa.composing.grammar import Grammar
from kbqa.composing.lexicon import Lexicon
from kbqa.composing.mentions import mentions_in
from kbqa.composing.moves import Action, Move
from kbqa.composing.surroundings import Arrival, Surroundings, Way
from kbqa.composing.wording import Wording
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.query.query import Path, reverse
from kbqa.query.walking import Sampler

MAX_ACTIONS = 9
DRAFT_TRAITS, ACTION_TRAITS = 8, 15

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
        self._grammar = Grammar(
            search, self.mentions, self.wording, self.drafter, self._arrivals, self.label_stems
        )

    def choices(self, draft: Draft) -> Choices:
        ways = self._surroundings.ways_from(draft.typical)
        free = self.free_mentions(draft)
        actions = self._grammar.allowed(draft, ways, free)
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

    def left_condition(self, draft: Draft, mentions: list[int]) -> int:
        """The most facts by which one of these mentions could have narrowed the draft's set."""
        ways = self._surroundings.ways_from(draft.typical)
        facts = (each.facts for at in mentions for path, each in self._arrivals[at].items() if path in ways)
        return max(facts, default=0)

    def onward_stems(self, draft: Draft) -> set[str]:
        """Of the one-word labels of the relations that the draft's set has."""
        ways = self._surroundings.ways_from(draft.typical)
        labels = (self.search.paths.label_stems(path[-1]) for path, way in ways.items() if way.share)
        return {stem for stems in labels if len(stems) == 1 for stem in stems}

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
