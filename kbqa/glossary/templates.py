"""A correction's tree with a hole for each slot. It needs only the holes' types, not the taught names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kbqa.errors import InputError
from kbqa.glossary.entries import Correction, Slot
from kbqa.glossary.wordings import Wording, tokens_of, wording_of
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Step


def read_tree(written: object, executor: Executor) -> t.Query:
    # Imported here, since the tree's models take a while to build.
    from kbqa.tree_json.reading import from_json

    return from_json(written, executor)


def slot_places(correction: Correction) -> list[range]:
    tokens, places = tokens_of(correction.question), [range(0)]
    for slot in correction.slots:
        runs = (each for each in tokens.runs_of(tokens_of(slot.text).texts) if each[0] >= places[-1].stop)
        if (run := next(runs, None)) is None:
            raise InputError(f'The question does not hold its slot "{slot.text}".')
        places.append(run)
    return places[1:]


def wording(correction: Correction) -> Wording:
    return wording_of(tokens_of(correction.question), slot_places(correction))


def with_holes(correction: Correction) -> object:
    """As JSON. Two corrections that read their wording alike have the same."""
    slots = correction.slots

    def holed(part: Any) -> Any:
        if not isinstance(part, dict):
            return [*map(holed, part)] if isinstance(part, list) else part
        for at, slot in enumerate(slots):
            if slot.means == part and not _ranks(slot):
                return {"op": "Literal", "text": _hole(at).text}
        return {name: holed(each) for name, each in part.items()}

    return holed(correction.tree)


class Template:
    """For one version of a graph. Raises InputError if the correction does not fit it."""

    def __init__(self, correction: Correction, executor: Executor) -> None:
        self.correction, self.slots = correction, correction.slots
        self.query = None if correction.decline else read_tree(with_holes(correction), executor)
        self.firsts = [self._first_like(slot) for slot in self.slots]
        """Slots that were taught with one meaning share the hole of the first of them."""
        self.types = [_types(slot, executor) for slot in self.slots]
        self.taught = [_meaning(slot, executor) for slot in self.slots]
        """None for a name that has left the graph."""
        self.steps = [frozenset(self._steps_from(_hole(at))) for at in self.firsts]
        """Those that the tree takes from each slot, or by which it arrives there."""
        for at, slot in enumerate(self.slots):
            if self.query and not any(self._is_filled(node, at) for node in t.descendants(self.query)):
                raise InputError(f'The tree does not hold what its slot "{slot.text}" means.')

    def filled(self, fillers: Sequence[t.Expression]) -> t.Query:
        holes: Mapping[object, t.Expression] = {_hole(at): each for at, each in enumerate(fillers)}

        def fill(node: Any) -> Any:
            if isinstance(node, t.Literal):
                return holes.get(node, node)
            own = {}
            for at, (slot, filler) in enumerate(zip(self.slots, fillers, strict=True)):
                if isinstance(filler, t.Literal) and _ranks(slot) and self._is_filled(node, at):
                    own = (
                        {"limit": int(filler.text)}
                        if slot.role == "limit"
                        else {"offset": int(filler.text) - 1}
                    )
            return t.rebuilt(replace(node, **own) if own else node, fill)

        query: t.Query = fill(self.query)
        return query

    def is_searched_for(self, at: int) -> bool:
        """Whether the slot's text is looked for within others."""
        return any(
            isinstance(node, t.Compare) and node.comparison in t.TEXT_TESTS and node.right == _hole(at)
            for node in self._nodes()
        )

    def is_time(self, at: int) -> bool:
        return t.During(_hole(at)) in self._nodes()

    def _nodes(self) -> Iterator[t.Query | t.Order]:
        return t.descendants(self.query or t.This())

    def _first_like(self, slot: Slot) -> int:
        return [(each.role, each.means) for each in self.slots].index((slot.role, slot.means))

    def _is_filled(self, node: t.Query | t.Order, at: int) -> bool:
        slot = self.slots[at]
        return (
            str(ranked_by(node, slot.role)) == slot.means.get("text")
            if _ranks(slot)
            else node == _hole(self.firsts[at])
        )

    def _steps_from(self, hole: t.Literal) -> Iterator[Step]:
        for node in self._nodes():
            match node:
                case t.Follow(source, path, _, both_ways) if source == hole:
                    yield from (path[0], path[0].reversed())[: 1 + both_ways]
                case t.Compare(_, t.Follow(_, path, _, both_ways), other) | t.Compare(
                    _, other, t.Follow(_, path, _, both_ways)
                ) if other == hole:
                    yield from (path[-1].reversed(), path[-1])[: 1 + both_ways]


def ranked_by(node: t.Query | t.Order, role: str) -> int | None:
    """The 3 of "the first 3", which is a limit, or of "the third", which is a place."""
    if not isinstance(node, t.Top | t.Select):
        return None
    return node.limit if role == "limit" else node.offset + 1 if node.offset else None


def _ranks(slot: Slot) -> bool:
    return slot.role in ("limit", "place")


def _hole(at: int) -> t.Literal:
    return t.Literal(f"\0{at}")


def _types(slot: Slot, executor: Executor) -> frozenset[int]:
    keys = executor.graph.node_keys(slot.types)
    if slot.types and not keys:
        raise InputError(f'The graph no longer has the type of "{slot.text}".')
    return frozenset(keys.values())


def _meaning(slot: Slot, executor: Executor) -> t.Expression | None:
    with suppress(InputError):
        if isinstance(meaning := read_tree(slot.means, executor), t.Things | t.Literal | t.Period):
            return meaning
    return None
