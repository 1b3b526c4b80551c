"""Numbers that are written in words."""

import re

from kbqa.values.numbers import SCALES

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_NTHS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_CARDINALS = {word: at for at, word in enumerate(_ONES)} | {word: 10 * at for at, word in enumerate(_TENS, 2)}
_OTHERS = {"once": 1, "single": 1, "twice": 2, "dozen": 12}
ORDINALS = {word: at for at, word in enumerate(_NTHS.split(), 1)}
_VALUES = _CARDINALS | _OTHERS | ORDINALS

_CARDINAL = rf"(?>(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_ONES[1:10])})\b|(?:{'|'.join(_CARDINALS)})\b)"
SMALL_NUMBER = rf"(?:{_CARDINAL}|(?:{'|'.join(_OTHERS)})\b)"
_LARGE = r"(?:thousand|million|billion|trillion)\b"
_LAST = rf"{_CARDINAL}(?!-[a-z]| hundred)"
"""Not the "two" of "a hundred two-room flats"."""
_HUNDREDS = rf"(?:(?:{_CARDINAL}|a) hundred\b(?: (?:and )?{_LAST})?|{_CARDINAL})"
NUMBER_IN_WORDS = (
    rf"(?:{_CARDINAL} dozen\b|(?:{_HUNDREDS}|a(?= {_LARGE}))"
    rf"(?: {_LARGE}(?: {_HUNDREDS}(?!-[a-z])| and {_LAST}(?! {_LARGE}))?){{0,4}}|{SMALL_NUMBER})"
)


def word_pattern(text: str) -> re.Pattern[str]:
    """It does not start inside a word, a number or a code, but it may in "pre-1950"."""
    return re.compile(
        rf"(?<![\w.,/:])(?:(?<![a-z]-)|(?<=\bpre-)|(?<=\bpost-))(?:{text})", re.ASCII | re.IGNORECASE
    )


def whole_number(text: str) -> int:
    """In digits or in words, as a count or as a place."""
    if digits := re.match(r"\d+", text):
        return int(digits[0])
    total = group = 0
    for word in re.split("[- ]", text.lower()):
        if word in ("hundred", "dozen"):
            group = max(group, 1) * (100 if word == "hundred" else 12)
        elif word in SCALES:
            total, group = total + max(group, 1) * 10 ** SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
