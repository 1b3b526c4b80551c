"""Look around a graph without a question: find entities, read their facts, see its size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from pydantic import BaseModel, Field

from kbqa import names, nearest
from kbqa.errors import InputError
from kbqa.ids import canonical_id, canonical_relation
from kbqa.limits import MAX_OFFSET, check_range
from kbqa.linking.near_names import near_names
from kbqa.namesakes import abouts
from kbqa.reply import Item, Triple, item_of
from kbqa.store.protocol import Details, GraphInfo, NameMatch, Node, NodeKind, Relation, Snapshot, Step

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

DEFAULT_ENTITIES = 10
MAX_ENTITIES = 100
DEFAULT_FACTS = 100
MAX_FACTS = 1000
MAX_SORTED_FACTS = 5000
"""A store pages only the facts that lead to something named. Up to this many others are sorted here."""
_TOP_RELATIONS = 50
_LISTED_RELATIONS = 100

Match = Literal["id", "name", "alias", "partial", "prefix", "mistyped"]
_MATCHES: tuple[Match, ...] = get_args(Match)


class Rank(NamedTuple):
    """The lowest is the best."""

    distance: int
    obscurity: int

    @property
    def match(self) -> Match:
        return _MATCHES[self.distance]


class UnknownEntity(InputError):
    """The graph holds no entity with this id."""


class Entity(BaseModel):
    id: str
    label: str
    description: str | None
    types: list[str]
    about: str | None = Field(description="Its description or types, and facts that tell it from a namesake.")
    facts: int = Field(description="The number of facts that it takes part in, at either end.")


class FoundEntity(Entity):
    match: Match = Field(description="How the text matched.")


class EntitySearch(BaseModel):
    entities: list[FoundEntity] = Field(description="The closest match first, then the most prominent.")


class RelationCount(BaseModel):
    id: str
    label: str
    facts: int


class EntityFacts(BaseModel):
    entity: Entity
    total: int = Field(description="The number of triples on all pages.")
    omitted: int = Field(description="Facts that join a hub to nameless nodes, and are on no page.")
    triples: list[Triple] = Field(description="From the entity, then to it, each by the relation's label.")
    relations: list[RelationCount] = Field(
        description=f"Up to {_LISTED_RELATIONS} of its relations, on the first page of all its facts only."
    )


class Statistics(GraphInfo):
    facts: int = Field(description="Triples other than names, descriptions and bookkeeping.")
    top_relations: list[RelationCount] = Field(description=f"The {_TOP_RELATIONS} with the most facts.")


def search_entities(kb: KnowledgeBase, text: str, limit: int = DEFAULT_ENTITIES) -> EntitySearch:
    """The entities that `text` names: by id, exactly, in part, unfinished, or with a slip of the keys."""
    check_range("limit", limit, 1, MAX_ENTITIES)
    with kb.store.snapshot() as graph:
        ranks = rank_entities(graph, text, limit, may_be_unfinished=True)
        # Ties are broken by id, since keys differ from store to store.
        last = max(sorted(ranks.values())[:limit], default=Rank(0, 0))
        nodes = graph.nodes([key for key, rank in ranks.items() if rank <= last])
        best = sorted(nodes.values(), key=lambda node: (ranks[node.key], node.term.text))[:limit]
        entities = entities_of(graph, best)
    return EntitySearch(
        entities=[
            FoundEntity(**dict(entity), match=ranks[node.key].match)
            for node, entity in zip(best, entities, strict=True)
        ]
    )


def rank_entities(graph: Snapshot, text: str, limit: int, may_be_unfinished: bool = False) -> dict[int, Rank]:
    """The keys of the entities that `text` names. `limit` bounds only the partial matches."""
    ranks = dict.fromkeys(graph.node_keys([_stored_id(text.strip())]).values(), Rank(0, 0))
    if not text.strip() or len(text) > names.MAX_NAME_LENGTH:
        if ranks:
            return ranks
        raise InputError(f"Give a name of 1 to {names.MAX_NAME_LENGTH} characters, or an entity's id.")
    for found, match in _matches(graph, names.words(text), limit, may_be_unfinished):
        if found.kind != NodeKind.VALUE:
            rank = Rank(_MATCHES.index(match), -found.prominence)
            ranks[found.node] = min(rank, ranks.get(found.node, rank))
    return ranks


def entities_of(graph: Snapshot, nodes: list[Node]) -> list[Entity]:
    details = graph.details([node.key for node in nodes])
    about = abouts(graph, nodes, details=details)
    return [_entity(node, details.get(node.key), about[node.key]) for node in nodes]


def entity_facts(
    kb: KnowledgeBase, id: str, limit: int = DEFAULT_FACTS, offset: int = 0, relation: str | None = None
) -> EntityFacts:
    """One page of an entity's facts, or of those of one `relation`, given by its id or its label."""
    check_range("limit", limit, 1, MAX_FACTS)
    check_range("offset", offset, 0, MAX_OFFSET)
    with kb.store.snapshot() as graph:
        node = _node(graph, id)
        steps = _steps(graph, node, relation)
        triples: list[Triple] = []
        total = 0
        for step, own, count in steps:
            wanted, skip = limit - len(triples), max(offset - total, 0)
            ends, listed = _ends(graph, node.key, step, own, count, wanted, skip)
            triples += [_triple(node, step, own, end) for end in ends]
            total += listed
        (entity,) = entities_of(graph, [node])
    omitted = sum(count for _, _, count in steps) - total
    relations = [] if offset or relation is not None else _relation_counts(steps)
    return EntityFacts(entity=entity, total=total, omitted=omitted, triples=triples, relations=relations)


def statistics(kb: KnowledgeBase) -> Statistics:
    with kb.store.snapshot() as graph:
        info = graph.info()
        relations = sorted(graph.relations().values(), key=lambda each: (-each.facts, each.id))
    top = [RelationCount(id=r.id, label=r.label, facts=r.facts) for r in relations[:_TOP_RELATIONS]]
    return Statistics(**dict(info), facts=sum(each.facts for each in relations), top_relations=top)


def _matches(
    graph: Snapshot, words: list[str], limit: int, may_be_unfinished: bool
) -> Iterator[tuple[NameMatch, Match]]:
    if not words:
        return
    key = names.key_of(words)
    exact = graph.named([key]).get(key, [])
    for found in exact:
        is_whole = names.key_of(names.words(found.name)) == key
        yield found, "partial" if not is_whole else "alias" if found.is_alias else "name"
    # Some of these are values, or further names of one entity.
    partial = graph.named_with([words], 3 * limit)[0]
    for found in partial:
        yield found, "partial"
    begun = graph.named_by_prefix([words], 3 * limit)[0] if may_be_unfinished else []
    for found in begun:
        yield found, "prefix"
    if all(found.kind == NodeKind.VALUE for found in (*exact, *partial, *begun)):
        for near in near_names([(words, True)], graph)[0]:
            yield near.found, "mistyped" if near.mistyped else "partial"


def _node(graph: Snapshot, id: str) -> Node:
    for node in graph.nodes(graph.node_keys([_stored_id(id)]).values()).values():
        return node
    raise UnknownEntity("The graph has no entity with this id. Search for its name to get the id.")


def _stored_id(text: str) -> str:
    return canonical_id(text.encode(errors="replace").decode())


def _steps(graph: Snapshot, node: Node, only: str | None) -> list[tuple[Step, Relation, int]]:
    """With their numbers of facts, in the order of the pages."""
    counts = graph.steps([node.key]).get(node.key, {})
    relations = graph.relations({step.relation for step in counts})
    wanted = relations if only is None else _relations_called(graph, only)
    steps = [(step, relations[step.relation], n) for step, n in counts.items() if step.relation in wanted]
    return sorted(steps, key=lambda each: _place(*each[:2]))


def _relations_called(graph: Snapshot, text: str) -> Collection[int]:
    text = text.encode(errors="replace").decode()
    if (key := graph.relation_keys.get(canonical_relation(text))) is not None:
        return {key}
    label = text.strip().casefold()
    if keys := {key for key, each in graph.relations().items() if each.label.casefold() == label}:
        return keys
    raise InputError(nearest.unknown_relation(graph, text))


def _relation_counts(steps: list[tuple[Step, Relation, int]]) -> list[RelationCount]:
    counts: Counter[tuple[str, str]] = Counter()
    for _, relation, count in steps:
        counts[relation.id, relation.label] += count
    listed = islice(counts.items(), _LISTED_RELATIONS)
    return [RelationCount(id=id, label=label, facts=facts) for (id, label), facts in listed]


def _place(step: Step, relation: Relation) -> tuple[bool, str, str]:
    return not step.forward, relation.label.casefold(), relation.id


def _ends(
    graph: Snapshot, start: int, step: Step, relation: Relation, count: int, limit: int, offset: int
) -> tuple[list[Node], int]:
    """A page of the nodes that a step reaches, and how many there are on all pages."""
    meets_mediators = relation.mediator_objects if step.forward else relation.mediator_subjects
    if meets_mediators and count > MAX_SORTED_FACTS:
        reached = graph.follow([start], [step], max(limit, 1), offset)
        return reached.nodes[:limit], reached.total
    if not limit or offset >= count:
        return [], count
    if not meets_mediators:
        return graph.follow([start], [step], limit, offset).nodes, count
    ends = graph.nodes([end for _, end in graph.pairs(step, [start], count)]).values()
    ordered = sorted(ends, key=lambda end: (-end.prominence, *(part or "" for part in end.term)))
    return ordered[offset : offset + limit], count


def _triple(node: Node, step: Step, relation: Relation, end: Node) -> Triple:
    subject, object = (node, end) if step.forward else (end, node)
    return Triple(
        subject=item_of(subject), relation=Item(id=relation.id, label=relation.label), object=item_of(object)
    )


def _entity(node: Node, details: Details | None, about: str | None) -> Entity:
    types, description, _ = details or ((), None, None)
    return Entity(
        id=node.term.text,
        label=node.label,
        description=description.text if description else None,
        types=list(types),
        about=about,
        facts=node.prominence,
    )
