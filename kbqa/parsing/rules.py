"""What the grammar's rules pass to each other, and which keyword stands for which part of a tree."""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from kbqa.models.parser_inputs import Keyword as K
from kbqa.models.parser_inputs import Status
from kbqa.parsing.options import Statuses
from kbqa.parsing.schema import Shape
from kbqa.query import tree as t

COMPARISONS = dict(enumerate(t.Comparison, K.COMPARISON))
FUNCTIONS = dict(enumerate(t.Function, K.FUNCTION))
OPERATORS = dict(enumerate(t.Operator, K.OPERATOR))
SET_OPERATORS = dict(enumerate(t.SetOperator, K.SET_OPERATOR))
PARTS = dict(enumerate(t.Part, K.PART))
KEYS = (K.KEY, K.SECOND_KEY)
NUMBERS = {K.ZERO: t.Literal("0"), K.ONE: t.Literal("1")}
COMPUTED = Shape()
_ONCE_USED: dict[int, Status] = {
    Status.FORBIDDEN: Status.FORBIDDEN,
    Status.FITS: Status.USED_AND_FITS,
    Status.USED_AND_FITS: Status.USED_AND_FITS,
}


class Prompt(NamedTuple):
    slot: int
    keywords: list[int]
    pointers: tuple[Statuses, ...]
    used: tuple[int, ...]

    @property
    def statuses(self) -> Statuses:
        """Worked out on demand: most prompts belong to replays, or to hypotheses that miss the beam."""
        statuses = self.pointers[0].copy()
        for each in self.pointers[1:]:
            np.maximum(statuses, each, out=statuses)
        cells = statuses.data  # far quicker than an array, one cell at a time
        for keyword in self.keywords:
            cells[keyword] = Status.ALLOWED
        for action in self.used:
            cells[action] = _ONCE_USED.get(cells[action], Status.USED)
        return statuses


class Malformed(Exception):
    """The actions so far lead to no tree."""


class Typed(NamedTuple):
    tree: t.Expression
    shape: Shape = COMPUTED


class Scope(NamedTuple):
    this: Shape | None = None
    keys: tuple[Shape, ...] = ()
    depth: int = 0

    def over(self, shape: Shape) -> "Scope":
        return Scope(shape, (), self.depth + 1)

    def deeper(self) -> "Scope":
        return self._replace(depth=self.depth + 1)


_Result = TypeVar("_Result")
Rule = Generator[Prompt, int, _Result]
