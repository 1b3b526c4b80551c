"""Measures whose units differ by row and do not convert. Only those in one unit may meet."""

from dataclasses import replace

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.query.joins import Ints, Mask
from kbqa.query.measures import ANY_UNIT, Measures, Symbols
from kbqa.query.tree import Operator
from kbqa.query.typed import in_base_unit
from kbqa.values import ValueType
from kbqa.values.units import CURRENCIES, UNITS, conversion, read_by_sign

SEVERAL = "several"
"""The unit of a value that stands for equal numbers in different units."""


def applied(values: Measures, units: Symbols) -> tuple[Measures, Mask | None]:
    """In the units that their rows state. If those are converted to one, also which values changed."""
    if values.type is not ValueType.NUMBER or not len(values):
        return values, None
    first = str(units[0])
    if values.unit and not (values.unit in ("USD", "JPY") and first in CURRENCIES):  # a sign says less
        return values, None
    if (units == SEVERAL).any():
        raise _differing(*np.unique(units[units != SEVERAL])[:2].tolist())
    if (units == first).all():
        is_overruled = values.unit and values.unit != read_by_sign(first)
        return replace(values, unit=first) if first in UNITS and not is_overruled else values, None
    names, places = np.unique(units, return_inverse=True) if _may_convert(units) else (units[:0], None)
    if places is not None and all(conversion(first, each) for each in names.tolist()):
        return in_base_unit(values, names.tolist(), places)
    return simplified(replace(values, unit="", row_units=units)), None


def simplified(values: Measures) -> Measures:
    """With a plain `unit`, where they have one. A currency is often left out of some rows."""
    assert values.row_units is not None
    units = values.row_units[values.row_units != ANY_UNIT]
    named = units[units != ""]
    unit = str(named[0]) if len(named) else ""
    if (named != unit).any() or (0 < len(named) < len(units) and unit not in CURRENCIES):
        return values
    return replace(values, unit=unit, row_units=None)


def of_owners(values: Measures, owners: Ints, count: int) -> Symbols | None:
    """The one unit of each owner's values. It declines where an owner has several."""
    if (units := values.row_units) is None:
        return None
    is_stated, own = units != ANY_UNIT, np.full(count, ANY_UNIT, units.dtype)
    own[owners[is_stated]] = units[is_stated]
    _check_equal(own[owners], units)
    return own


def common(left: Measures, right: Measures) -> Symbols | None:
    """The one unit of each pair."""
    if left.row_units is None and right.row_units is None:
        return None
    one, other = _of_rows(left), _of_rows(right)
    _check_equal(one, other)
    return np.where(one == ANY_UNIT, other, one)


def check_shared(left: Measures, right: Measures) -> None:
    """For comparing each of one side with all of the other. A bare number is in each row's own unit."""
    if right.row_units is not None or (
        left.row_units is not None and (right.unit or right.power is not None)
    ):
        units = np.concatenate([_of_rows(left), _of_rows(right)])
        units = units[units != ANY_UNIT]
        _check_equal(units, np.roll(units, 1))


def concatenated(left: Measures, right: Measures) -> Symbols | None:
    if left.row_units is None and right.row_units is None:
        return None
    return np.concatenate([_of_rows(left), _of_rows(right)])


def of_results(operator: Operator, left: Measures, right: Measures) -> Symbols | None:
    """Those of arithmetic, row by row."""
    if left.row_units is None and right.row_units is None:
        return None
    if operator in (Operator.PLUS, Operator.MINUS, Operator.PERCENTAGE):
        units = common(left, right)
        return None if operator is Operator.PERCENTAGE else units
    one, other = (np.where(each == "%", ANY_UNIT, each) for each in (_of_rows(left), _of_rows(right)))
    if operator is Operator.TIMES:
        joined = np.where(one == other, one, np.char.add(np.char.add(one, "·"), other))
        joined = np.where(one == ANY_UNIT, other, joined)
    else:
        joined = np.where(one == other, ANY_UNIT, np.char.add(np.char.add(one, "/"), other))
    return np.where(other == ANY_UNIT, one, joined)


def _of_rows(values: Measures) -> Symbols:
    return np.full(len(values), values.unit or ANY_UNIT) if values.row_units is None else values.row_units


def _may_convert(units: Symbols) -> bool:
    """By the first two, which spares the sorting of a column of currencies."""
    return bool(conversion(str(units[0]), str(units[(units != units[0]).argmax()])))


def _check_equal(one: Symbols, other: Symbols) -> None:
    if (differs := (one != other) & (one != ANY_UNIT) & (other != ANY_UNIT)).any():
        raise _differing(str(one[differs.argmax()]), str(other[differs.argmax()]))


def _differing(*units: str) -> Unanswerable:
    names = f" ({' and '.join(sorted(unit or 'none' for unit in units))})" if len(units) > 1 else ""
    return Unanswerable(
        f"The rows are in different units{names}, so they cannot be compared or added. Ask about the rows "
        "in one of them, or for a figure for each."
    )
