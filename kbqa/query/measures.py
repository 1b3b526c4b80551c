"""Columns of numbers, dates and times, held exactly as whole multiples of a power of ten."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kbqa.errors import Unanswerable
from kbqa.query.deadline import check, in_batches
from kbqa.query.joins import ALL, NO_ROWS, Ints, Mask, Rows
from kbqa.values import Precision, Value, ValueType
from kbqa.values.headers import SCALE_NAMES
from kbqa.values.numbers import EXACT
from kbqa.values.units import UNCLEAR_TIME, UNITS, Unit, conversion

SHOWN_DIGITS = 12
"""Of a quotient that does not come out even."""
ANY_UNIT = "*"
"""Among `row_units`, that of a bare number from the query."""
_QUOTIENT_DIGITS = 18
"""After the point, as in xsd:decimal."""
_LARGEST = 2**62
_LAST_YEAR = 9999

Symbols = NDArray[np.str_]


@dataclass(frozen=True, slots=True)
class Measures:
    """Each magnitude is its integer divided by 10 ** scale. Integers past 64 bits are Python's own."""

    integers: Ints
    scale: int = 0
    type: ValueType = ValueType.NUMBER
    unit: str = ""
    precisions: Ints | None = None
    """Of dates."""
    is_mixed: bool = False
    """Whether the values came in several units, so that a bare number could mean any of them."""
    is_cut: bool = False
    """Whether they come from a division, so that their last digits are not exact."""
    power: int | None = 0
    """The scale that their header names: 6 for millions. None for a bare number, which fits any scale."""
    row_units: Symbols | None = None
    """In the place of `unit`, where each has its own and they do not convert."""

    @classmethod
    def of(cls, value: Value) -> Measures:
        integer, scale = scaled(value.magnitude)
        precisions = np.array([value.precision], np.uint8) if value.type is ValueType.DATE else None
        power = 0 if value.unit else None
        return cls(integers_of([integer]), scale, value.type, value.unit, precisions, power=power)

    def __len__(self) -> int:
        return len(self.integers)

    def __getitem__(self, rows: Rows) -> Measures:
        if rows is ALL:
            return self
        precisions = None if self.precisions is None else self.precisions[rows]
        units = None if self.row_units is None else self.row_units[rows]
        shared = (self.scale, self.type, self.unit, precisions, self.is_mixed, self.is_cut, self.power)
        return Measures(self.integers[rows], *shared, units)

    def value(self, row: int) -> Value:
        magnitude = Decimal(int(self.integers[row])).scaleb(-self.scale, EXACT)
        precision = Precision.MOMENT if self.precisions is None else Precision(self.precisions[row])
        unit = self.unit if self.row_units is None else str(self.row_units[row]).strip(ANY_UNIT)
        return Value(self.type, magnitude, unit, precision)

    def in_full(self) -> Measures:
        return replace(self.times(Fraction(10**self.power)), power=0) if self.power else self

    def at_scale(self, scale: int) -> Measures:
        if scale == self.scale:
            return self
        return replace(self, integers=product(self.integers, 10 ** (scale - self.scale)), scale=scale)

    def times(self, factor: Fraction) -> Measures:
        """The factor has a finite decimal spelling, as those of all units have."""
        integer, scale = scaled(EXACT.divide(factor.numerator, factor.denominator))
        return replace(self, integers=product(self.integers, integer), scale=self.scale + scale)

    def spans(self) -> Ints:
        """For dates: how far above each integer its year, month or day ends."""
        assert self.precisions is not None
        is_moment = self.precisions == Precision.MOMENT
        return np.where(is_moment, 1, product(10 ** self.precisions.astype(np.int64), 10**self.scale))

    def as_dates(self) -> Measures:
        """Most graphs keep a year as a plain number."""
        if self.type is ValueType.DATE:
            return self
        if self.type is not ValueType.NUMBER or self.unit or not are_years(self.integers, self.scale).all():
            raise Unanswerable("These values are no dates, so they cannot be compared with one.")
        years = product(self.integers // 10**self.scale, Precision.YEAR.span)
        return Measures(years, 0, ValueType.DATE, precisions=np.full(len(self), Precision.YEAR, np.uint8))

    def as_amounts(self) -> Measures:
        """In a sum, 1:30:00 is a duration and a yes is 1."""
        if self.type is ValueType.DATE:
            raise Unanswerable("The values are dates, which cannot be added up or multiplied.")
        unit = self.unit or ("s" if self.type is ValueType.TIME else "")
        return self if self.type is ValueType.NUMBER else replace(self, type=ValueType.NUMBER, unit=unit)


def scaled(magnitude: Decimal) -> tuple[int, int]:
    """An integer and a scale."""
    scale = max(0, -int(magnitude.normalize(EXACT).as_tuple().exponent))
    return int(magnitude.scaleb(scale, EXACT)), scale


def integers_of(numbers: list[int]) -> Ints:
    return np.array(numbers, np.int64 if max(map(abs, numbers), default=0) < _LARGEST else object)


def largest(integers: Ints | int) -> int:
    if isinstance(integers, int):
        return abs(integers)
    check()
    return max(int(integers.max()), -int(integers.min())) if len(integers) else 0


def widened(integers: Ints, factor: int) -> Ints:
    """In a type that holds them times this factor."""
    fits = integers.dtype == object or max(largest(integers), 1) * factor < _LARGEST
    return integers if fits else in_batches(lambda some: some.astype(object), integers)


def product(integers: Ints, factors: Ints | int) -> Ints:
    if isinstance(factors, int):
        return (
            integers
            if factors == 1
            else in_batches(lambda some: some * factors, widened(integers, abs(factors)))
        )
    return in_batches(np.multiply, widened(integers, largest(factors)), factors)


def quotient(dividends: Measures, divisors: Measures) -> Measures:
    """Cut off towards zero, with more digits where it may be tiny. No divisor is zero."""
    zeros = len(str(largest(divisors.integers))) - divisors.scale + dividends.scale
    scale = max(_QUOTIENT_DIGITS + max(dividends.scale - divisors.scale, 0), zeros + SHOWN_DIGITS + 2)
    shift = 10 ** (scale + divisors.scale - dividends.scale)

    def divide(above: Ints, below: Ints) -> Ints:
        sizes: Ints = abs(above).astype(object) * shift // abs(below).astype(object)
        return np.negative(sizes, out=sizes, where=(above < 0) != (below < 0))

    return replace(
        dividends,
        integers=in_batches(divide, dividends.integers, divisors.integers),
        scale=scale,
        is_cut=True,
    )


def are_years(integers: Ints, scale: int) -> Mask:
    whole = widened(integers, 10**scale)
    return np.asarray((abs(whole) <= _LAST_YEAR * 10**scale) & (whole % 10**scale == 0))


def base_unit(unit: str) -> str:
    return next(symbol for symbol, each in UNITS.items() if each == Unit(UNITS[unit].dimension, Fraction(1)))


def of_one_type(left: Measures, right: Measures) -> tuple[Measures, Measures]:
    if left.type is right.type:
        return left, right
    if not (len(left) and len(right)):
        return (left, left[NO_ROWS]) if len(left) else (right[NO_ROWS], right)
    if ValueType.DATE in (left.type, right.type):
        return left.as_dates(), right.as_dates()
    if ValueType.TIME in (left.type, right.type) and not (left.unit or right.unit):
        raise Unanswerable("A bare number is unclear beside a time. Write it as 9:00, or give its unit.")
    return left.as_amounts(), right.as_amounts()


def as_operands(left: Measures, right: Measures) -> tuple[Measures, Measures]:
    """As amounts. Beside a time of day, 5:22 is in hours."""
    if left.type is right.type is ValueType.TIME and left.unit != right.unit:
        left, right = replace(left, unit=""), replace(right, unit="")
    return left.as_amounts(), right.as_amounts()


def unit_factors(left: Measures, right: Measures) -> tuple[Fraction, Fraction, str]:
    """What brings each side to one unit and one scale, and that unit."""
    to_left, to_right, unit = _to_one_unit(left, right)
    if left.power is None or right.power is None or left.power == right.power:
        return to_left, to_right, unit
    named, other = (left, right) if left.power else (right, left)
    # Without a unit, "Cost" may share the scale of "Revenue ($m)". "Viewers (m)" may be in millions.
    if not other.power and (not other.unit or (other.unit == "m" and not named.unit)):
        raise Unanswerable(
            f"One side is in {SCALE_NAMES[named.power or 0]}s, and the other states no scale. Put its scale "
            'or its unit in its header, as in "Cost ($k)" or "Cost ($)".'
        )
    return to_left * 10**left.power, to_right * 10**right.power, unit


def _to_one_unit(left: Measures, right: Measures) -> tuple[Fraction, Fraction, str]:
    """A bare number is taken to be in the other's."""
    if left.type is ValueType.NUMBER and (left.unit == UNCLEAR_TIME) != (right.unit == UNCLEAR_TIME):
        raise unclear_times()
    if (left.is_mixed and _lacks_unit(right)) or (right.is_mixed and _lacks_unit(left)):
        raise Unanswerable("The values are in several units, so a bare number is unclear. Give its unit.")
    if left.unit == right.unit or not (left.unit and right.unit):
        return Fraction(1), Fraction(1), left.unit or right.unit
    if conversion(left.unit, right.unit) is None:
        raise different_units(left.unit, right.unit)
    return UNITS[left.unit].factor, UNITS[right.unit].factor, base_unit(left.unit)


def _lacks_unit(values: Measures) -> bool:
    """Zero is the same in any."""
    return not values.unit and bool(values.integers.any())


def comparable(left: Measures, right: Measures) -> tuple[Measures, Measures]:
    """With one type, unit and scale, so that their integers can be compared."""
    left, right = of_one_type(left, right)
    if (left.unit, left.power) != (right.unit, right.power):
        to_left, to_right, unit = unit_factors(left, right)
        powers = {left.power, right.power} - {None}
        power = powers.pop() if len(powers) == 1 else 0
        left = replace(left.times(to_left), unit=unit, power=power)
        right = replace(right.times(to_right), unit=unit, power=power)
    scale = max(left.scale, right.scale)
    return left.at_scale(scale), right.at_scale(scale)


def unclear_times() -> Unanswerable:
    return Unanswerable(
        "Times such as 5:22 may be in minutes or in hours. Write the bound as they are written, or add "
        "(m:ss) or (h:mm) to the column's header."
    )


def different_units(*units: str) -> Unanswerable:
    names = " and ".join(
        sorted(unit.rpartition("/")[2] if "://" in unit else unit or "none" for unit in units)
    )
    return Unanswerable(f"The values are in different units ({names}), so they cannot be compared or added.")
