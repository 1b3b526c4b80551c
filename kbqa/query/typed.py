"""Brings values to one type, unit and scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbqa.query.deadline import check, in_batches
from kbqa.query.joins import ALL, Ints, Mask, Rows
from kbqa.query.measures import Measures, are_years, base_unit, different_units, integers_of, product, scaled
from kbqa.store.arrays import Records
from kbqa.values import Precision, Value, ValueType
from kbqa.values.numbers import EXACT
from kbqa.values.units import CURRENCIES, UNITS, conversion

_FIELDS = ("mantissa", "exponent", "type", "precision", "unit", "is_plain")
_TEXT, _NUMBER, _DATE, _TIME, _MISSING = (
    ValueType[name].value for name in ("TEXT", "NUMBER", "DATE", "TIME", "MISSING")
)
"""NumPy is several times as slow with the members of an enum."""


class Measured(NamedTuple):
    rows: Rows
    """Those that have a value."""
    measures: Measures
    is_plain: Mask | None
    """Whether SPARQL can read each from its spelling. None where it can read all."""

    def take(self, rows: Rows) -> "Measured":
        """Where all have a value."""
        return Measured(ALL, self.measures[rows], None if self.is_plain is None else self.is_plain[rows])


class OddValue(Exception):
    """Holds the place of a value that is not of the others' type."""


class Typed(NamedTuple):
    """The fields of some values, a column each. A unit is a place in a list of units, which only grows."""

    mantissas: Ints
    exponents: Ints
    types: Ints
    precisions: Ints
    units: Ints
    is_plain: Mask

    @classmethod
    def of_records(cls, records: Records) -> "Typed":
        return cls(*[records[name].copy() for name in _FIELDS])

    @classmethod
    def of_values(cls, values: Sequence[Value], units: list[str]) -> "Typed":
        magnitudes = [scaled(value.magnitude) for value in values]
        units += {value.unit for value in values}.difference(units)
        return cls(
            integers_of([integer for integer, _ in magnitudes]),
            np.array([-scale for _, scale in magnitudes], np.intp),
            np.array([value.type for value in values], np.uint8),
            np.array([value.precision for value in values], np.uint8),
            np.array([units.index(value.unit) for value in values], np.intp),
            np.array([value.is_plain for value in values], bool),
        )

    @classmethod
    def concatenated(cls, parts: Sequence["Typed"]) -> "Typed":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Rows) -> "Typed":
        return self if rows is ALL else Typed(*[column[rows] for column in self])

    def patched(self, rows: Ints, patch: "Typed") -> "Typed":
        columns = [
            column.astype(np.result_type(column, own)) for column, own in zip(self, patch, strict=True)
        ]
        for column, own in zip(columns, patch, strict=True):
            column[rows] = own
        return Typed(*columns)

    @property
    def is_uniform(self) -> bool:
        """Then any part of them reads the same by itself."""
        return not (distinct(self.units)[1:] or distinct(self.types)[1:] or self.types[0] == _MISSING)


def as_measures(typed: Typed, units: list[str], meant: Mapping[str, str]) -> Measured:
    """`meant` has the units that a header puts in the place of others: of none, and of the USD of a $."""
    types = distinct(typed.types)
    if _TEXT in types:
        raise OddValue(int((typed.types == _TEXT).argmax()))
    rows: Rows = ALL
    if _MISSING in types:
        types.remove(_MISSING)
        rows = (typed.types != _MISSING).nonzero()[0]
    type = ValueType(types[0] if types else _NUMBER)
    if types[1:]:
        typed, type = _of_one_type(typed, types, units)
    typed = typed.take(rows)
    measures, is_plain = _at_one_scale(typed, type), typed.is_plain
    if type is ValueType.NUMBER:
        measures, is_plain = _in_one_unit(measures, typed, [meant.get(unit, unit) for unit in units])
    return Measured(rows, measures, None if np.count_nonzero(is_plain) == len(is_plain) else is_plain)


def distinct(codes: Ints) -> list[int]:
    if len(codes) <= 64:
        return sorted(set(codes.tolist()))
    check()
    return [int(codes[0])] if (codes == codes[0]).all() else np.bincount(codes).nonzero()[0].tolist()


def _of_one_type(typed: Typed, types: list[int], units: list[str]) -> tuple[Typed, ValueType]:
    """Numbers among dates are years, and times among durations are durations."""
    is_number = typed.types == _NUMBER
    if _DATE in types:
        is_year = is_number & (typed.exponents == 0) & (typed.units == 0) & are_years(typed.mantissas, 0)
        fits, type = is_year | (typed.types == _DATE), ValueType.DATE
        mantissas = product(typed.mantissas, np.where(is_year, Precision.YEAR.span, 1))
        typed = typed._replace(
            mantissas=mantissas, precisions=np.where(is_year, Precision.YEAR, typed.precisions)
        )
    else:
        units += {"s"}.difference(units)
        is_time = typed.types == _TIME
        fits, type = is_number | is_time, ValueType.NUMBER
        typed = typed._replace(units=np.where(is_time, units.index("s"), typed.units))
    if (is_odd := (typed.types != _MISSING) & ~fits).any():
        raise OddValue(int(is_odd.argmax()))
    return typed, type


def _at_one_scale(typed: Typed, type: ValueType) -> Measures:
    integers, scale = typed.mantissas, -int(typed.exponents.min(initial=0))
    if scale:
        shifts = typed.exponents.astype(np.intp) + scale
        powers = integers_of([10**shift for shift in range(int(shifts.max()) + 1)])
        # Each is checked by itself: the longest mantissas are those that need no shift.
        fits = powers.dtype != object and (abs(integers) < (2**62 // powers).take(shifts)).all()
        kind = integers.dtype if fits else np.dtype(object)
        integers = in_batches(
            lambda some, own: some.astype(kind, copy=False) * powers.take(own), integers, shifts
        )
    return Measures(integers, scale, type, precisions=typed.precisions if type is ValueType.DATE else None)


def _in_one_unit(measures: Measures, typed: Typed, symbols: list[str]) -> tuple[Measures, Mask]:
    codes = distinct(typed.units)
    units = [symbols[code] for code in codes]
    named = sorted(set(filter(None, units)))
    # A sign is often left out of some cells of a column. A bare 5 among metres could be anything.
    if len(set(units)) <= 1 or (len(named) == 1 and named[0] in (*CURRENCIES, "%")):
        unit = named[0] if named else symbols[0]
        return replace(measures, unit=unit) if unit else measures, typed.is_plain
    mixed, is_converted = in_base_unit(measures, units, np.searchsorted(codes, typed.units))
    return mixed, typed.is_plain & ~is_converted


def in_base_unit(measures: Measures, units: list[str], places: Ints) -> tuple[Measures, Mask]:
    """Each is in the unit at its place. Also gives which were not in the base unit."""
    if any(conversion(units[0], each) is None for each in units):
        raise different_units(*set(units))
    factors = [scaled(EXACT.divide(*UNITS[each].factor.as_integer_ratio())) for each in units]
    scale = max(own for _, own in factors)
    multipliers = integers_of([integer * 10 ** (scale - own) for integer, own in factors])
    integers = product(measures.integers, multipliers[places])
    is_base = np.array([UNITS[each].factor == 1 for each in units])
    unit, scale = base_unit(units[0]), measures.scale + scale
    return replace(measures, integers=integers, scale=scale, unit=unit, is_mixed=True), ~is_base[places]
