"""The relations that give a thing's key in some other catalogue. Most of Wikidata's are such."""

import re
from collections.abc import Iterable, Mapping, Set

from kbqa.query.schema import label_stems, spelled_out
from kbqa.store.protocol import Relation, Snapshot, Step
from kbqa.vocabulary import DESCRIBES_TABLE, WIKIBASE, property_of

_PROPERTY_TYPE, _EXTERNAL_ID = WIKIBASE + "#propertyType", WIKIBASE + "#ExternalId"
_IN_LABEL = re.compile(r"\b(?:id|identifier)(?: \(.*\))?$")


class ExternalIds:
    """Known by their Wikibase type, or by a label that ends in "id". A table's keys are none."""

    def __init__(self, graph: Snapshot, relations: Mapping[int, Relation]) -> None:
        has_tables = DESCRIBES_TABLE in graph.relation_keys
        ids = _declared(graph) if has_tables else _declared(graph) | _labelled(graph, relations)
        self._labels = {key: each.label for key, each in relations.items() if _family(each) in ids}

    def is_unasked(self, relation: int, stems: Set[str]) -> bool:
        """Whether it is one that a question with these stems does not name."""
        if relation not in self._labels:
            return False
        own = label_stems(self._labels[relation])
        return len(own & stems) < (1 if len(own - {"id"}) < 2 else 2)

    def unasked(self, relations: Set[int], stems: Set[str]) -> set[int]:
        return {key for key in self._labels.keys() & relations if self.is_unasked(key, stems)}

    def without_unasked(
        self, steps: dict[int, dict[Step, int]], stems: Iterable[str]
    ) -> dict[int, dict[Step, int]]:
        """Of each node's steps."""
        if not self._labels:
            return steps
        said = set(stems)
        return {
            node: {step: count for step, count in own.items() if not self.is_unasked(step.relation, said)}
            for node, own in steps.items()
        }


def _declared(graph: Snapshot) -> set[str]:
    if (relation := graph.relation_keys.get(_PROPERTY_TYPE)) is None:
        return set()
    properties = [key for key, type in graph.note_column(relation, None) if type.text == _EXTERNAL_ID]
    return {node.term.text for node in graph.nodes(properties).values()}


def _labelled(graph: Snapshot, relations: Mapping[int, Relation]) -> set[str]:
    """A link to another thing may be called an id too."""
    found = [
        each for each in relations.values() if each.examples and _IN_LABEL.search(spelled_out(each.label))
    ]
    values = graph.values({each.examples[0][1] for each in found}) if found else {}
    return {_family(each) for each in found if each.examples[0][1] in values}


def _family(relation: Relation) -> str:
    return property_of(relation.id) or relation.id
