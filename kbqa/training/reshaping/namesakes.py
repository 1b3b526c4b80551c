"""Gives things the names of things of another kind, as a river has its county's."""

from random import Random

from kbqa.query import tree as t
from kbqa.store.protocol import NodeKind, Step, Term
from kbqa.training.parser_data import Annotation
from kbqa.training.reshaping.graph import Graph
from kbqa.vocabulary import Role, role_of

_RENAMED = 0.35


def add_namesakes(graph: Graph, random: Random) -> None:
    """Keeps the questions about a thing that got a namesake, unless they also name a renamed one."""
    names, steps = _names(graph), _steps(graph)
    things = [key for key in sorted(names.keys() & steps.keys()) if key not in graph.members]
    renamed = {key for key in things if random.random() < _RENAMED}
    asked = sorted(set[int]().union(*map(_named, graph.annotations)).intersection(things) - renamed)
    twins: dict[int, int] = {}
    for key in sorted(renamed):
        if others := [
            each for each in asked if each not in twins.values() and _differ(steps[each], steps[key])
        ]:
            twins[key] = random.choice(others)
    for relation in _naming(graph):
        graph.notes[relation] = [
            (key, names[twins[key]] if key in twins else term) for key, term in graph.notes[relation]
        ]
    graph.annotations = [
        each
        for each in graph.annotations
        if _named(each).isdisjoint(twins) and not _named(each).isdisjoint(twins.values())
    ]


def _naming(graph: Graph) -> list[int]:
    return [key for key in graph.notes if role_of(graph.ids[key]) is Role.NAME]


def _names(graph: Graph) -> dict[int, Term]:
    notes = (note for relation in _naming(graph) for note in graph.notes[relation])
    return {key: term for key, term in notes if graph.nodes[key].kind is not NodeKind.VALUE}


def _steps(graph: Graph) -> dict[int, set[Step]]:
    steps: dict[int, set[Step]] = {}
    for step in (Step(relation, way) for relation in graph.labels for way in (True, False)):
        for key in graph.starts(step):
            steps.setdefault(key, set()).add(step)
    return steps


def _differ(one: set[Step], other: set[Step]) -> bool:
    return 2 * len(one & other) < min(len(one), len(other))


def _named(annotation: Annotation) -> set[int]:
    nodes = t.descendants(annotation.query) if annotation.query else ()
    return {key for node in nodes if isinstance(node, t.Things) for key in node.keys}
