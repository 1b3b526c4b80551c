"""The text that stands for each entity in a search by description."""

from collections import defaultdict
from collections.abc import Collection
from operator import itemgetter

from kbqa.exploring.reading import NAMED, all_facts, walks_from
from kbqa.store.protocol import Node, NodeKind, Snapshot

_ENDS_A_STEP = 12
_MOST_INCOMING = 3
"""Being the capital of one state tells of a city. Being the birthplace of a thousand people does not."""
_MAX_PART_LENGTH = 500
_LABEL = itemgetter(1)
_Ends = dict[int, dict[int, list[int]]]
"""By node and step code."""


def entity_texts(graph: Snapshot) -> tuple[dict[int, str], bool]:
    """Each entity's name, description and facts, by key; and whether any has a description."""
    ends: _Ends = defaultdict(dict)
    for subject, relation, object in zip(*all_facts(graph).T.tolist(), strict=True):
        ends[subject].setdefault(relation << 1, []).append(object)
        ends[object].setdefault(relation << 1 | 1, []).append(subject)
    # An entity may have a description and no facts.
    subjects = graph.node_keys({subject.text for subject, _, _ in graph.triples()})
    nodes = graph.nodes({*ends, *subjects.values()})
    return _texts(graph, nodes.keys(), nodes, ends)


def some_texts(graph: Snapshot, keys: Collection[int]) -> tuple[dict[int, str], bool] | None:
    """The same for these nodes alone, or None if they have too many facts."""
    walks = walks_from(graph, keys, lambda step, facts: step.forward or facts <= _MOST_INCOMING)
    if walks is None:
        return None
    ends: _Ends = defaultdict(dict)
    for start, step, end in walks:
        ends[start].setdefault(step.relation << 1 | (not step.forward), []).append(end)
    return _texts(graph, keys, graph.nodes({*keys, *(end for *_, end in walks)}), ends)


def _texts(
    graph: Snapshot, keys: Collection[int], nodes: dict[int, Node], ends: _Ends
) -> tuple[dict[int, str], bool]:
    entities = sorted(
        (node for node in nodes.values() if node.kind in NAMED and node.key in keys),
        key=lambda node: node.term.text,
    )
    details, relations = graph.details([node.key for node in entities]), graph.relations()
    ranks = {
        key: (-node.prominence, node.label) for key, node in nodes.items() if node.kind != NodeKind.MEDIATOR
    }

    def fact_text(code: int, keys: list[int]) -> str:
        first = sorted(filter(None, map(ranks.get, keys)))[:_ENDS_A_STEP]
        labels = ", ".join(map(_LABEL, first))
        return labels and f"{relations[code >> 1].label}{' of' if code & 1 else ''}: {labels}"

    texts = {}
    for entity in entities:
        steps = ends[entity.key]
        facts = sorted(
            (code & 1, len(keys), fact_text(code, keys))
            for code, keys in steps.items()
            if not code & 1 or (len(keys) <= _MOST_INCOMING and code ^ 1 not in steps)
        )
        description = details[entity.key].description if entity.key in details else None
        parts = [description.text if description else "", *(text for *_, text in facts)]
        if any(parts):
            texts[entity.key] = ". ".join(part[:_MAX_PART_LENGTH] for part in (entity.label, *parts) if part)
    return texts, any(each.description for each in details.values())
