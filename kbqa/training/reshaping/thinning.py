"""Makes near misses: takes relations and things out of a graph, and leaves its questions as they are."""

from random import Random
from typing import Any

from kbqa.parsing.missing import MISSING, MISSING_STEP, is_complete
from kbqa.query import tree as t
from kbqa.training.reshaping.graph import Graph, steps_in, with_steps

_RELATIONS, _THINGS, _STILL_ANSWERED = 0.25, 0.1, 0.2


def thin(graph: Graph, random: Random) -> None:
    """Keeps the questions that lose something, and a few of the others."""
    graph.annotations = [each for each in graph.annotations if each.query and is_complete(each.query)]
    gone = {key for key in _removable(graph) if random.random() < _RELATIONS}
    for relation in gone:
        graph.remove_relation(relation)
    trees = (node for each in graph.annotations if each.query for node in t.descendants(each.query))
    named = sorted({node.keys for node in trees if isinstance(node, t.Things)})
    lost = {key for keys in named if random.random() < _THINGS for key in keys} - graph.members.keys()
    graph.facts = {key: [pair for pair in own if lost.isdisjoint(pair)] for key, own in graph.facts.items()}
    left = {key for own in graph.facts.values() for pair in own for key in pair}
    graph.keep_notes(graph.nodes.keys() - lost)

    def without(node: Any) -> Any:
        if isinstance(node, t.Things) and left.isdisjoint(node.keys):
            return t.Things((MISSING,))
        return with_steps(node, lambda step: MISSING_STEP if step.relation in gone else step)

    graph.rewrite_nodes(without)
    graph.annotations = [
        each
        for each in graph.annotations
        if each.query and (not is_complete(each.query) or random.random() < _STILL_ANSWERED)
    ]


def _removable(graph: Graph) -> list[int]:
    """Those that questions need. No other relation may join the same pairs, since it might answer too."""
    used = {step.relation for each in graph.annotations for step in steps_in(each.query)}
    pairs = {key: {frozenset(pair) for pair in own} for key, own in graph.facts.items()}
    return [
        key
        for key in sorted(used & graph.labels.keys())
        if not any(other != key and pairs[key] <= own for other, own in pairs.items())
    ]
