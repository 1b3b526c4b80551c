"""What the training graph tells of the relations that are known by id."""

from collections import Counter
from collections.abc import Sequence

from kbqa.evaluation.simplequestions import Question
from kbqa.store.protocol import Snapshot

_MIN_MIRRORED = 2
_SAMPLE = 50


def offers(questions: Sequence[Question], graph: Snapshot) -> list[tuple[str, ...]]:
    """For each question, the relations that its subject has."""
    subjects, relations = graph.node_keys({each.subject for each in questions}), graph.relations()
    steps = graph.steps(subjects.values())
    own = {
        id: sorted(relations[step.relation].id for step in steps[key] if step.forward)
        for id, key in subjects.items()
    }
    return [tuple(own.get(each.subject, ())) for each in questions]


def inverses(questions: Sequence[Question], graph: Snapshot) -> dict[str, str]:
    """Pairs of relations that mirror each other's facts, such as "contains" and "contained by"."""
    subjects, relations = graph.node_keys({each.subject for each in questions}), graph.relations()
    steps = graph.steps(subjects.values())
    mirrored: Counter[tuple[str, str]] = Counter()
    for id, relation in {(each.subject, each.relation) for each in questions if each.subject in subjects}:
        subject = subjects[id]
        for step in steps[subject]:
            if step.forward and relations[step.relation].id == relation:
                objects = [node.key for node in graph.follow([subject], [step], _SAMPLE).nodes]
                for edge in graph.edges_between([subject], objects):
                    if edge.object == subject != edge.subject:
                        other = relations[edge.relation].id
                        mirrored.update([(relation, other), (other, relation)])
    best: dict[str, str] = {}
    for (one, other), count in sorted(mirrored.items(), key=lambda pair: (-pair[1], pair[0])):
        if count >= _MIN_MIRRORED:
            best.setdefault(one, other)
    return {one: other for one, other in best.items() if best[other] == one != other}
