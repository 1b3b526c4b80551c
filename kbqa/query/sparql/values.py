"""Numbers and dates in SPARQL. A date is the number that `kbqa.values` gives it, so that any two compare."""

import re
from decimal import Decimal
from fractions import Fraction

from kbqa.ntriples import XSD_STRING, term_text
from kbqa.query.measures import Measures, of_one_type, unit_factors
from kbqa.query.tree import Comparison, Part
from kbqa.store.protocol import Term
from kbqa.values import Precision, ValueType
from kbqa.values.numbers import EXACT
from kbqa.values.units import UNCLEAR_TIME

_DECIMAL, _INTEGER = "xsd:decimal", "xsd:integer"
_TEXT_FUNCTIONS = {
    Comparison.CONTAINS: "CONTAINS",
    Comparison.STARTS_WITH: "STRSTARTS",
    Comparison.ENDS_WITH: "STRENDS",
}


def number(value: Decimal | Fraction) -> str:
    exact = value if isinstance(value, Decimal) else EXACT.divide(value.numerator, value.denominator)
    text = f"{exact.normalize(EXACT):f}"
    return text if "." in text or abs(exact) < 2**63 else text + ".0"  # engines' integers have 64 bits


def string(text: str) -> str:
    return term_text(Term(text, XSD_STRING))


def reading(term: str, type: ValueType, has_gaps: bool) -> str:
    """Of a plainly spelled value. It fails, and so leaves its variable unbound, for a placeholder."""
    text = f"STR({term})"
    if type is not ValueType.DATE:
        plain = f'{_DECIMAL}(REPLACE({text}, "[^-0-9.]", ""))'
        return f"IF(isLiteral({term}), {plain}, ?nothing)" if has_gaps else plain
    year = f'{_DECIMAL}(REPLACE({text}, "^(-?[0-9]+).*", "$1"))'
    digits = f'CONCAT(REPLACE({text}, "^-?[0-9]+|[^0-9.]", ""), "0000000000")'
    rest = f'{_DECIMAL}(REPLACE({digits}, "^([0-9]{{10}})([.][0-9]+)?.*", "$1$2"))'
    date = f"{year} * {Precision.YEAR.span} + {rest}"
    return f'IF(!isLiteral({term}) || STRSTARTS({text}, "0000-00"), ?nothing, {date})' if has_gaps else date


def as_date(term: str, shape: Measures) -> str:
    return term if shape.type is ValueType.DATE else f"({term} * {Precision.YEAR.span})"


def comparable(left: str, right: str, one: Measures, other: Measures) -> tuple[str, str]:
    """The twin of `measures.comparable`."""
    if ValueType.DATE in (one.type, other.type):
        return as_date(left, one), as_date(right, other)
    one, other = of_one_type(one, other)
    if (one.unit, one.power) == (other.unit, other.power):
        return left, right
    to_left, to_right, _ = unit_factors(one, other)
    return _times(left, to_left), _times(right, to_right)


def in_full(term: str, shape: Measures) -> str:
    return _times(term, Fraction(10 ** (shape.power or 0)))


def within(term: str, comparison: Comparison, bounds: tuple[Fraction, Fraction]) -> str:
    start, end = bounds
    if start == end:
        is_decimal = 10**40 % start.denominator == 0  # metres in feet are not
        sides = (term, number(start)) if is_decimal else (f"{term} * {start.denominator}", start.numerator)
        return f"{sides[0]} {comparison} {sides[1]}"
    if comparison is Comparison.EQUAL:
        return f"{term} >= {number(start)} && {term} < {number(end)}"
    bound = start if comparison in (Comparison.LESS, Comparison.AT_LEAST) else end
    return f"{term} {'<' if comparison in (Comparison.LESS, Comparison.AT_MOST) else '>='} {number(bound)}"


def sort_as_texts(dates: Measures, bounds: tuple[Fraction, Fraction]) -> bool:
    """Whether these plainly spelled dates, and bounds of whole days, all have years of four digits."""
    if dates.type is not ValueType.DATE or bounds[0] == bounds[1] or not len(dates):
        return False
    extremes = (int(each) // 10**dates.scale for each in (dates.integers.min(), dates.integers.max()))
    return all(1000 <= each // Precision.YEAR.span <= 9999 for each in (*bounds, *extremes))


def within_as_text(
    term: str, comparison: Comparison, bounds: tuple[Fraction, Fraction], is_period: bool
) -> str:
    """A literal is a whole year, month or day, and so the start of the dates in it."""
    first, after = (re.sub(r"(....)(..)(..).*", r"\1-\2-\3", str(each)).replace("-00", "") for each in bounds)
    if comparison in (Comparison.LESS, Comparison.AT_LEAST):
        return f'STR({term}) {comparison} "{first}"'
    if is_period:
        tests = {Comparison.EQUAL: f'>= "{first}" && STR({term}) <', Comparison.AT_MOST: "<"}
        return f'STR({term}) {tests.get(comparison, ">=")} "{after}"'
    return f'SUBSTR(STR({term}), 1, {len(first)}) {comparison} "{first}"'


def text_test(left: str, comparison: Comparison, right: str) -> str:
    if function := _TEXT_FUNCTIONS.get(comparison):
        return f"{function}(LCASE({left}), LCASE({right}))"
    return f"LCASE({left}) {comparison} LCASE({right})"


def part_of(date: str, part: Part) -> str:
    year, months = _whole(date, Precision.YEAR), _whole(date, Precision.MONTH)
    month = f"({months} - {year} * 100)"
    return {
        Part.DAY: f"{_whole(date, Precision.DAY)} * {Precision.DAY.span}",
        Part.MONTH: f"{months} * {Precision.MONTH.span}",
        Part.MONTH_OF_YEAR: month,
        Part.QUARTER_OF_YEAR: f"FLOOR(({month} + 2) / 3)",
        Part.YEAR: year,
        Part.DECADE: f"FLOOR({year} / 10) * 10",
    }[part]


def day_number(date: str) -> str:
    """The twin of `calendar.day_numbers`."""
    month = part_of(date, Part.MONTH_OF_YEAR)
    year = f"({_whole(date, Precision.YEAR)} - IF({month} <= 2, 1, 0))"
    days = f"({_whole(date, Precision.DAY)} - {_whole(date, Precision.MONTH)} * 100)"
    leaps = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
    return f"({year} * 365 + ({leaps}) + FLOOR((({month} + IF({month} <= 2, 9, -3)) * 153 + 2) / 5) + {days})"


def shown(term: str, shape: Measures | None) -> str:
    """A computed value, as its cell spells it."""
    if shape is not None and shape.unit == UNCLEAR_TIME:
        return _in_two_parts(term)
    if shape is None or shape.type is ValueType.NUMBER:
        return term
    if shape.type is ValueType.BOOLEAN:
        return f"({term} = 1)"
    if shape.type is ValueType.TIME:
        hours, minutes = f"FLOOR({term} / 3600)", f"FLOOR({term} / 60)"
        digits = f"1000000 + {hours} * 10000 + ({minutes} - {hours} * 60) * 100 + ({term} - {minutes} * 60)"
        return f'REPLACE(STR({digits}), "^1(..)(..)(.*)", "$1:$2:$3")'
    year = _whole(term, Precision.YEAR)
    padded = f'REPLACE(CONCAT("000", STR({_INTEGER}(ABS({year})))), "^0*([0-9]{{4,}})$", "$1")'
    digits = f"STR({term} - ({year} - 1) * {Precision.YEAR.span})"
    rest = f'REPLACE({digits}, "^1(..)(..)(..)(..)(.*)", "-$1-$2 $3:$4:$5")'
    known = f'REPLACE(REPLACE({rest}, "(-00)* 00:00:00([.]0)?$", ""), " ", "T")'
    return f'CONCAT(IF({year} < 0, "-", ""), {padded}, {known})'


def _in_two_parts(term: str) -> str:
    """The twin of `two_part_times.text_of`."""
    count = f"ROUND(ABS({term}) / 60)"
    digits = f"STR({_INTEGER}({count} + 40 * FLOOR({count} / 60)))"
    return f'CONCAT(IF({term} < 0, "-", ""), REPLACE(CONCAT("00", {digits}), "^0*(.+)(..)$", "$1:$2"))'


def _whole(date: str, precision: Precision) -> str:
    return f"FLOOR({date} / {precision.span})"


def _times(term: str, factor: Fraction) -> str:
    return term if factor == 1 else f"({term} * {number(factor)})"
