"""What the model makes of a graph's paths. It holds for one snapshot version, and fills as questions come."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from heapq import nsmallest
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kbqa import names
from kbqa.cache import Cache
from kbqa.embedding.word_vectors import Floats
from kbqa.english import content_stems, content_words
from kbqa.limits import checkpoint
from kbqa.linking.question import Question, Span
from kbqa.models.inputs import OVERVIEW
from kbqa.models.runtime import UNKNOWN, Networks, Understanding
from kbqa.query.implied import Implied
from kbqa.query.index import GraphIndex
from kbqa.query.schema import step_name, text_of_id
from kbqa.query.tree import Path
from kbqa.store.protocol import Snapshot, Step
from kbqa.values import ValueKind
from kbqa.vocabulary import Role, role_of

_MAX_USUAL_STEPS = 24
_MANY_STEPS = 100
_MAX_PROFILES = 15_000
"""About 50 MB. Paths through mediators could otherwise fill the memory of a long-lived server."""
_MAX_AROUNDS = 2000
_MENU_ROWS = 6000
"""About 15 MB."""

_Around = tuple[tuple[Path, ...], list[frozenset[str]]]


@dataclass(eq=False)
class PathProfile:
    name: str
    meanings: Floats
    """A row for each wording."""
    networks: Networks
    topic_texts: tuple[str, str] = ("", "")
    """Its label, and what it leads to."""
    known_index: int = -1
    wordings: tuple[frozenset[str], ...] = (frozenset(),)
    """The stems of each wording."""
    source_type: frozenset[str] = frozenset()
    target_type: frozenset[str] = frozenset()
    target_kind: ValueKind = ValueKind.THING
    gives_type: bool = False

    # Few of the paths that are scored become readings, and only those need the rest.

    @cached_property
    def label_stems(self) -> frozenset[str]:
        """Of all its wordings."""
        return frozenset[str]().union(*self.wordings)

    @cached_property
    def stems(self) -> frozenset[str]:
        """Those, and the stems of both types."""
        return self.label_stems | self.source_type | self.target_type

    @cached_property
    def topics(self) -> Floats:
        """Plain word vectors of the `topic_texts`. Training never moved these."""
        pieces = (self.networks.tokeniser.ids(" ".join(content_words(text))) for text in self.topic_texts)
        return np.stack([*map(self.networks.words.meaning, pieces)], axis=1)


class Menu(NamedTuple):
    """Paths that are scored together. Things of one kind offer the same ones."""

    paths: tuple[Path, ...]
    profiles: list[PathProfile]
    known: list[int]
    """Each one's `known_index`, or nothing if none has one."""
    meanings: Floats
    firsts: list[int]
    """The first row of each path, or nothing if each has one wording."""


class Fits(NamedTuple):
    """As `Scores`."""

    gru: list[float]
    transformer: list[float]
    by_id: list[float]
    joined: list[float]


@lru_cache(maxsize=8192)
def stems_of(text: str) -> frozenset[str]:
    return content_stems(names.words(text))


class Paths:
    def __init__(self, graph: Snapshot, networks: Networks, shifts: Mapping[str, Floats]) -> None:
        """`shifts` are what `kbqa train` learned for this graph: one to add to each path's meanings."""
        self.index = GraphIndex(graph)
        self.implied = Implied(graph, self.index)
        relations = self.implied.relations
        self.schema = schema = self.implied.schema
        self.networks = networks
        self._shifts = shifts
        self._profiles: dict[Path, PathProfile] = {}
        self._usual: dict[Step, list[Step]] = {}
        self._arounds = Cache[tuple[Step, ...], _Around](_MAX_AROUNDS)
        self._menus = Cache[tuple[Path, ...], Menu](_MENU_ROWS)
        self._implied_type = lru_cache(maxsize=_MAX_PROFILES)(lambda step: stems_of(schema.source(step).type))
        present = {relation.id for relation in relations.values()}
        self.has_known = any(networks.known_index(id) >= 0 for id in present)
        """Whether the networks know any of its relations by id. The students know none."""
        self._stand_ins = {
            f"^{id}": other for id, other in networks.manifest.inverses.items() if other not in present
        }
        """Where a graph stores one of two mirror relations, its reverse is read as the other."""
        self.type_steps = frozenset(
            Step(key, False) for key, relation in relations.items() if role_of(relation.id) is Role.TYPE
        )
        """The steps that lead from a type to its members."""
        self._commonness = {
            Step(key, forward): (relation.facts + forward * 2**40)
            * (not forward or (key, False) not in self.type_steps)
            for key, relation in relations.items()
            for forward in (True, False)
        }

    def profile(self, path: Path) -> PathProfile:
        """The empty path is the overview. The schema must have learned the path's relations."""
        profile = self._profiles.get(path)
        if profile is None:
            checkpoint()
            if len(self._profiles) >= _MAX_PROFILES:
                self._profiles.clear()
            profile = self._profiles[path] = self._profile(path)
        return profile

    def warm_up(self, step: Step, graph: Snapshot) -> None:
        _ = self.profile((step,)).topics
        examples = self.schema.profiles[step.relation].relation.examples
        starts = [pair[not step.forward] for pair in examples[:1]]
        # For all of a wide table's columns, the time would grow with the square of their number.
        if all(len(steps) <= _MANY_STEPS for steps in graph.steps(starts).values()):
            self.usual_steps(step, graph)

    def warm_up_wide(self, graph: Snapshot, count: int) -> None:
        """Encode up to `count` steps of the nodes that have very many, since one question meets them all."""
        ends = {end for each in self.implied.relations.values() for pair in each.examples[:1] for end in pair}
        wide = (steps for steps in graph.steps(ends).values() if len(steps) > _MANY_STEPS)
        steps = sorted(set[Step]().union(*wide))[:count]
        self.schema.learn(graph, {step.relation for step in steps})
        for step in steps:
            self.profile((step,))

    def menu(self, paths: tuple[Path, ...]) -> Menu:
        menu = self._menus.get(paths)
        if menu is None:
            profiles = [self.profile(path) for path in paths]
            known, blocks = [each.known_index for each in profiles], [each.meanings for each in profiles]
            meanings = np.concatenate(blocks)
            firsts = list(accumulate(map(len, blocks[:-1]), initial=0)) if len(meanings) > len(paths) else []
            menu = Menu(paths, profiles, known if max(known) >= 0 else [], meanings, firsts)
            self._menus.put(paths, menu, len(meanings))
        return menu

    def understand(
        self, question: Question, mention: Span, menu: Menu, by_student: bool = False
    ) -> Understanding:
        if by_student:
            return self.networks.guess(question.embedded, question.pieces_of(mention))
        return self.networks.understand(question.embedded, question.pieces_of(mention), menu.known)

    def score(self, understanding: Understanding, menu: Menu) -> Fits:
        cosines = self.cosines(understanding, menu)
        if understanding.gru is None:
            fits = cosines[1].tolist()
            return Fits(fits, fits, [UNKNOWN] * len(fits), self.networks.joined_by_words(fits))
        scores = self.networks.score(understanding, cosines, menu.known or [-1] * len(menu.paths))
        return Fits(*[each.tolist() for each in scores])

    def cosines(self, understanding: Understanding, menu: Menu) -> tuple[Floats, Floats]:
        """The BiGRU's and the transformer's, of each path by the best of its wordings."""
        gru, transformer = self.networks.cosines(understanding, menu.meanings)
        if not menu.firsts:
            return gru, transformer
        best = np.maximum.reduceat(transformer, menu.firsts)
        return best if gru is transformer else np.maximum.reduceat(gru, menu.firsts), best

    def implied_types(self, steps: Iterable[Step]) -> frozenset[str]:
        """The stems of the types that having these steps suggests."""
        return frozenset[str]().union(*map(self._implied_type, steps))

    def commonest(self, steps: Iterable[Step]) -> Step | None:
        """A forward one if there is one, but none that gives a type."""
        step = max(steps, key=self._commonness.__getitem__, default=None)
        return step if step and self._commonness[step] else None

    def label_stems(self, step: Step) -> frozenset[str]:
        return stems_of(self.schema.profiles[step.relation].wordings[0])

    def usual_steps(self, step: Step, graph: Snapshot) -> list[Step]:
        """What else the nodes that have this step tend to have."""
        if step not in self._usual:
            examples = self.schema.profiles[step.relation].relation.examples
            peers = graph.steps({pair[not step.forward] for pair in examples})
            counts = Counter(each for steps in peers.values() for each in steps)
            relations = self.index.relations
            common = nsmallest(
                _MAX_USUAL_STEPS,
                counts,
                key=lambda each: (-counts[each], step_name(relations[each.relation], each.forward)),
            )
            self.schema.learn(graph, [each.relation for each in common])
            self._usual[step] = common
        return self._usual[step]

    def usual_menu(self, steps: tuple[Step, ...], graph: Snapshot) -> Menu | None:
        """Of the usual steps of all these."""
        paths = self._around(steps, graph)[0]
        return self.menu(paths) if paths else None

    def usual_labels(self, steps: tuple[Step, ...], graph: Snapshot) -> list[frozenset[str]]:
        """The stems of their labels."""
        return self._around(steps, graph)[1]

    def _around(self, steps: tuple[Step, ...], graph: Snapshot) -> _Around:
        around = self._arounds.get(steps)
        if around is None:
            usual = dict.fromkeys(each for step in steps for each in self.usual_steps(step, graph))
            labels = dict.fromkeys(filter(None, map(self.label_stems, usual)))
            around = tuple((step,) for step in usual), list(labels)
            self._arounds.put(steps, around, 1)
        return around

    def _profile(self, path: Path) -> PathProfile:
        schema = self.schema
        name = schema.name(path)
        texts = schema.texts(path) if path else [OVERVIEW]
        if stand_in := self._stand_ins.get(name):
            texts.append(text_of_id(stand_in)._replace(target=texts[0].target))
        rows = [self.networks.path_meaning(text) for text in texts]
        meanings = np.stack(rows) if rows[1:] else rows[0][None]  # a view, since the networks keep theirs
        if name in self._shifts:
            meanings = meanings + self._shifts[name]
        if not path:
            return PathProfile(name, meanings, self.networks)
        wordings = [" ".join(label for label, _ in text.labels) for text in texts]
        target = schema.target(path[-1])
        return PathProfile(
            name=name,
            meanings=meanings,
            networks=self.networks,
            topic_texts=(wordings[0], target.sample or target.text),
            known_index=self.networks.known_index(stand_in or name),
            wordings=tuple(map(stems_of, wordings)),
            source_type=stems_of(schema.source(path[0]).type),
            target_type=stems_of(target.type),
            target_kind=target.kind,
            gives_type=Step(path[-1].relation, False) in self.type_steps,
        )
