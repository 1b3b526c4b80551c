"""The query of a one-fact reading: a subject and a path."""

from typing import NamedTuple

from kbqa.query import tree as t
from kbqa.query.ontology import Ontology
from kbqa.store.protocol import Step
from kbqa.vocabulary import WIKIDATA

_DIRECT, _CLAIM, _VALUE = (f"{WIKIDATA}prop/{part}" for part in ("direct/", "", "statement/"))


class Fact(NamedTuple):
    anchors: tuple[int, ...]
    """The linked entity, or the rows or values that are named alike."""
    path: t.Path
    both_ways: bool = False
    is_overview: bool = False
    """The anchors' main facts, under their description or else under what the path says that they are."""
    qualified: t.Condition | None = None
    """What must hold of the Wikidata statements that the path stands for."""

    def tree(self, ontology: Ontology) -> t.Expression:
        things, path = t.Things(self.anchors), self.path
        if not path:
            return things
        to_members = len(path) == 1 and not path[0].forward and path[0].relation in ontology.type_relations
        if to_members and not self.is_overview:
            return t.Instances(self.anchors)
        if self.qualified:
            return t.Follow(things, statement_path(path, ontology) or path, self.qualified)
        return t.Follow(things, path, None, self.both_ways)


def statement_path(path: t.Path, ontology: Ontology) -> t.Path | None:
    """The way through statements that a direct claim is short for, or a path that already takes one."""
    first, id = path[0], ontology.ids.get(path[0].relation, "")
    if len(path) > 1:
        return path if id.startswith(_CLAIM) else None
    keys = [ontology.keys.get(id.replace(_DIRECT, part)) for part in (_CLAIM, _VALUE)]
    whole = tuple(Step(key, True) for key in keys if key is not None)
    if not id.startswith(_DIRECT) or len(whole) < 2:
        return None
    return whole if first.forward else t.reverse(whole)
