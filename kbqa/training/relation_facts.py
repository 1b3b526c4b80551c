"""What the training graph tells of the relations that are known by id."""

from collections import Counter
from collections.abc import Sequence

from kbqa.evaluation.simplequestions import Question
from kbqa.store.protocol import Snapshot

_MIN_MIRRORED = 2
_SAMPLE = 50


def offer_counts(questions: Sequence[Question], graph: Snapshot) -> Counter[str]:
    """For how many of the questions each relation is among the subject's."""
    subjects, relations = graph.node_keys({each.subject for each in questions}), graph.relations()
    steps = graph.steps(subjects.values())
    offered = (
        step for each in questions if each.subject in subjects for step in steps[subjects[each.subject]]
    )
    return Counter(relations[step.relation].id for step in offered if step.forward)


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
