"""The usual abbreviations of a name's words: "Sr. Engineer" for "senior engineers"."""

import re
from functools import cache
from itertools import islice, product

from kbqa import names
from kbqa.linking.word_lists import as_listed, entries

_MAX_SPELLINGS = 24
_MAX_DIGITS = 4
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NUMBERED = re.compile(r"(\D+)(\d{1,4})")


def contractions(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The other ways to spell these words, one by one."""
    if len(words) == 1:  # alone, "St" may be a saint or a street, and "W" anything
        return [(short,) for each in as_listed(words) for short in _short().get(each, ()) if len(short) > 1]
    forms = [[word, *_short().get(word, ()), *_within_names().get(word, ())] for word in words[:-1]]
    lasts = as_listed(words[-1:])
    others = [form for each in lasts for form in (*_short().get(each, ()), *_within_names().get(each, ()))]
    spellings = islice(product(*forms, [*lasts, *others]), _MAX_SPELLINGS)
    return [each for each in spellings if each[:-1] != words[:-1] or each[-1] in others]


def paddings(words: tuple[str, ...]) -> list[str]:
    """The keys of "rtr-01" and "rtr-001", for "rtr-1"."""
    if not (found := _NUMBERED.fullmatch(key := names.key_of(words))):
        return []
    keys = {f"{found[1]}{int(found[2]):0{width}}" for width in range(1, _MAX_DIGITS + 1)}
    return sorted(keys - {key})


def known_initials(words: tuple[str, ...]) -> list[str]:
    """Their keys, for a phrase such as "human resources"."""
    return [key for each in as_listed(words) for key in _initials().get(each, ())]


def are_known_initials(key: str) -> bool:
    return any(key in keys for keys in _initials().values())


@cache
def _short() -> dict[str, list[str]]:
    return {word: forms for _, word, forms in entries("contractions.txt") if " " not in word}


@cache
def _initials() -> dict[str, list[str]]:
    return {
        phrase: [names.key_of(names.words(each)) for each in forms]
        for _, phrase, forms in entries("contractions.txt")
        if " " in phrase
    }


@cache
def _within_names() -> dict[str, list[str]]:
    """Beside another word, an abbreviation may be spelled out, and a number be a Roman numeral."""
    table: dict[str, list[str]] = {}
    for number, numeral in enumerate(_NUMERALS, 1):
        table |= {str(number): [numeral], numeral: [str(number)]}
    for word, forms in _short().items():
        for form in forms:
            table.setdefault(form, []).append(word)
    return table
