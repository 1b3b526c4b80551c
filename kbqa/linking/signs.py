"""Gives the networks the words for a sign of comparison, since their training questions hardly have any."""

import re

from kbqa.embedding.tokeniser import Pieces, Tokeniser

_WORDS = {
    **dict.fromkeys((">=", "=>", "≥"), "at least"),
    **dict.fromkeys(("<=", "=<", "≤"), "at most"),
    **dict.fromkeys(("!=", "<>", "≠"), "not equal to"),
    ">": "more than",
    "<": "less than",
}
_ANY = "|".join(_WORDS)
_WORDS |= {"+": "or more", "pre-": "before", "post-": "after"}
_SIGN = re.compile(
    rf"(?<![-<>=])(?:{_ANY})(?=\s*[-+.$€£¥]*\d)|(?<= )(?:{_ANY})(?= )|!=|≠"
    r"|(?:(?<=\d)|(?<=\d[kKmM%])|(?<=\dbn))\+(?= ?[^\W\d]|\W*$)"
    r"|\b(?i:pre|post)-(?=\d{4}\b)"
)
"""Not an arrow, nor the brackets around an IRI, nor a sum."""


def with_signs_spelled(pieces: Pieces, text: str, tokeniser: Tokeniser) -> Pieces:
    """The words take the sign's place in the text."""
    for sign in reversed([*_SIGN.finditer(text)]):
        ids, offsets = pieces
        places = [at for at, (start, end) in enumerate(offsets) if sign.start() <= start < end <= sign.end()]
        if places:
            words, first, stop = tokeniser.ids(_WORDS[sign[0].lower()]), places[0], places[-1] + 1
            pieces = Pieces(
                [*ids[:first], *words, *ids[stop:]],
                [*offsets[:first], *[sign.span()] * len(words), *offsets[stop:]],
            )
    return pieces
