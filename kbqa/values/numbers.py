"""Numbers, amounts with a unit, and durations."""

import re
from decimal import Context, Decimal, localcontext
from math import isfinite

from kbqa.values.units import CURRENCIES, conversion, read_unit
from kbqa.values.value import Value, ValueType

MAX_DIGITS = 400
"""A longer number is text. Every double fits."""
EXACT = Context(prec=4 * MAX_DIGITS)

SCALES = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
"""The power of ten that a word after a number stands for."""
MONEY_SCALES = {"m": 6, "mn": 6, "b": 9}
"""Only after a currency, since 5m is otherwise a length."""
GROUP_MARKS = "'’ \u00a0\u202f\u2009"
"""They part thousands whichever the decimal mark is."""


def digits_pattern(decimal_mark: str) -> str:
    """An unsigned number, perhaps grouped in threes or as in India. It also suits Arrow's regex engine."""
    other = "," if decimal_mark == "." else "."
    grouped = "|".join(rf"[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+" for marks in (other, GROUP_MARKS))
    if other == ",":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return rf"(?:(?:{grouped}|0|[1-9][0-9]*)(?:[{decimal_mark}][0-9]+)?|[{decimal_mark}][0-9]+)"


_PLAIN = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?")
_AMOUNT = re.compile(
    rf"""(?P<sign>[-+−])? (?:(?P<before>[^\s\d.,+−-]{{1,3}})(?P<gap>\s)?(?P<inner_sign>[-−])?)?
    (?P<digits>{digits_pattern(".")}|[0-9]+(?:\.[0-9]*)?)
    (?P<exponent>[eE][-+]?[0-9]{{1,3}})?
    (?:\s?(?P<scale>(?ai:{"|".join(SCALES)}))\b)? (?:\s?(?P<after>[^\s\d.,].{{0,24}}))?""",
    re.VERBOSE,
)
_DECADE = re.compile(r"(?:[0-9]{2})?[0-9]0s")
_UNGROUPED = str.maketrans("", "", GROUP_MARKS + ",")
_PART = r"(?:([0-9]{{1,18}}(?:\.[0-9]{{1,18}})?){})?".format
_ISO_DURATION = re.compile(rf"(-)?P{''.join(map(_PART, 'YMWD'))}(?:T{''.join(map(_PART, 'HMS'))})?")
STOPWATCH = r"([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9]))?(\.[0-9]{1,9})?"
_STOPWATCH = re.compile(STOPWATCH)
_SECONDS = (604_800, 86_400, 3600, 60, 1)
_SPELLED_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([a-z]{1,7})(?:,? |$|(?=[0-9]))")
_SHORT_TIME_UNITS = {"d": "day", "m": "min"}


def read_number(text: str) -> Value | None:
    """With a decimal point. A table's loader respells the columns that have decimal commas."""
    if _PLAIN.fullmatch(text):
        return Value(ValueType.NUMBER, Decimal(text), is_plain=True)
    found = _AMOUNT.fullmatch(text) if len(text) <= MAX_DIGITS else None
    if not found or _DECADE.fullmatch(text) or not (unit_and_power := _unit_and_power(found)):
        return None
    unit, power = unit_and_power
    sign = found["sign"] or found["inner_sign"] or "+"
    digits = ("" if sign == "+" else "-") + found["digits"].translate(_UNGROUPED) + (found["exponent"] or "")
    magnitude = Decimal(digits).scaleb(power, EXACT)
    if not isfinite(magnitude):  # stores keep a double beside it
        return None
    is_plain = _PLAIN.fullmatch(bare := re.sub(r"[^-0-9.]", "", text)) and Decimal(bare) == magnitude
    return Value(ValueType.NUMBER, magnitude, unit, is_plain=bool(is_plain))


def _unit_and_power(found: re.Match[str]) -> tuple[str, int] | None:
    before, after, power = found["before"], found["after"], SCALES.get((found["scale"] or "").lower(), 0)
    if not before:
        unit = read_unit(after) if after else ""
        return None if unit is None else (unit, power)
    # Only a currency comes first, or the codes "m12" and "CAD-4" would be amounts.
    unit, is_code = read_unit(before), before.isalpha() and not found["gap"]
    if unit is None or unit not in CURRENCIES or is_code or (found["sign"] and found["inner_sign"]):
        return None
    if not after:
        return unit, power
    return (unit, MONEY_SCALES[after.lower()]) if after.lower() in MONEY_SCALES and not power else None


def read_duration(text: str) -> Value | None:
    """As ISO 8601 writes it, as people do (1h 30min), or as a stopwatch does: 1:23.45 and 26:03:10."""
    if lap := _STOPWATCH.fullmatch(text):
        return read_stopwatch(text) if lap[3] or lap[4] else None  # 45:10 may be in hours or in minutes
    with localcontext(EXACT):
        found = _ISO_DURATION.fullmatch(text)
        return _iso_duration(found) if found and text[-1] not in "PT" else _spelled_duration(text)


def read_stopwatch(text: str) -> Value | None:
    """Two parts are minutes and seconds."""
    if not (found := _STOPWATCH.fullmatch(text)):
        return None
    first, second, third, fraction = found.groups()
    whole = (int(first) * 60 + int(second)) * (60 if third else 1) + int(third or 0)
    return Value(ValueType.NUMBER, whole + Decimal(fraction or 0), "s")


def _iso_duration(found: re.Match[str]) -> Value | None:
    years, months, *others = (Decimal(part or 0) for part in found.groups()[1:])
    months, seconds = 12 * years + months, sum(map(Decimal.__mul__, others, _SECONDS), Decimal())
    if months and seconds:  # a month has no fixed length
        return None
    return Value(ValueType.NUMBER, (months or seconds) * (-1 if found[1] else 1), "month" if months else "s")


def _spelled_duration(text: str) -> Value | None:
    """Two or more parts, in falling units."""
    parts = _SPELLED_PART.findall(text) if text[:1].isdigit() else []
    if len(parts) < 2 or _SPELLED_PART.sub("", text):
        return None
    factors = [
        conversion(_SHORT_TIME_UNITS.get(word) or read_unit(word) or "", "s") or 0 for _, word in parts
    ]
    if min(factors) < 1 or factors != sorted(set(factors), reverse=True):
        return None
    seconds = sum(
        (Decimal(count) * int(factor) for (count, _), factor in zip(parts, factors, strict=True)), Decimal()
    )
    return Value(ValueType.NUMBER, seconds, "s")
