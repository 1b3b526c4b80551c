"""Merges the relations that share a label, as an RDF vocabulary would."""

from dataclasses import replace
from functools import partial
from typing import Any

from kbqa.query import tree as t
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import Step
from kbqa.training.reshaping.graph import Graph, Inexpressible, with_steps


def merge_equal_labels(graph: Graph) -> None:
    """Orders and invoices then share `customer`, so the way back from a customer has to name a type."""
    groups: dict[str, list[int]] = {}
    for relation, label in graph.labels.items():
        groups.setdefault(spelled_out(label), []).append(relation)
    for first, *others in groups.values():
        if others:
            _merge(graph, [first, *others])


def _merge(graph: Graph, relations: list[int]) -> None:
    steps = [Step(relation, forward) for relation in relations for forward in (True, False)]
    rivals = {
        step: [each for each in steps if each.forward == step.forward and each != step] for step in steps
    }
    domains = {step: _with_their_like(graph, graph.starts(step)) for step in steps}
    widened = {step for step in steps if any(domains[step] & domains[each] for each in rivals[step])}
    if any(step.forward for step in widened):  # nothing would tell their facts apart
        return
    tests = {step: _type_test(graph, step, rivals[step]) for step in steps}

    def narrowed(node: Any) -> Any:
        merged = with_steps(_guarded(node, tests, widened), partial(_renamed, relations))
        return t.Where(merged, test) if (test := _end_test(node, tests, widened)) else merged

    graph.rewrite_nodes(narrowed)
    for relation in relations[1:]:
        graph.facts[relations[0]] += graph.remove_relation(relation)


def _renamed(relations: list[int], step: Step) -> Step:
    return Step(relations[0], step.forward) if step.relation in relations else step


def _with_their_like(graph: Graph, nodes: frozenset[int]) -> frozenset[int]:
    type = graph.type_of(nodes)
    return nodes if type is None else nodes | graph.members[type]


def _type_test(graph: Graph, step: Step, rivals: list[Step]) -> t.Condition | None:
    """Holds for the ends of the step, and for none of its rivals'."""
    ends = graph.starts(step.reversed())
    type = graph.type_of(ends)
    if type is None or not ends <= graph.members[type]:
        return None
    if any(graph.members[type] & graph.starts(each.reversed()) for each in rivals):
        return None
    return t.Compare(t.Comparison.EQUAL, t.This(), t.Instances((type,)))


def _guarded(node: Any, tests: dict[Step, t.Condition | None], widened: set[Step]) -> Any:
    """With a test of the mediator that a path crosses."""
    if not isinstance(node, t.Follow | t.Owners):
        return node
    first = node.step if isinstance(node, t.Owners) else node.path[0]
    if first in tests and (node.both_ways or getattr(node, "repeats", False)):
        raise Inexpressible
    if isinstance(node, t.Follow) and len(node.path) == 2 and first in widened:
        return replace(node, through=t.all_of(_required(tests[first]), node.through))
    return node


def _end_test(node: Any, tests: dict[Step, t.Condition | None], widened: set[Step]) -> t.Condition | None:
    if isinstance(node, t.Owners) and node.step in tests:
        return _required(tests[node.step.reversed()])
    if isinstance(node, t.Follow) and node.path[-1] in widened:
        return _required(tests[node.path[-1]])
    return None


def _required(test: t.Condition | None) -> t.Condition:
    if test is None:
        raise Inexpressible
    return test
