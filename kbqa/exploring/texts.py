"""The text that stands for each entity in a search by description."""

from collections import defaultdict

from kbqa.exploring.reading import NAMED, all_facts
from kbqa.store.protocol import NodeKind, Snapshot, Step

_ENDS_A_STEP = 12
_MOST_INCOMING = 3
"""Being the capital of one state tells of a city. Being the birthplace of a thousand people does not."""
_MAX_PART_LENGTH = 500


def entity_texts(graph: Snapshot) -> tuple[dict[int, str], bool]:
    """Each entity's name, description and facts, by key; and whether any has a description."""
    ends: dict[int, dict[Step, list[int]]] = defaultdict(lambda: defaultdict(list))
    for subject, relation, object in all_facts(graph).tolist():
        ends[subject][Step(relation, True)].append(object)
        ends[object][Step(relation, False)].append(subject)
    # An entity may have a description and no facts.
    subjects = graph.node_keys({subject.text for subject, _, _ in graph.triples()})
    nodes = graph.nodes({*ends, *subjects.values()})
    entities = sorted(
        (node for node in nodes.values() if node.kind in NAMED), key=lambda node: node.term.text
    )
    details, relations = graph.details([node.key for node in entities]), graph.relations()

    def fact_text(step: Step, keys: list[int]) -> str:
        named = (nodes[key] for key in keys if nodes[key].kind != NodeKind.MEDIATOR)
        first = sorted(named, key=lambda node: (-node.prominence, node.label))[:_ENDS_A_STEP]
        labels = ", ".join(node.label for node in first)
        return labels and f"{relations[step.relation].label}{'' if step.forward else ' of'}: {labels}"

    texts = {}
    for entity in entities:
        steps = ends[entity.key]
        facts = sorted(
            (not step.forward, len(keys), fact_text(step, keys))
            for step, keys in steps.items()
            if step.forward or (len(keys) <= _MOST_INCOMING and step.reversed() not in steps)
        )
        description = details[entity.key].description if entity.key in details else None
        parts = [description.text if description else "", *(text for *_, text in facts)]
        if any(parts):
            texts[entity.key] = ". ".join(part[:_MAX_PART_LENGTH] for part in (entity.label, *parts) if part)
    return texts, any(each.description for each in details.values())
