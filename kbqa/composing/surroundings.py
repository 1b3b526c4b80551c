"""The paths that lead on from a set, and those that lead to a mention."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kbqa.answering.offers import Offers, crossing_mediators, links_by_step
from kbqa.answering.readings import Search
from kbqa.composing.lexicon import Lexicon
from kbqa.composing.moves import Mention
from kbqa.composing.wording import Wording
from kbqa.linking.links import Link, Match
from kbqa.linking.question import Span
from kbqa.query.query import Path, reverse
from kbqa.store.protocol import NodeKind, Step

_MAX_PATHS = 36
_MAX_READ = 80
_ROOT_RELATIONS = 14
_FEW_RELATIONS = 30


class Way(NamedTuple):
    share: float
    """Of the members that have it. 0 where only others of their kind do: the answer may then be none."""
    fan_out: float


class Arrival(NamedTuple):
    link: Link
    facts: int


class Surroundings:
    def __init__(self, search: Search, lexicon: Lexicon, wording: Wording) -> None:
        self._search, self._lexicon, self._wording = search, lexicon, wording
        self._ways: dict[tuple[int, ...], dict[Path, Way]] = {}
        self._fits = dict(zip(lexicon.relations, wording.label_fits.max(axis=0).tolist(), strict=True))

    def ways_from(self, nodes: tuple[int, ...]) -> dict[Path, Way]:
        """No nodes stand for everything."""
        if nodes not in self._ways:
            ways = self._of_members(nodes) if nodes else self._of_everything()
            self._ways[nodes] = {path: ways[path] for path in self._likeliest(list(ways))}
        return self._ways[nodes]

    def arrivals_at(self, mention: Mention) -> dict[Path, Arrival]:
        """For each path that ends at one of the mention's links, the best such link."""
        if not mention.links:
            return {}
        steps = {link: self._search.steps_of(link) for link in mention.links}
        offers = self._offers(steps)
        arrivals = {reverse(path): Arrival(*links[0]) for path, links in offers.items()}
        for step in self._usual(Counter(steps[mention.links[0]])):
            arrivals.setdefault((step.reversed(),), Arrival(mention.links[0], 0))
        return {path: arrivals[path] for path in self._likeliest(list(arrivals))}

    def _of_members(self, nodes: tuple[int, ...]) -> dict[Path, Way]:
        facts, owners = Counter[Step](), Counter[Step]()
        for steps in self._search.graph.steps(nodes).values():
            facts.update(steps)
            owners.update(steps.keys())
        members = Link(Span(0, 0), nodes, NodeKind.ENTITY, "", Match.NAME, 0)
        ways = {
            path: Way(owners[path[0]] / len(nodes), links[0][1] / owners[path[0]])
            for path, links in self._offers({members: facts}).items()
        }
        return {(step,): Way(0, 0) for step in self._usual(owners)} | ways

    def _of_everything(self) -> dict[Path, Way]:
        keys, schema = list(self._lexicon.relations), self._search.paths.schema
        if len(keys) > _FEW_RELATIONS:
            keys = sorted(keys, key=lambda key: -self._fits[key])[:_ROOT_RELATIONS]
        schema.learn(self._search.graph, keys)
        steps = [Step(key, forward) for key in keys for forward in (True, False)]
        return {(step,): Way(1, 1) for step in steps if self._joins_answers(step)}

    def _offers(self, steps: Mapping[Link, Mapping[Step, int]]) -> Offers:
        graph, schema = self._search.graph, self._search.paths.schema
        offers: Offers = {(step,): links for step, links in links_by_step(steps).items()}
        if len(offers) > _MAX_READ:
            # The transformer reads each new path, so a hub's hundreds are first thinned by their labels.
            kept = sorted(offers, key=lambda path: -self._fits[path[0].relation])[:_MAX_READ]
            offers = {path: offers[path] for path in kept}
        schema.learn(graph, {step.relation for (step,) in offers})
        crosses = any(schema.reaches_mediators(step) for (step,) in offers)
        return crossing_mediators(offers, graph, schema) if crosses else offers

    def _usual(self, counts: Counter[Step]) -> list[Step]:
        """What else things of this kind have, going by the step that tells their kind best."""
        paths = self._search.paths
        own = [step for step in counts if step.reversed() not in paths.type_steps]
        if not own or not paths.type_steps.isdisjoint(counts):
            return []
        relations = self._lexicon.relations
        telling = max(own, key=lambda step: (step.forward, counts[step], -relations[step.relation].facts))
        paths.schema.learn(self._search.graph, [telling.relation])
        return list(filter(self._joins_answers, paths.usual_steps(telling, self._search.graph)))

    def _joins_answers(self, step: Step) -> bool:
        schema = self._search.paths.schema
        return schema.source(step).can_answer and schema.target(step).can_answer

    def _likeliest(self, paths: list[Path]) -> list[Path]:
        if len(paths) > 2 * _MAX_READ:
            paths = sorted(paths, key=lambda path: -max(self._fits[step.relation] for step in path))
            paths = paths[: 2 * _MAX_READ]
        self._wording.learn(paths)
        if len(paths) <= _MAX_PATHS:
            return paths
        best = np.argsort([-self._wording.relevance(path) for path in paths], kind="stable")[:_MAX_PATHS]
        return [paths[at] for at in best]
