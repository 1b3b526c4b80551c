"""The numbers and dates in a question, spelled as graphs store them, for comparing with."""

import re
from decimal import Decimal

from kbqa.linking import english
from kbqa.linking.question import Question, Span

_FACTORS = {"hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DAY = r"(?:\d\d?(?:st|nd|rd|th)? (?:of )?[a-z]{3,9},? |[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? )\d{4}"
_AMOUNT = r"-?(?:\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.\d{1,18})?"
_DATE = re.compile(rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|{_DAY})\b", re.ASCII | re.IGNORECASE)
_NUMBER = re.compile(
    rf"(?<![\w.,/:-])(?P<amount>{_AMOUNT}|(?:{'|'.join(_SMALL)}|a(?= (?:hundred|thousand|[mb]illion)))\b)"
    rf"(?: ?(?P<factor>{'|'.join(_FACTORS)})\b)?(?![.,/:-]?\d|'?s\b|st\b|nd\b|rd\b|th\b|m\b|b\b)",
    re.ASCII | re.IGNORECASE,
)
_MONTH = re.compile(english.MONTH)


def bounds_in(question: Question) -> dict[Span, str]:
    """What could be read in two ways, such as 3/4/2020, 1,5 or 5m, is left out, and so is never guessed."""
    bounds = {}
    for date in _DATE.finditer(question.text):
        span = question.span_at(*date.span())
        parts = [date["iso"]] if date["iso"] else english.stored_spelling(question.words_of(span))
        if span.length and parts:
            bounds[span] = "-".join(parts)
    for number in _NUMBER.finditer(question.text):
        span = question.span_at(*number.span())
        follows_month = span.start and _MONTH.fullmatch(question.words[span.start - 1])
        if span.length and not follows_month and not any(map(span.overlaps, bounds)):
            factor = _FACTORS.get((number["factor"] or "").lower(), 1)
            bounds[span] = f"{_amount(number['amount'].lower()) * factor:f}"
    return bounds


def _amount(text: str) -> Decimal:
    return Decimal(1 if text == "a" else _SMALL.index(text) if text in _SMALL else text.replace(",", ""))
