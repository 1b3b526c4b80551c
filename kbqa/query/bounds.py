"""Fits a given amount to the values that it is compared with, or declines where it could mean two things."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from kbqa.errors import Unanswerable
from kbqa.query import tree
from kbqa.query.measures import Measures
from kbqa.values.headers import SCALE_NAMES, power_of_label, unit_within
from kbqa.values.numbers import EXACT
from kbqa.values.units import UNITS, conversion, unit_of_label

_NEAR, _FAR = 1.5, 10
"""How many times too large or too small for the values an amount may be."""
_SELDOM_UNSTATED = ("nmi", "yd", "cl", "stone", "fortnight", "decade", "century", "pence")
"""A column in one of these says so."""


class Spread(NamedTuple):
    """The least and the greatest size of some values, other than zero."""

    least: float
    most: float

    @classmethod
    def of(cls, *columns: Measures) -> "Spread | None":
        sizes = [
            float(EXACT.scaleb(int(size), -each.scale))
            for each in columns
            if len(own := abs(each.integers[each.integers != 0]))
            for size in (own.min(), own.max())
        ]
        return cls(min(sizes), max(sizes)) if sizes else None

    def misfit(self, size: float) -> float:
        """How many times too large or too small it is. 1 where it lies among the values."""
        return max(self.least / size, size / self.most, 1) if size and self.most else inf


def column_of(value: tree.Expression) -> int | None:
    """The relation whose unit the value is in."""
    match value:
        case tree.Follow(_, (*_, last)) if last.forward:
            return last.relation
        case tree.Aggregate(function, source, own) if function is not tree.Function.COUNT:
            return column_of(own or source)
        case tree.Where(source) | tree.Arithmetic(tree.Operator.PLUS | tree.Operator.MINUS, source):
            return column_of(source)
    return None


def means_millions(values: Measures, bound: Measures, label: str, sample: Callable[[], Measures]) -> bool:
    """Of a bound such as "2m". Beside a duration it may be minutes or months, so it is left as it is."""
    if unit := values.unit or unit_within(label):
        return not any(conversion(unit, each) for each in ("m", "min", "month"))
    if values.power or not power_of_label(f"{label} (m)"):  # as under "Height"
        return False
    if not unit_of_label(f"{label} (m)"):  # as under "Revenue"
        return True
    size, spread = _size(bound), Spread.of(values, sample())
    return spread is not None and spread.misfit(size * 10**6) <= max(spread.misfit(size), _FAR)


def check_unit(values: Measures, bound: Measures, label: str, sample: Callable[[], Measures]) -> None:
    """For values that state no unit, and so would take the bound's. `sample` gives more of their column."""
    size = _size(bound) / 10 ** (values.power or 0)
    if not size or (spread := Spread.of(values)) is None or _fits(size, bound.unit, spread):
        return
    if (spread := Spread.of(values, sample())) and not _fits(size, bound.unit, spread):
        raise Unanswerable(
            f'"{label}" states no unit, and its values do not look like {bound.unit}. Ask with a bare '
            f'number, or put the unit in the header: "{label} (unit)".'
        )


def check_scale(values: Measures, bound: Measures, sample: Callable[[], Measures]) -> None:
    """An amount with a unit is in full. But under "Cost ($k)", $600 may well stand for a cell's 600."""
    size = _size(bound) * float(conversion(bound.unit, values.unit) or 1)
    spread, full = Spread.of(values, sample()), 10 ** (values.power or 0)
    if spread and spread.misfit(size) < min(spread.misfit(size / full), _FAR):
        scale, number = SCALE_NAMES[values.power or 0], _text(bound)
        raise Unanswerable(
            f'The values are in {scale}s, so {number} {bound.unit} is unclear. Write "{number} {scale} '
            f'{bound.unit}", or a bare number as the cells have it.'
        )


def check_fraction(values: Measures, bound: Measures, sample: Callable[[], Measures]) -> None:
    """Beside percentages, a bare 0.1 may be 10%."""
    if not 0 < (size := _size(bound)) < 1:
        return
    spread = Spread.of(values, sample())
    if spread and spread.misfit(size) > max(spread.misfit(100 * size), _NEAR):
        number, percent = _text(bound), f"{bound.value(0).magnitude.scaleb(2).normalize(EXACT):f}"
        raise Unanswerable(
            f"The values are percentages, so {number} is unclear. Write {percent}% or {number}%."
        )


def check_formula_scale(values: Measures, bound: Measures) -> None:
    """A bare number is on the values' scale. No header tells the parser that of a defined word."""
    size, spread, full = _size(bound), Spread.of(values), 10 ** (values.power or 0)
    if spread and size >= 1000 and spread.misfit(size) > max(spread.misfit(size / full), _FAR):
        scale = SCALE_NAMES[values.power or 0]
        raise Unanswerable(
            f"The values are in {scale}s, so {_text(bound)} is unclear. Write it in {scale}s, or with a unit."
        )


def _fits(size: float, unit: str, spread: Spread) -> bool:
    """Unless it lies far outside the values, or would come much nearer to them in another unit."""
    misfit = spread.misfit(size)
    if unit == "%":  # a share may be stored as 0.25
        return spread.most > 1 or size <= 1
    factors = [conversion(unit, each) for each in UNITS if each != unit and each not in _SELDOM_UNSTATED]
    sizes = [size * float(factor) for factor in factors if factor]
    sizes += {"cent": [size / 100], "°C": [size * 1.8 + 32], "°F": [abs(size - 32) / 1.8]}.get(unit, [])
    others = list(map(spread.misfit, sizes))
    return not others or misfit <= _NEAR or (misfit < _FAR and misfit <= min(others) ** 2)


def _size(bound: Measures) -> float:
    return abs(float(bound.value(0).magnitude))


def _text(bound: Measures) -> str:
    return f"{bound.value(0).magnitude.normalize(EXACT):f}"
