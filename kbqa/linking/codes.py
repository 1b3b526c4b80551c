"""A code, such as a part number, names the one thing that has it. A table's key is no quantity."""

from itertools import pairwise

from kbqa import names
from kbqa.english import stem
from kbqa.linking.links import Link, Match
from kbqa.linking.question import Question
from kbqa.query.schema import Profile, Schema
from kbqa.store.protocol import NodeKind, Snapshot

_CODE_LABELS = frozenset({"id", "code", "number", "no", "key", "sku", "ref", "reference", "symbol"})


def owners(links: list[Link], graph: Snapshot, schema: Schema) -> list[Link]:
    """A link to the owner of each linked value that is a code and stands in one fact only."""
    values = [
        link
        for link in links
        if link.kind == NodeKind.VALUE and link.prominence == 1 and link.match <= Match.ALIAS
    ]
    if not values:
        return []
    steps = graph.steps([link.nodes[0] for link in values])
    schema.learn(graph, {step.relation for each in steps.values() for step in each})
    return [
        Link(link.span, (node.key,), node.kind, node.label, Match.ALIAS, node.prominence)
        for link in values
        for step in steps[link.nodes[0]]
        if _is_code(link.name, schema.profiles[step.relation].wordings[0])
        for node in graph.follow(link.nodes, [step], 1).nodes
    ]


def is_idle_key(profile: Profile, question: Question) -> bool:
    """Whether it holds keys that the question does not speak of: "how many tracks" asks for no "track id"."""
    if not profile.is_identifier:
        return False
    *table, last = names.words(profile.wordings[0]) or [""]
    if stem(last) in map(stem, question.words) or f"{last}s" in question.words:
        return False
    return not any(before in table and word in _CODE_LABELS for before, word in pairwise(question.words))


def _is_code(text: str, label: str) -> bool:
    return (" " not in text and text.isupper()) or label.rpartition(" ")[2] in _CODE_LABELS
