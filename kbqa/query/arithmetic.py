"""Exact sums, means and the like of each owner's measures, and arithmetic row by row."""

from dataclasses import replace

import numpy as np

from kbqa.errors import Unanswerable
from kbqa.query import row_units
from kbqa.query.calendar import day_numbers
from kbqa.query.deadline import check, in_batches
from kbqa.query.joins import ALL, Ints, Rows, group, order_of, rows_where, sizes_of
from kbqa.query.measures import Measures, as_operands, comparable, product, quotient, unclear_times, widened
from kbqa.query.tree import Function, Operator
from kbqa.values import ValueType
from kbqa.values.units import CURRENCIES, UNCLEAR_TIME, UNITS, conversion


def summarise(function: Function, values: Measures, owners: Ints, count: int) -> tuple[Ints, Measures]:
    """The owners that have values, and the sum, mean or median for each."""
    values, sizes = values.as_amounts(), sizes_of(owners, count)
    filled, units = sizes.nonzero()[0], row_units.of_owners(values, owners, count)
    values = values if units is None else replace(values, row_units=units[filled])
    if function is Function.MEDIAN:
        return filled, _medians(values, owners, sizes[filled])
    integers = widened(values.integers, len(owners))
    sums = np.zeros(count, integers.dtype)
    check()
    if count == 1:
        sums[0] = integers.sum()
    else:
        np.add.at(sums, owners, integers)
    totals = replace(values, integers=sums[filled])
    if function is Function.SUM:
        return filled, totals
    return filled, quotient(totals, Measures(sizes[filled]))


def least_of_each(integers: Ints, owners: Ints, count: int) -> Ints:
    """Where an owner has none, the result means nothing."""
    if count == 1 or not len(integers):
        return np.full(count, integers.min() if len(integers) else 0, integers.dtype)
    least = np.full(count, integers.max(), integers.dtype)
    np.minimum.at(least, owners, integers)
    return least


def calculate(operator: Operator, left: Measures, right: Measures) -> tuple[Rows, Measures]:
    """The rows that have a result, since none is divided by zero, and those results."""
    if operator is Operator.MINUS and left.type is right.type is ValueType.DATE:
        return ALL, Measures(day_numbers(left) - day_numbers(right), unit="day")
    left, right = as_operands(left, right)
    if UNCLEAR_TIME in (left.unit, right.unit) and not _keeps_notation(left, operator, right):
        raise unclear_times()
    if is_worked_in_full(operator, left, right):
        left, right = left.in_full(), right.in_full()
    rows: Rows = ALL
    if operator is Operator.TIMES:
        results = _product(left, right)
    elif operator in (Operator.PLUS, Operator.MINUS):
        results = _sum(left, operator, right)
    else:
        rows = rows_where(right.integers != 0)
        results = _ratio(left[rows], operator, right[rows])
    is_mixed = results.is_mixed or (results.unit not in ("", "%") and (left.is_mixed or right.is_mixed))
    if (units := row_units.of_results(operator, left, right)) is not None:
        results = replace(results, unit="", row_units=units[rows])
    return rows, replace(results, is_mixed=is_mixed, is_cut=results.is_cut or left.is_cut or right.is_cut)


def is_comparing(operator: Operator, left: Measures, right: Measures) -> bool:
    """Whether the operands are first brought to one unit and scale."""
    if operator is Operator.PERCENTAGE and (left.power or right.power):
        return True
    is_sum = operator in (Operator.PLUS, Operator.MINUS)
    return is_sum or (operator is not Operator.TIMES and _are_alike(left, right))


def is_worked_in_full(operator: Operator, left: Measures, right: Measures) -> bool:
    """A multiple or a part of millions is in millions. Dollars for each thousand people are not."""
    if is_comparing(operator, left, right) or not (left.power or right.power):
        return False
    other = left if operator is Operator.TIMES and right.power else right
    return bool(other.power) or other.unit not in ("", "%")


def _keeps_notation(left: Measures, operator: Operator, right: Measures) -> bool:
    """Whether the result is the same for times in minutes as for times in hours."""
    if left.unit == right.unit:
        return operator is not Operator.TIMES
    return not right.unit and operator is Operator.RATIO


def _sum(left: Measures, operator: Operator, right: Measures) -> Measures:
    one, other = comparable(left, right)
    add = np.add if operator is Operator.PLUS else np.subtract
    integers = in_batches(add, widened(one.integers, 2), widened(other.integers, 2))
    is_converted = bool(left.unit and right.unit) and (left.unit, left.power) != (right.unit, right.power)
    return Measures(integers, one.scale, unit=one.unit or other.unit, is_mixed=is_converted, power=one.power)


def _ratio(left: Measures, operator: Operator, right: Measures) -> Measures:
    """Kilometres by hours are km/h. A price for each square metre is asked about as a price."""
    unit = "" if right.unit else left.unit
    power = left.power
    if is_comparing(operator, left, right):
        (left, right), power = comparable(left, right), 0
    elif left.unit and right.unit:
        unit = left.unit if left.unit in CURRENCIES else f"{left.unit}/{right.unit}"
    if operator is Operator.PERCENTAGE:
        left, unit = replace(left, integers=product(left.integers, 100)), "%"
    return replace(quotient(left, right), unit=unit, is_mixed=False, power=power, row_units=None)


def _are_alike(left: Measures, right: Measures) -> bool:
    """Whether a ratio of these units has none. That of two currencies would mean nothing."""
    one, other = left.unit, right.unit
    return bool(one and other) and ({one, other} <= CURRENCIES or conversion(one, other) is not None)


def _product(left: Measures, right: Measures) -> Measures:
    """A share of an amount is in the amount's unit."""
    if left.unit != right.unit and _are_alike(left, right):
        raise Unanswerable(f"Values in {left.unit} cannot be multiplied by values in {right.unit}.")
    units = [unit for unit in (left.unit, right.unit) if unit]
    scale = left.scale + right.scale + 2 * units.count("%")
    units = [unit for unit in units if unit != "%"]
    unit = units[0] if len(units) == 1 else ""
    if len(units) == 2 and left.unit == right.unit and f"{left.unit}²" in UNITS:
        unit = f"{left.unit}²"
    return Measures(
        product(left.integers, right.integers), scale, unit=unit, power=left.power or right.power or 0
    )


def _medians(values: Measures, owners: Ints, sizes: Ints) -> Measures:
    """The mean of each owner's two middle values, which may be the same one."""
    firsts = sizes.cumsum() - sizes
    middles = firsts + (sizes - 1) // 2, firsts + sizes // 2
    samples, ranks = group(values.integers)
    order = order_of(owners * len(samples) + ranks)
    lower, upper = (widened(values.integers[order[places]], 10) for places in middles)
    return replace(values, integers=(lower + upper) * 5, scale=values.scale + 1)
