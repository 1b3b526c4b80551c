"""Finds the numbers in a question, each with its sign, its scale and its unit."""

import re
from collections.abc import Iterator, Set
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from kbqa.linking.number_words import NUMBER_IN_WORDS, whole_number, word_pattern
from kbqa.values.numbers import MONEY_SCALES, SCALES, read_number
from kbqa.values.units import CURRENCIES, M_OR_MILLION, POUNDS, conversion, read_unit


class Amount(NamedTuple):
    start: int
    end: int
    """Places among the characters."""
    magnitude: Decimal
    unit: str = ""

    @property
    def text(self) -> str:
        """Only "2m" has no space, which leaves it open."""
        unit = "m" if self.unit == M_OR_MILLION else f" {self.unit}"
        return f"{self.magnitude:f}{unit}".rstrip()


_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,24})(?:\.\d{1,18})?(?:e[-+]?\d\d?\b)?|\.\d{1,18}"
_CURRENCY = rf"(?-i:[A-Z]{{0,2}}[$€£¥₹₩₽]|(?:{'|'.join(sorted(CURRENCIES))}) )"
_FRACTIONS = {"half": Decimal("0.5"), "quarter": Decimal("0.25"), "quarters": Decimal("0.75")}
_AND_A_HALF = re.compile(" and a half\\b", re.IGNORECASE)
_AMOUNT = word_pattern(
    rf"(?P<sign>(?<!\w)[-−]|minus |negative )?(?P<currency>{_CURRENCY})?"
    rf"(?:(?P<fraction>half|(?:a )?quarter(?= of)|three[- ]quarters)(?: of)? an?\b(?P<dozen> dozen\b)?"
    rf"|(?P<digits>{_DIGITS})|(?P<words>{NUMBER_IN_WORDS})|(?P<article>an?\b))"
    rf"(?P<half>{_AND_A_HALF.pattern})?(?P<scales>(?: ?{_SCALE}){{0,3}})(?![.,/:]?\d)"
    rf"(?(currency)(?P<short>(?:{'|'.join(MONEY_SCALES)})\b)?)"
)
_WORDS_AFTER = re.compile(r"[ -]?((?:%|°?[^\W\d][\w/²³]*|[$€£])(?: [^\W\d]+){0,2})")
_BEFORE_BOUND = re.compile(
    r"(?:^|\b(?:than|over|under|above|below|at least|at most|within|exactly|between|up to|exceed\w*) )$", re.I
)
"""Elsewhere an article is no number: "a year" may be any year, and "$9 an hour" is a rate."""
_ENDS_OF_RANGE = re.compile(r"(\bbetween (?:(?! and ).){1,60}) and (?!a half|.{0,60} and )", re.I)
_RANGE = " &&& "
"""Stands for the "and" of a range, which joins no words into one number."""
_TO = re.compile(rf"{_RANGE}| to | or | ?[-–] ?", re.I)
_SHORT_SCALE = re.compile(r"(?:M|B|(?i: ?(?:mn|mil)))\b")
"""Only in a bound, since 3M and 2B are also names."""
_ENDS_IN_SCALE = re.compile(rf"(?<![a-z])(?:{_SCALE}|(?:{'|'.join(MONEY_SCALES)}|mil)$)")
_POWERS = SCALES | MONEY_SCALES | {"mil": 6}
_IN_RANGE = re.compile(rf"\d\w{{0,2}}(?:{_RANGE}| to | ?[-–] ?)$")


def amounts_in(text: str, taken: Set[int]) -> list[Amount]:
    """Outside the characters that are `taken`."""
    text = _ENDS_OF_RANGE.sub(rf"\1{_RANGE}", text)
    found = [each for each in _single(text) if taken.isdisjoint(range(each.start, each.end))]
    found = _with_parts_added(found, text)
    for at in range(1, len(found)):
        found[at] = _in_currency(found[at - 1], found[at], text)
    return [*(_in_range(one, other, text) for one, other in pairwise(found)), *found[-1:]]


def _single(text: str) -> Iterator[Amount]:
    end = 0
    for match in _AMOUNT.finditer(text):
        if match.start() < end or (magnitude := _magnitude(match)) is None:
            continue
        sign = match["currency"]
        unit, end = (read_unit(sign.strip()) or "", match.end()) if sign else _unit_at(text, match.end())
        if match["digits"] and not (unit or match["scales"]) and (short := _short_scale(match)):
            magnitude, end = magnitude.scaleb(_POWERS[short[0].strip().lower()]), short.end()
        if match["digits"] and not match["scales"] and text[match.end() : end] == "m":
            unit = M_OR_MILLION
        if unit and (half := _AND_A_HALF.match(text, end)):
            magnitude, end = magnitude + _FRACTIONS["half"], half.end()
        if _is_number(match, unit, text[match.end() : end]) and (unit or not text[end : end + 1].isalpha()):
            yield Amount(match.start(), end, -magnitude if match["sign"] else magnitude, unit)


def _short_scale(match: re.Match[str]) -> re.Match[str] | None:
    found, before = _SHORT_SCALE.match(match.string, match.end()), match.string[: match.start()][-20:]
    is_bound = (before and _BEFORE_BOUND.search(before)) or _IN_RANGE.search(before)
    return found if found and (is_bound or match.string.startswith(("+", "–"), found.end())) else None


def _is_number(match: re.Match[str], unit: str, spelled: str) -> bool:
    """An article or a fraction needs a unit in full: "half a mile" is one, and "over a t-shirt" none."""
    if not (match["article"] or match["fraction"]) or match["scales"] or match["dozen"]:
        return True
    is_bound = match["fraction"] or _BEFORE_BOUND.search(match.string[: match.start()][-20:])
    return bool(unit and is_bound and len(spelled.strip()) > 2)


def _magnitude(match: re.Match[str]) -> Decimal | None:
    if match["fraction"]:
        number = _FRACTIONS[re.split("[- ]", match["fraction"].lower())[-1]] * (12 if match["dozen"] else 1)
    elif not match["digits"]:
        number = Decimal(whole_number(match["words"] or "one"))
    elif value := read_number(match["digits"]):
        number = value.magnitude
    else:
        return None
    power = sum(map(SCALES.__getitem__, match["scales"].lower().split()))
    power += MONEY_SCALES.get((match["short"] or "").lower(), 0)
    return (number + _FRACTIONS["half"] if match["half"] else number).scaleb(power)


def _unit_at(text: str, start: int) -> tuple[str, int]:
    """The unit of the most words that follows, and where it ends."""
    after = _WORDS_AFTER.match(text, start)
    words = after[1].split() if after else []
    for size in range(len(words), 0, -1):
        spelled = " ".join(words[:size])
        unit = read_unit(spelled) or (len(spelled) > 1 and read_unit(spelled.lower()))
        if after and unit and spelled.lower() not in ("in", "us"):
            is_open = unit == "lb" and spelled.lower() in POUNDS
            return POUNDS if is_open else unit, after.start(1) + len(spelled)
    return "", start


def _with_parts_added(amounts: list[Amount], text: str) -> list[Amount]:
    """As in "1 hour and 30 minutes" and "5 ft 10 inches"."""
    found: list[Amount] = []
    for each in amounts:
        if found and each.unit and text[found[-1].end : each.start] in (" ", " and "):
            larger, unit = found[-1], read_unit(each.unit) or ""
            factor = conversion(read_unit(larger.unit) or "", unit) or 0
            if factor > each.magnitude >= 1 and factor.denominator == 1:
                magnitude = found.pop().magnitude * int(factor) + each.magnitude
                each = Amount(larger.start, each.end, magnitude, unit)
        found.append(each)
    return found


def _in_currency(lower: Amount, upper: Amount, text: str) -> Amount:
    """In "$300-600k" and "$1-2m", both are dollars. In "$5 or 10 reviews" they are not."""
    joint = _TO.fullmatch(text, lower.end, upper.start)
    if not joint or joint[0].lower() == " or " or lower.unit not in CURRENCIES:
        return upper
    if upper.unit == M_OR_MILLION:
        return upper._replace(magnitude=upper.magnitude.scaleb(6), unit=lower.unit)
    return upper._replace(unit=upper.unit or lower.unit) if upper.magnitude > lower.magnitude else upper


def _in_range(lower: Amount, upper: Amount, text: str) -> Amount:
    """In "between 2 and 3 million euros", the 2 is in millions of euros too."""
    if not _TO.fullmatch(text, lower.end, upper.start) or not 0 <= lower.magnitude < upper.magnitude:
        return lower
    scale = _ENDS_IN_SCALE.search(text[upper.start : upper.end].lower())
    is_metres = scale and scale[0] == "m" and upper.unit in ("m", M_OR_MILLION)
    scaled = lower.magnitude.scaleb(_POWERS[scale[0]] if scale and not is_metres else 0)
    magnitude = scaled if scaled < upper.magnitude else lower.magnitude
    return lower._replace(magnitude=magnitude, unit=lower.unit or upper.unit)
