"""The changes that make plain RDF of a graph."""

from functools import partial
from random import Random
from typing import Any

from kbqa.ids import readable_name
from kbqa.parsing.missing import MISSING
from kbqa.phrasing.labels import is_noun
from kbqa.query import tree as t
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import NodeKind, Step, Term
from kbqa.training.reshaping.graph import Graph, Inexpressible, bottom_up, steps_in
from kbqa.training.reshaping.storing import STANDARD
from kbqa.values.units import unit_of_label
from kbqa.vocabulary import RDFS, Role, role_of

_NODE = "http://example.org/entity/"


def drop_unused_keys(graph: Graph) -> None:
    used = {step.relation for each in graph.annotations for step in steps_in(each.query)}
    for relation in graph.identifiers - used:
        graph.remove_relation(relation)


def drop_types(graph: Graph) -> None:
    owned: dict[frozenset[int], list[Step]] = {}
    for relation in graph.labels:
        owned.setdefault(graph.starts(Step(relation, True)), []).append(Step(relation, True))
    typing = {key for key, id in graph.ids.items() if role_of(id) is Role.TYPE or id == RDFS + "subClassOf"}

    def untyped(query: t.Query) -> t.Query:
        used = list(steps_in(query))
        if any(step.relation in typing for step in used):
            raise Inexpressible
        tree: t.Query = bottom_up(query, partial(_without_type, graph, owned, used))
        return tree

    graph.rewrite(untyped)
    for relation in typing & graph.facts.keys():  # that a property is transitive is no type of a thing
        axioms = [pair for pair in graph.facts[relation] if _is_vocabulary(graph, pair[0])]
        graph.facts[relation] = axioms
    graph.keep_notes(graph.nodes.keys() - graph.members.keys())
    graph.members = {}


def restyle_labels(graph: Graph, random: Random) -> None:
    """A graph keeps to one style, as its author would."""
    has_prefix, is_camel = random.choice(((False, False), (True, False), (True, True)))
    for relation, label in graph.labels.items():
        words = spelled_out(label).split()
        if has_prefix and is_noun(" ".join(words)) and words[0] not in ("has", "is", "was"):
            words.insert(0, "has")
        styled = words[0] + "".join(map(str.capitalize, words[1:])) if is_camel else " ".join(words)
        if spelled_out(styled) == " ".join(words) and unit_of_label(styled) == unit_of_label(label):
            graph.labels[relation] = styled


def make_ids_opaque(graph: Graph) -> None:
    """A name that only the id spelled becomes a label."""
    naming = [own for key, own in graph.notes.items() if role_of(graph.ids[key]) is Role.NAME]
    named = {node for own in naming for node, _ in own}
    used = {key for pairs in graph.facts.values() for pair in pairs for key in pair}
    for key, node in graph.nodes.items():
        if node.kind is not NodeKind.VALUE and not _is_vocabulary(graph, key):
            if key in used and key not in named and (name := readable_name(node.term.text)):
                graph.add_note(key, RDFS + "label", name)
            graph.nodes[key] = node._replace(term=Term(f"{_NODE}{key}"))


def _is_vocabulary(graph: Graph, node: int) -> bool:
    id = graph.nodes[node].term.text
    return id.startswith(STANDARD) or id in graph.ids.values()


def _without_type(graph: Graph, owned: dict[frozenset[int], list[Step]], used: list[Step], node: Any) -> Any:
    match node:
        case t.Instances(classes) if MISSING not in classes:
            members = frozenset[int]().union(*(graph.members[type] for type in classes))
            if members not in owned:
                raise Inexpressible
            return t.Owners(next((step for step in used if step in owned[members]), owned[members][0]))
        case t.Compare(t.Comparison.EQUAL, t.This(), t.Owners(step, False)):
            return t.Exists(t.Follow(t.This(), (step,), to_mediators=_reaches_mediators(graph, step)))
    return node


def _reaches_mediators(graph: Graph, step: Step) -> bool:
    return step.relation in graph.facts and NodeKind.MEDIATOR in graph.kinds(step.reversed())
