"""Stores some links the other way round, or through an unnamed node."""

import re
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from kbqa.phrasing.labels import PREPOSITIONS, is_noun
from kbqa.query import tree as t
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import NodeKind, Step, Term
from kbqa.training.reshaping.graph import Graph, Inexpressible, with_steps

_RECORDS = ("record", "entry", "link", "assignment")


def reverse_some(graph: Graph, random: Random) -> bool:
    """Half of the links whose inverse can be named. False if there is none."""
    labels = {link: _inverse(graph, link, random) for link in graph.links() if _may_reverse(graph, link)}
    turned = set()
    for link in _half([link for link, label in labels.items() if label], random):
        if (label := labels[link]) and not _is_taken(graph, label, graph.starts(Step(link, False))):
            graph.labels[link], graph.facts[link] = label, [pair[::-1] for pair in graph.facts[link]]
            turned.add(link)
    graph.rewrite_nodes(
        partial(with_steps, change=lambda step: step.reversed() if step[0] in turned else step)
    )
    return bool(turned)


def inverse_label(label: str, source_type: str | None, target_type: str | None, random: Random) -> str | None:
    """None unless it is sure. Labels are spelled out."""
    if label.removeprefix("has ") == target_type != source_type and source_type:
        return source_type
    if role := re.fullmatch("(?:is )?(?:an? |the )?(.+) of", label):
        return f"has {role[1]}" if _is_role(role[1]) else None
    noun = label.removeprefix("has ")
    return random.choice((f"{noun} of", f"is {noun} of")) if _is_role(noun) else None


def mediate_some(graph: Graph, random: Random) -> bool:
    """Half of the links between named things. False if there is none."""
    links = [
        link
        for link in graph.links()
        if NodeKind.MEDIATOR not in graph.kinds(Step(link, True)) | graph.kinds(Step(link, False))
    ]
    onward: dict[str, int] = {}
    paths = {link: _mediate(graph, link, onward, random) for link in _half(links, random)}
    graph.rewrite_nodes(partial(_across, paths))
    return bool(paths)


def _half(links: list[int], random: Random) -> list[int]:
    return random.sample(links, (len(links) + 1) // 2)


def _inverse(graph: Graph, link: int, random: Random) -> str | None:
    types = (graph.type_label(Step(link, forward)) for forward in (True, False))
    return inverse_label(spelled_out(graph.labels[link]), next(types), next(types), random)


def _is_role(words: str) -> bool:
    """A final s may be a verb's, as in "pollinates" and "consists of"."""
    first = words.split()[0]
    is_verb = first in ("is", "was", "made") or re.search("[^s]s$", first)
    return is_noun(words) and not is_verb and PREPOSITIONS.isdisjoint(words.split())


def _may_reverse(graph: Graph, link: int) -> bool:
    """A mediator without a type needs a fact of its own to stay one."""
    step = Step(link, True)
    return NodeKind.MEDIATOR not in graph.kinds(step) or graph.type_label(step) is not None


def _is_taken(graph: Graph, label: str, subjects: frozenset[int]) -> bool:
    same = (key for key, own in graph.labels.items() if spelled_out(own) == label)
    return any(subjects & graph.starts(Step(key, True)) for key in same)


def _mediate(graph: Graph, link: int, onward: dict[str, int], random: Random) -> t.Path:
    """`onward` holds the relations that lead on from the new nodes, by label. Links may share one."""
    graph.labels[link], label = _two_labels(graph, link, onward, random)
    if label not in onward:
        onward[label] = graph.add_relation(label, [])
    pairs, graph.facts[link] = graph.facts[link], []
    for subject, object in pairs:
        middle = graph.add_node(Term("_:link"), NodeKind.MEDIATOR)
        graph.facts[link].append((subject, middle))
        graph.facts[onward[label]].append((middle, object))
    return Step(link, True), Step(onward[label], True)


def _two_labels(graph: Graph, link: int, onward: dict[str, int], random: Random) -> tuple[str, str]:
    """The link's own label goes before the new node or after it."""
    label, target = spelled_out(graph.labels[link]), graph.type_label(Step(link, False))
    if _is_role(label) and (label == target or random.random() < 0.5):
        return f"{label} {random.choice(_RECORDS)}", label
    taken = set(map(spelled_out, graph.labels.values())) - onward.keys()
    return label, target if target and target not in taken else "value"


def _across(paths: dict[int, t.Path], node: Any) -> Any:
    match node:
        case t.Owners(step) if step.relation in paths and (node.both_ways or not step.forward):
            raise Inexpressible
        case t.Follow(_, (step,)) if step.relation in paths:
            if node.through or node.both_ways or node.repeats:
                raise Inexpressible
            return replace(
                node, path=paths[step.relation] if step.forward else t.reverse(paths[step.relation])
            )
    return node
