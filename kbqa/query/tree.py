"""The typed query tree that every reading of a question becomes.

An expression gives a set: of nodes, of texts, or of computed values. One that holds `This` gives a set for
each item that its enclosing `Where`, `Top`, `Aggregate` or `Select` looks at.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_args

from kbqa.query.operators import TEXT_TESTS as TEXT_TESTS
from kbqa.query.operators import Calendar as Calendar
from kbqa.query.operators import Comparison as Comparison
from kbqa.query.operators import Function as Function
from kbqa.query.operators import Operator as Operator
from kbqa.query.operators import Part as Part
from kbqa.query.operators import SetOperator as SetOperator
from kbqa.store.protocol import Step

Path = tuple[Step, ...]
"""One step, or two through a mediator."""


def reverse(path: Path) -> Path:
    return tuple([step.reversed() for step in path[::-1]])


@dataclass(frozen=True, slots=True)
class This:
    """The item that is looked at. In a grouped `Select`, the members of the group."""


@dataclass(frozen=True, slots=True)
class GroupKey:
    """What the members of the group share, by its place in `Select.group_by`."""

    place: int = 0


@dataclass(frozen=True, slots=True)
class Things:
    """Entities or stored values."""

    keys: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Literal:
    """Read as `kbqa.values` reads it. A date stands for its whole year, month or day."""

    text: str


@dataclass(frozen=True, slots=True)
class Period:
    """`length` units, from the one that lies `offset` units after the one that holds the date `anchor`.

    Without an anchor the clock's date is meant, so last month is `Period(Calendar.MONTH, -1)`.
    """

    unit: Calendar
    offset: int = 0
    length: int = 1
    anchor: str | None = None


@dataclass(frozen=True, slots=True)
class Instances:
    """The members of these classes and of their subclasses."""

    classes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Owners:
    """Everything that this step leads from. It stands for a type where a graph has none."""

    step: Step
    both_ways: bool = False


@dataclass(frozen=True, slots=True)
class Follow:
    """Where a path leads, by stored and implied facts. A step to names or descriptions gives their texts."""

    source: Expression
    path: Path
    through: Condition | None = None
    """On what the first step reaches: in a path of two, the mediator."""
    both_ways: bool = False
    """Also walk the step backwards, since a graph often stores a mutual fact once."""
    repeats: bool = False
    """Take the step any number of times, as up a hierarchy."""
    to_mediators: bool = False
    """Keep the ends that are mediators, such as the rows of a junction table."""
    language: str | None = None
    """Keep only the texts with this language tag. `de` takes `de-AT` too."""


@dataclass(frozen=True, slots=True)
class Where:
    source: Expression
    condition: Condition


@dataclass(frozen=True, slots=True)
class Combine:
    operator: SetOperator
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Order:
    """An item with several values goes by the one that ranks first."""

    value: Expression
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Top:
    """The items at these places in the order, and all that tie with them. One with no value has no place."""

    source: Expression
    order: tuple[Order, ...]
    limit: int = 1
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Aggregate:
    """Each item of the source counts once, with each of its values. A count is of the items."""

    function: Function
    source: Expression
    value: Expression | None = None
    """Without one, the items are the values, and each counts once for each thing or row that has it."""


@dataclass(frozen=True, slots=True)
class Arithmetic:
    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class DatePart:
    part: Part
    source: Expression


@dataclass(frozen=True, slots=True)
class Text:
    """Values as texts, which compare and sort alphabetically, in any case."""

    source: Expression


@dataclass(frozen=True, slots=True)
class Select:
    """A row for each item or group, or several where a column has several values.

    Inside another expression it gives its first column.
    """

    source: Expression
    columns: tuple[Expression, ...]
    group_by: tuple[Expression, ...] | None = None
    """With no keys, all items are one group. Items that lack a key are a group too."""
    having: Condition | None = None
    order: tuple[Order, ...] = ()
    limit: int | None = None
    offset: int = 0
    """With a limit, these two act as in `Top`."""


@dataclass(frozen=True, slots=True)
class Compare:
    """Holds if it does for some value of each side. Sides are unequal if both have values, and none equal."""

    comparison: Comparison
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Exists:
    source: Expression


@dataclass(frozen=True, slots=True)
class During:
    """Whether the qualifiers of the statement that is looked at place it in some part of this time."""

    time: Literal | Period


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition


@dataclass(frozen=True, slots=True)
class And:
    conditions: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    conditions: tuple[Condition, ...]


Expression = (
    This
    | GroupKey
    | Things
    | Literal
    | Period
    | Instances
    | Owners
    | Follow
    | Where
    | Combine
    | Top
    | Aggregate
    | Arithmetic
    | DatePart
    | Text
    | Select
)
Condition = Compare | Exists | During | Not | And | Or
Query = Expression | Condition
"""A condition is answered with yes or no."""

_Tree = TypeVar("_Tree", bound=Query | Order)
_NODE = re.compile("Expression|Condition|Order|Period")
_BRANCHES = {
    kind: [name for name, hint in kind.__annotations__.items() if _NODE.search(hint)]
    for kind in (*get_args(Query), Order)
}
_BY_SOURCE = frozenset({Follow, Where, Top, Aggregate, DatePart, Text, Exists})
_BY_CHILDREN = frozenset({Combine, Arithmetic, Compare, Not, And, Or})


def children(tree: Query | Order) -> list[Query | Order]:
    found: list[Query | Order] = []
    for name in _BRANCHES[type(tree)]:
        if type(field := getattr(tree, name)) is tuple:
            found += field
        elif field is not None:
            found.append(field)
    return found


def descendants(tree: Query | Order) -> Iterator[Query | Order]:
    yield tree
    for child in children(tree):
        yield from descendants(child)


def rebuilt(tree: _Tree, change: Callable[[Any], Any]) -> _Tree:
    """A new node, with `change` applied to its children."""
    fields, branches = [], _BRANCHES[type(tree)]
    for name in tree.__match_args__:
        if (field := getattr(tree, name)) is not None and name in branches:
            field = tuple(map(change, field)) if type(field) is tuple else change(field)
        fields.append(field)
    return cast("Callable[..., _Tree]", type(tree))(*fields)


def is_correlated(tree: Query) -> bool:
    """Whether it depends on the item that is looked at."""
    node: Any = tree
    while type(node) in _BY_SOURCE:
        node = node.source
    if type(node) in _BY_CHILDREN:
        return any(map(is_correlated, cast("list[Query]", children(node))))
    return type(node) in (This, GroupKey, During)


def all_of(*conditions: Condition | None) -> Condition:
    parts = [part for each in conditions if each for part in conjuncts(each)]
    return parts[0] if len(parts) == 1 else And(tuple(parts))


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.conditions if isinstance(condition, And) else (condition,)


def where(source: Expression, condition: Condition) -> Where:
    """Conditions on one source go into one node, so that the planner can weigh them together."""
    if isinstance(source, Where):
        return Where(source.source, all_of(source.condition, condition))
    return Where(source, condition)
