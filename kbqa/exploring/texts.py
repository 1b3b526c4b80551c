"""The text that stands for each entity in a search by description."""

from collections import defaultdict
from operator import itemgetter

from kbqa.exploring.reading import NAMED, all_facts
from kbqa.store.protocol import NodeKind, Snapshot

_ENDS_A_STEP = 12
_MOST_INCOMING = 3
"""Being the capital of one state tells of a city. Being the birthplace of a thousand people does not."""
_MAX_PART_LENGTH = 500
_LABEL = itemgetter(1)


def entity_texts(graph: Snapshot) -> tuple[dict[int, str], bool]:
    """Each entity's name, description and facts, by key; and whether any has a description."""
    ends: dict[int, dict[int, list[int]]] = defaultdict(dict)  # by node and step code
    for subject, relation, object in zip(*all_facts(graph).T.tolist(), strict=True):
        ends[subject].setdefault(relation << 1, []).append(object)
        ends[object].setdefault(relation << 1 | 1, []).append(subject)
    # An entity may have a description and no facts.
    subjects = graph.node_keys({subject.text for subject, _, _ in graph.triples()})
    nodes = graph.nodes({*ends, *subjects.values()})
    entities = sorted(
        (node for node in nodes.values() if node.kind in NAMED), key=lambda node: node.term.text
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
