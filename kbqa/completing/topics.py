"""Chooses the types and relations that the typed text may be about, and keeps the wordings of each."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import chain

from kbqa.cache import Cache
from kbqa.completing.fact_questions import fact_drafts
from kbqa.completing.labels import LabelIndex
from kbqa.completing.mentions import Mentions
from kbqa.completing.outline import Outline
from kbqa.completing.type_questions import type_drafts
from kbqa.completing.typed import Typed
from kbqa.completing.wordings import Draft, Wording, ranked
from kbqa.english import EMPTY_WORDS
from kbqa.models.completer import Completer
from kbqa.store.protocol import Snapshot

_RELATIONS, _TYPES = 8, 3
"""A text has no more topics than these, which bounds its time on any graph."""
_AMONG_FEW = 24
"""A graph with few relations soon has them all worded, so after its first word a text gets more of them."""
_KEPT_WORDINGS = 40_000
_NAMED, _BEGUN, _IMPLIED, _HAD = 2.0, 1.5, 0.5, 1.0
"""What a topic gains by a word of its label, the start of one, a question word, and a name that has it."""
_IMPLIED_WORDS = {"where": ("place", "location", "country", "city"), "when": ("date", "year")}


class Topics:
    """Of one version of a graph. A topic is worded and ranked when it first comes up."""

    def __init__(self, outline: Outline, model: Completer) -> None:
        self.outline, self._model = outline, model
        self._places = {key: place for place, key in enumerate(outline.relations)}
        self._wordings = Cache[tuple[str, int], list[Wording]](_KEPT_WORDINGS)

    def wordings(self, typed: Typed, mentions: Mentions, graph: Snapshot) -> Iterator[Wording]:
        relations = self._relations(typed, mentions)
        for key in relations:
            yield from self._kept(("relation", key), self._relation_drafts(key, graph))
        for key in self._types(typed, relations, graph):
            yield from self._kept(("type", key), type_drafts(self.outline.types[key], self.outline, graph))

    def _relations(self, typed: Typed, mentions: Mentions) -> list[int]:
        scores, had = _by_label(typed, self.outline.relation_labels), set[int]()
        for place, mention in enumerate(mentions.all):
            new = {relation for relation, _ in mentions.steps[mention.found.node]} - had
            scores |= {key: scores.get(key, 0) + _HAD + 1 / (2 + place) for key in new}
            had |= new
        is_under_way = len(typed.words) > typed.is_open
        count = _AMONG_FEW if is_under_way and self.outline.is_small else _RELATIONS
        found = nsmallest(count, scores.keys() & self._places, lambda key: (-scores[key], self._places[key]))
        return _first(chain(found, self.outline.relations), count)

    def _types(self, typed: Typed, relations: Sequence[int], graph: Snapshot) -> list[int]:
        scores = _by_label(typed, self.outline.type_labels)
        named = sorted(scores, key=lambda key: (-scores[key], -self.outline.types[key].members))
        having = (type for relation in relations for type in self.outline.types_with(graph, relation))
        return _first(chain(named, having), _TYPES)

    def _relation_drafts(self, key: int, graph: Snapshot) -> Iterator[Draft]:
        for profile in self.outline.profiles(graph, [key]):
            yield from fact_drafts(profile, self.outline.nouns.get(profile.subjects.noun, ""), graph)

    def _kept(self, topic: tuple[str, int], drafts: Iterator[Draft]) -> list[Wording]:
        """The drafts are read only if the topic is new."""
        if (wordings := self._wordings.get(topic)) is None:
            wordings = ranked(drafts, self._model)
            self._wordings.put(topic, wordings, 1 + len(wordings))
        return wordings


def _by_label(typed: Typed, labels: LabelIndex) -> dict[int, float]:
    scores: dict[int, float] = {}
    for at, word in enumerate(typed.words):
        gains = {key: _IMPLIED for each in _IMPLIED_WORDS.get(word, ()) for key in labels.with_stem(each)}
        # The first letter of a text mostly starts a question word.
        if typed.is_open and at == len(typed.words) - 1 and (at or word[1:]):
            gains |= {key: _BEGUN for key, _ in labels.with_prefix([word])}
        if word not in EMPTY_WORDS:
            gains |= dict.fromkeys(labels.with_stem(word), _NAMED)
        scores |= {key: scores.get(key, 0) + gain for key, gain in gains.items()}
    return scores


def _first(keys: Iterable[int], count: int) -> list[int]:
    """Distinct ones. It reads no further than it must."""
    first: dict[int, None] = {}
    for key in keys:
        first[key] = None
        if len(first) == count:
            break
    return [*first]
