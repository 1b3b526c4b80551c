"""A short paragraph about an entity. Every name and value in it comes from a cited triple."""

from __future__ import annotations

from collections import defaultdict
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from kbqa.exploring.naming import resolve
from kbqa.exploring.results import Description, cite, step_edge
from kbqa.names import words
from kbqa.phrasing import clause_about_object, full_stop, listed, sentences, with_article
from kbqa.reply import Item, Triple, item_of
from kbqa.store.protocol import Edge, Node, NodeKind, Relation, Snapshot, Step
from kbqa.tables import sole_type
from kbqa.vocabulary import SAME_AS, WIKIBASE, Role, role_of

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

_RELATIONS_TOLD = 9
_INCOMING_TOLD = 2
_NAMES_A_RELATION = 3
_RELATIONS_READ = 24
_MAX_VALUE_LENGTH = 300
_MAX_SAME = 20


class _Told(NamedTuple):
    relation: Relation
    names: list[str]
    edges: list[Edge]


def describe(kb: KnowledgeBase, entity: str) -> Description:
    """`entity` is a name or an id."""
    meant = resolve(kb, entity)
    with kb.store.snapshot() as graph:
        keys = meant.keys(graph)
        same, links = _same_as(graph, keys)
        types, outgoing, incoming = _facts(graph, same, meant.entity.label)
        types = [told for told in types if told.names != [sole_type(graph)]]
        caption = next(filter(None, (_caption(graph, key) for key in (keys[0], *same[len(keys) :]))), None)
        cited = cite(
            graph, [*(edge for told in (*types, *outgoing, *incoming) for edge in told.edges), *links]
        )
    name, parts = meant.entity.label, []
    if caption:
        parts.append(full_stop(f"{name}: {caption.object.label}"))
    if types:
        parts.append(full_stop(f"{name} is {listed([with_article(each) for each in types[0].names])}"))
    parts += sentences(name, [(told.relation.label, told.names) for told in outgoing])
    parts += [full_stop(clause_about_object(told.names, told.relation.label, name)) for told in incoming]
    return Description(
        entity=meant.entity,
        text=" ".join(parts) or "The graph holds no short facts about this entity.",
        triples=[*([caption] if caption else []), *cited.values()],
    )


def _same_as(graph: Snapshot, keys: list[int]) -> tuple[list[int], list[Edge]]:
    """The keys and then the nodes that `owl:sameAs` makes one with them, and the triples that do so."""
    found, edges, level = dict.fromkeys(keys), list[Edge](), keys
    relation = graph.relation_keys.get(SAME_AS)
    while relation is not None and level and len(found) < len(keys) + _MAX_SAME:
        reached = {
            end: step_edge(start, step, end)
            for step in (Step(relation, True), Step(relation, False))
            for start, end in sorted(graph.pairs(step, level, _MAX_SAME))
            if end not in found
        }
        level = [*reached]
        found |= dict.fromkeys(level)
        edges += reached.values()
    return [*found], edges


def _facts(graph: Snapshot, keys: list[int], name: str) -> tuple[list[_Told], list[_Told], list[_Told]]:
    """What to tell of its types, of the facts from it, and of the facts to it."""
    counts: dict[Step, int] = defaultdict(int)
    for steps in graph.steps(keys).values():
        for step, count in steps.items():
            counts[step] += count
    relations = graph.relations({step.relation for step in counts})

    def worth(step: Step) -> tuple[bool, int, str]:
        """Relations that can be told in full come first and, of those, the ones that the graph uses most."""
        relation = relations[step.relation]
        return counts[step] > _NAMES_A_RELATION * len(keys), -relation.facts, relation.id

    def tell(steps: list[Step], most: int) -> list[_Told]:
        found = (_tell(graph, keys, name, step, relations[step.relation]) for step in steps[:_RELATIONS_READ])
        return list(islice((told for told in found if told.edges), most))

    steps_by_worth = sorted((step for step in counts if relations[step.relation].id != SAME_AS), key=worth)
    forward = [step for step in steps_by_worth if step.forward]
    types = [step for step in forward if role_of(relations[step.relation].id) == Role.TYPE]
    outgoing = tell([step for step in forward if step not in types], _RELATIONS_TOLD)
    incoming = tell(
        [step for step in steps_by_worth if not step.forward and step.reversed() not in counts],
        _INCOMING_TOLD,
    )
    return tell(types, 1), outgoing, incoming


def _tell(graph: Snapshot, keys: list[int], name: str, step: Step, relation: Relation) -> _Told:
    reached = graph.follow(keys, [step], _NAMES_A_RELATION)
    ends = [node for node in reached.nodes if node.key not in keys and _is_worth_telling(node, name)]
    names = list(dict.fromkeys(node.label for node in ends))
    if reached.total > len(ends) and not (step.forward and role_of(relation.id) == Role.TYPE):
        names.append("others")
    edges = [step_edge(min(reached.routes[node.key])[0], step, node.key) for node in ends]
    return _Told(relation, names, edges)


def _is_worth_telling(node: Node, name: str) -> bool:
    if node.kind != NodeKind.VALUE:
        return not node.term.text.startswith(WIKIBASE)
    # A first name or a surname repeats the name.
    return len(node.label) <= _MAX_VALUE_LENGTH and not set(words(node.label)) <= set(words(name))


def _caption(graph: Snapshot, key: int) -> Triple | None:
    details = graph.details([key]).get(key)
    if details is None or details.description is None or details.description_relation is None:
        return None
    (relation,) = graph.relations([details.description_relation]).values()
    text, datatype, language = details.description
    return Triple(
        subject=item_of(graph.nodes([key])[key]),
        relation=Item(id=relation.id, label=relation.label),
        object=Item(id=None, label=text, datatype=datatype, language=language),
    )
