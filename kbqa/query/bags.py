"""What an expression evaluates to: for each item that is looked at, a set of nodes, texts or measures."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kbqa.query import provenance
from kbqa.query.deadline import checked
from kbqa.query.joins import (
    ALL,
    Ints,
    Mask,
    Rows,
    compose,
    group,
    is_increasing,
    join,
    listed,
    mask_of,
    repeated,
    rows_where,
)
from kbqa.query.measures import Measures, Symbols
from kbqa.query.provenance import Why, both, merged, taken
from kbqa.store.protocol import Step


class Origin(NamedTuple):
    """How values were reached. The relation's label, or Wikidata's statements, may say more about them."""

    steps: Collection[Step]
    starts: Nodes


class Nodes:
    """Some places in an array of keys. They are read only when needed, since a sum never needs them."""

    __slots__ = ("_keys", "base", "origins", "rows", "step", "units")

    def __init__(
        self, base: Ints, rows: Rows = ALL, step: Step | None = None, origins: tuple[Origin, ...] = ()
    ) -> None:
        """`step` is given where `base` holds the ends of all its facts."""
        self.base, self.rows, self.step, self.origins = base, rows, step, origins
        self._keys: Ints | None = None
        self.units: Symbols | None = None
        """For each value, the unit that the row or the node which holds it states."""

    @property
    def keys(self) -> Ints:
        if self._keys is None:
            self._keys = self.base[self.rows].astype(np.intp, copy=False)
        return self._keys

    def __len__(self) -> int:
        return len(self.base if isinstance(self.rows, slice) else self.rows)

    def __getitem__(self, rows: Rows) -> Nodes:
        if rows is ALL:
            return self
        chosen = Nodes(self.base, compose(self.rows, rows), self.step, self.origins)
        chosen.units = None if self.units is None else self.units[rows]
        return chosen

    def with_units(self, units: Symbols | None) -> Nodes:
        same = Nodes(self.base, self.rows, self.step, self.origins)
        same.units = units
        return same


@dataclass(frozen=True, slots=True)
class Texts:
    codes: Ints
    texts: Sequence[str]
    """Distinct. Each row has the one at its code."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Texts:
        places: dict[str, int] = {}
        codes = np.array([places.setdefault(text, len(places)) for text in checked(texts)], np.intp)
        return cls(codes, list(places))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Texts:
        return Texts(self.codes[rows], self.texts)


Items = Nodes | Texts | Measures
_Items = TypeVar("_Items", bound=Items, covariant=True)
_Other = TypeVar("_Other", bound=Items)


def codes_of(items: Items) -> Ints:
    """Equal where the items are."""
    if isinstance(items, Nodes):
        return items.keys
    return items.codes if isinstance(items, Texts) else items.integers


@dataclass(frozen=True, slots=True)
class Bag(Generic[_Items]):
    owners: Rows
    """For each row, the place of the item that it is for. ALL where each item has just one row."""
    items: _Items
    why: Why = provenance.nothing

    def __len__(self) -> int:
        return len(self.items)

    @property
    def listed_owners(self) -> Ints:
        return listed(self.owners, len(self.items))

    def take(self, rows: Rows) -> Bag[_Items]:
        if rows is ALL:
            return self
        items: _Items = self.items[rows]  # type: ignore[assignment]
        return Bag(compose(self.owners, rows), items, taken(self.why, rows))

    def holding(self, items: _Other) -> Bag[_Other]:
        return Bag(self.owners, items, self.why)

    def of_owners(self, owners: Ints) -> Bag[_Items]:
        """The rows of these owners, which are numbered anew by their places."""
        places, rows = (ALL, owners) if isinstance(self.owners, slice) else join(owners, self.owners)
        chosen = self.take(rows)
        return Bag(places, chosen.items, chosen.why)

    def after(self, source: Bag[Items]) -> Bag[_Items]:
        """For a bag whose owners are the source's rows: the same, for the source's own owners."""
        why = both(taken(source.why, self.owners), self.why)
        return Bag(compose(source.owners, self.owners), self.items, why)

    def distinct(self) -> Bag[_Items]:
        """One row for each owner and item, which rests on all the ways to it."""
        if isinstance(self.owners, slice) or len(self.items) < 2 or is_increasing(self.owners):
            return self
        items = self.items
        if is_increasing(items.base if isinstance(items, Nodes) and items.rows is ALL else codes_of(items)):
            return self
        codes = codes_of(items)
        rows, groups = group(self.owners, codes) if self.owners.any() else group(codes)
        chosen = self.take(rows)
        return Bag(chosen.owners, chosen.items, merged(self.why, groups, len(rows)))

    def where(self, truth: Truth) -> Bag[_Items]:
        """For a truth about its rows."""
        kept = self.take(truth.rows)
        return Bag(kept.owners, kept.items, both(kept.why, truth.why))

    def filled(self, count: int) -> Mask:
        """Which of so many owners have a row."""
        return mask_of(self.owners, count)

    def why_of_owners(self, count: int) -> Why:
        return merged(self.why, self.owners, count)


class Truth(NamedTuple):
    """The items for which a condition holds, in order, and what that rests on for each of those."""

    rows: Rows
    why: Why = provenance.nothing

    @classmethod
    def of(cls, owners: Rows, why: Why, count: int) -> Truth:
        """It holds for each of `count` items that is among the owners, which may repeat."""
        if isinstance(owners, slice) or is_increasing(owners):
            return cls(ALL if isinstance(owners, slice) or len(owners) == count else owners, why)
        rows = rows_where(mask_of(owners, count))
        return cls(rows, taken(merged(why, owners, count), rows))


def nodes_of(keys: Ints) -> Bag[Nodes]:
    """A set that depends on no item."""
    return Bag(repeated(0, len(keys)), Nodes(keys))


def paired(left: Bag[_Items], right: Bag[_Other]) -> tuple[Bag[_Items], Bag[_Other]]:
    """Row by row, each pair of an owner's items."""
    if isinstance(left.owners, slice):
        return left.take(right.owners), right
    if isinstance(right.owners, slice):
        return left, right.take(left.owners)
    lefts, rights = join(left.owners, right.owners)
    return left.take(lefts), right.take(rights)


def stack(bags: Sequence[Bag[Items]], items: _Other) -> Bag[_Other]:
    """`items` are those of all the bags, in order."""
    why = provenance.stacked([each.why for each in bags], list(map(len, bags)))
    return Bag(np.concatenate([each.listed_owners for each in bags]), items, why)


def stack_nodes(bags: Sequence[Bag[Nodes]]) -> Bag[Nodes]:
    if len(bags) == 1 or len(bags := [each for each in bags if len(each)] or bags[:1]) == 1:
        return bags[0]
    return stack(bags, Nodes(np.concatenate([each.items.keys for each in bags])))


@dataclass(frozen=True, slots=True)
class Scope:
    """The items or groups that are looked at. At the root of a query there is one, and it has no members."""

    size: int = 1
    this: Bag[Items] | None = None
    keys: tuple[Bag[Items], ...] = ()
    known: dict[int, Bag[Items]] = field(default_factory=dict)
    """What some expressions evaluate to, by their identity."""

    @classmethod
    def over(cls, items: Items) -> Scope:
        return cls(len(items), Bag(ALL, items))

    def take(self, rows: Rows) -> Scope:
        if isinstance(rows, slice):
            return self
        this = None if self.this is None else self.this.of_owners(rows)
        return Scope(len(rows), this, tuple(each.of_owners(rows) for each in self.keys))


ROOT = Scope()
