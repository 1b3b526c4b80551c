"""Lists short queries around a question's names: a beam over sets of things, and their endings."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import combinations
from time import monotonic
from typing import Any, NamedTuple

from numpy.typing import NDArray

from kbqa.errors import Unanswerable
from kbqa.glossary.words import applied
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Step
from kbqa.teaching.accounting import Account, Part, Tally
from kbqa.teaching.expected import LOOKED_UP, SPARE_ANSWERS, Expected, plainly
from kbqa.teaching.extensions import THIS, Extensions
from kbqa.values import ValueKind
from kbqa.values.numbers import read_number

_WIDTHS = (40, 80, 80, 60, 40)
"""How many sets are kept at each depth."""
_TRIED = 3
"""For each that is kept, since many are empty or repeat another."""
_SAMPLED = 16
_ALTERNATIVES = 30
_TELLING = (t.Things, t.Literal, t.Period, t.Top)

_Way = tuple[Any, Sequence[Part]]


class Reached(NamedTuple):
    tree: t.Expression
    tally: Tally
    shape: Shape
    size: int


class Enumeration:
    def __init__(
        self,
        account: Account,
        extensions: Extensions,
        schema: SchemaGraph,
        executor: Executor,
        expected: Expected,
    ) -> None:
        self._account, self._extensions, self._schema = account, extensions, schema
        self._executor, self._expected = executor, expected
        self.sets: list[Reached] = []
        """Those that were kept."""
        self._seen: set[object] = set()
        self._types: set[int] = set()
        self._onward: dict[Shape, list[_Way]] = {}
        self._endings: dict[Shape, list[_Way]] = {}
        self._arriving = self._steps_to_answers()
        self._number = read_number(expected.answers[0]) if len(expected.answers) == 1 else None

    def queries(self, stop: float) -> Iterator[tuple[Tally, Any, t.Expression]]:
        """Each as an ending and the set that it applies to, which is quicker than putting them together."""
        proposed = [(self._account.of(each), THIS, each) for each in self._extensions.starts()]
        for width in _WIDTHS:
            sets, tried = list[Reached](), nlargest(_TRIED * width, proposed, key=lambda each: each[0].score)
            for tally, way, source in tried:
                if len(sets) == width or monotonic() > stop:
                    break
                if found := self._read(extended(way, source), tally):
                    sets += [found] * bool(found.size)
                    yield from self._ended(found) if self._expected.width == 1 else ()
            self.sets += sets
            proposed = [each for found in sets for each in self._widened(found)]
            proposed += self._alternatives() if self._extensions.has_alternatives else ()

    def _read(self, tree: t.Expression, tally: Tally) -> Reached | None:
        """None if the same words have led to the same set before, or mere joins lead to all of a type."""
        try:
            keys = self._executor.keys(tree)
        except Unanswerable:
            return None
        digest, is_joined = (
            hash(keys.tobytes()),
            not any(isinstance(each, _TELLING) for each in t.descendants(tree)),
        )
        if (digest, tally.left) in self._seen or (is_joined and digest in self._types):
            return None
        self._seen.add((digest, tally.left))
        self._types |= {digest} if isinstance(tree, t.Instances) else set()
        return Reached(tree, tally, sampled_shape(keys, self._schema, self._executor), len(keys))

    def _widened(self, found: Reached) -> Iterator[tuple[Tally, Any, t.Expression]]:
        account, shape = self._account, found.shape
        if shape not in self._onward:
            ways = self._extensions.onward(shape, account.may_deny)
            self._onward[shape] = [(way, account.parts(way)) for way in ways]
        may_narrow = found.size > 1 or self._expected.is_guessable or shape.are_mediators
        may_narrow |= account.passes_over_a_number(found.tally)
        for way, parts in self._onward[shape]:
            if (may_narrow or isinstance(way, t.Follow)) and not self._extensions.is_detour(way, found.tree):
                yield account.added(found.tally, parts), way, found.tree

    def _alternatives(self) -> Iterator[tuple[Tally, Any, t.Expression]]:
        """The unions of two sets of one type."""
        best = nlargest(_ALTERNATIVES, self.sets, key=lambda each: each.tally.score)
        for one, other in combinations(best, 2):
            if one.shape.type == other.shape.type and one.tally.left != other.tally.left:
                either = t.Combine(t.SetOperator.UNION, one.tree, other.tree)
                yield self._account.of(either), THIS, either

    def _ended(self, found: Reached) -> Iterator[tuple[Tally, Any, t.Expression]]:
        account, count, shape = self._account, len(self._expected.answers), found.shape
        if count <= found.size <= count + SPARE_ANSWERS and not shape.are_mediators and self._may_hold(shape):
            yield found.tally, THIS, found.tree
        if self._number and self._number.magnitude == found.size:
            way = t.Aggregate(t.Function.COUNT, THIS)
            yield account.added(found.tally, account.parts(way)), way, found.tree
        if shape not in self._endings:
            self._endings[shape] = [(way, account.parts(way)) for way in self._last_ways(shape)]
        for way, parts in self._endings[shape]:
            if found.size > 1 or isinstance(way, t.Follow | t.Condition):
                yield account.added(found.tally, parts), way, found.tree

    def _may_hold(self, shape: Shape) -> bool:
        return any(step.reversed() in shape.steps for step in self._arriving) or not self._arriving

    def _last_ways(self, shape: Shape) -> Iterator[t.Query]:
        extensions, expected = self._extensions, self._expected
        for step in extensions.steps(shape):
            if step in self._arriving or step.relation not in self._executor.index.relations:
                yield extensions.walk(THIS, step)
            if step in self._arriving and self._schema.ends[step].kind is not ValueKind.THING:
                yield from extensions.frequent(step)
                yield from extensions.commonest(shape, step) if len(expected.answers) <= LOOKED_UP else ()
        if expected.is_yes_or_no:
            yield from extensions.claims(shape)
        elif len(expected.answers) == 1 and plainly(expected.answers[0]).lstrip("-")[:1].isdigit():
            yield from extensions.summaries(shape)

    def _steps_to_answers(self) -> set[Step]:
        """Only these can be a query's last."""
        nodes = set[int]().union(*self._expected.first_nodes(self._executor.graph))
        steps = [self._schema.shape_of(self._executor, [node]).steps for node in sorted(nodes)[:_SAMPLED]]
        return {
            each
            for own in steps
            for step in own
            for each in (step.reversed(), step)[: 1 + self._schema.is_mutual(step)]
        }


def sampled_shape(keys: NDArray[Any], schema: SchemaGraph, executor: Executor) -> Shape:
    return schema.shape_of(executor, keys[:: len(keys) // _SAMPLED + 1].tolist())


def extended(way: Any, source: t.Expression) -> Any:
    """Conditions on one source go into one node."""
    return t.where(source, way.condition) if isinstance(way, t.Where) else applied(way, source)
