"""Finds a sent tree's ids and values in the graph. A fault is a ValueError, so that pydantic says where."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from kbqa import names, nearest
from kbqa.ids import canonical_id, canonical_relation
from kbqa.limits import MAX_TREE_ID
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import NodeKind, Step, Term
from kbqa.tree_json.writing import BACKWARD, BUILT_IN

Id = Annotated[str, Field(min_length=1, max_length=MAX_TREE_ID)]

_BUILT_IN = {id: key for key, id in BUILT_IN.items()}
_INTO_LIST = "A relation leads straight to the members of its lists. Leave out the step into the list."


class StoredValue(BaseModel):
    """A value by its exact text. Without a datatype or a language, any will do."""

    model_config = ConfigDict(extra="forbid", strict=True)

    value: str = Field(max_length=names.MAX_NAME_LENGTH)
    datatype: Id | None = None
    language: Id | None = None

    def matches(self, term: Term) -> bool:
        return (
            term.text == self.value
            and (self.datatype is None or canonical_id(self.datatype) == term.datatype)
            and (self.language is None or self.language.lower() == term.language)
        )


class Lookup:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._graph, self._ontology = executor, executor.graph, executor.index.ontology

    def nodes(self, items: Sequence[str | StoredValue]) -> tuple[int, ...]:
        self._executor.check()
        entities = self._entities([each for each in items if isinstance(each, str)])
        values = self._values([each for each in items if isinstance(each, StoredValue)])
        return tuple(dict.fromkeys(entities + values))

    def step(self, text: str) -> Step:
        self._executor.check()
        id = text.removeprefix(BACKWARD)
        key = _BUILT_IN.get(id, self._ontology.keys.get(canonical_relation(id)))
        if key is None:
            raise ValueError(nearest.unknown_relation(self._graph, id))
        if id != text and self._ontology.is_note(key):
            raise ValueError(f"{id} gives names or descriptions, and leads only forward. Use a Compare.")
        return Step(key, id == text)

    def checked(self, node: Any) -> Any:
        """Refuses what the executor would pass over, or would read in another way than it seems meant."""
        match node:
            case t.Follow(t.Follow(_, (*_, one)), (two, *_)) if self._enters_list(one, two):
                raise ValueError(_INTO_LIST)
            case t.Follow(_, (one, two)) if self._enters_list(one, two):
                raise ValueError(_INTO_LIST)
            case t.Follow(_, (first, *rest)) if rest and not self._reaches_mediators(first, node):
                fault = "A path of two steps crosses a nameless node, and its first step reaches none"
                raise ValueError(f"{fault}. Put one Follow inside another.")
            case t.Follow(_, (_, last)) | t.Owners(last) if self._ontology.is_note(last.relation):
                raise ValueError("Names and descriptions can be reached only by a Follow of one step.")
            case t.Follow(_, (step,), through) if through and self._ontology.is_note(step.relation):
                raise ValueError("A step to names or descriptions takes no `through`. Put it in a Where.")
            case t.Aggregate(t.Function.COUNT, _, value) if value:
                raise ValueError("A count takes no `value`. Make what is to be counted the `source`.")
            case t.Select(limit=None, offset=offset) if offset:
                raise ValueError("An `offset` needs a `limit`.")
            case t.Select(order=(), limit=limit) if limit:
                raise ValueError("A `limit` needs an `order`. To page, send `limit` beside the tree.")
        return node

    def _enters_list(self, one: Step, two: Step) -> bool:
        lists = self._ontology.lists
        return one.forward and one.relation in lists.holders and two.relation in lists.links

    def _reaches_mediators(self, step: Step, walk: t.Follow) -> bool:
        branches = self._ontology.branches(step, walk.both_ways)
        return any(self._executor.index.reaches_mediators(each) for one in branches for each in one.steps)

    def _entities(self, given: list[str]) -> list[int]:
        ids = list(map(canonical_id, given))
        keys = self._graph.node_keys(ids)
        for id in ids:
            if id not in keys:
                raise ValueError(nearest.unknown_entity(self._graph, id))
        return [keys[id] for id in ids]

    def _values(self, values: list[StoredValue]) -> list[int]:
        name_keys = [names.key_of(names.words(each.value)) for each in values]
        named = self._graph.named({*filter(None, name_keys)})
        keys: list[int] = []
        for value, name_key in zip(values, name_keys, strict=True):
            alike = [each.node for each in named.get(name_key, ()) if each.kind == NodeKind.VALUE]
            nodes = self._executor.nodes(alike).values()
            if not (found := [node.key for node in nodes if value.matches(node.term)]):
                raise ValueError(nearest.unknown_value(value.value, [node.term for node in nodes]))
            keys += found
        return keys
