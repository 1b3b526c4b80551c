"""Standard codes, such as DE for Germany, and which standard a relation's values follow."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache, lru_cache

from kbqa import english, names
from kbqa.linking.word_lists import as_listed, entries
from kbqa.query.languages import language_names
from kbqa.query.schema import Profile, label_stems

_TELLING_CODES = 3
"""Fewer may follow a standard by chance: S and M are also single and married."""


class Standard(StrEnum):
    COUNTRY = "country"
    STATE = "state"
    LANGUAGE = "language"
    CURRENCY = "currency"
    SEX = "sex"
    SIZE = "size"
    LEVEL = "level"


_LABELS = {
    Standard.COUNTRY: "country ctry cntry nation nationality citizenship",
    Standard.STATE: "state province prov",
    Standard.LANGUAGE: "language lang locale",
    Standard.CURRENCY: "currency ccy curr",
    Standard.SEX: "sex gender",
    Standard.SIZE: "size",
    Standard.LEVEL: "priority severity risk urgency",
}


def codes_of(words: tuple[str, ...]) -> set[tuple[Standard, str]]:
    """In lower case, for a name or a demonym."""
    spellings = as_listed(words)
    for _ in range(2):  # "Turkish" leads to Turkey, and "Americans" to America and on to the United States
        spellings += [" ".join(other) for each in spellings for other in english.other_names(each.split())]
    own = {code for each in as_listed(words) for code in _codes_by_name().get(each, ())}
    others = {code for each in spellings for code in _codes_by_name().get(each, ())}
    return own | {code for code in others if code[0] in (Standard.COUNTRY, Standard.STATE)}


def standards_of(profile: Profile) -> frozenset[Standard]:
    """Those that its label names, or else those that most of its values fit best."""
    return _standards(profile.relation.label, profile.objects.sample)


def is_standard_code(key: str, profile: Profile) -> bool:
    """Whether a standard says what this value of the relation means."""
    return any(key in _codes_by_standard()[each] for each in standards_of(profile))


@lru_cache(maxsize=1024)
def _standards(label: str, sample: str) -> frozenset[Standard]:
    stems = label_stems(label)
    if named := frozenset(each for each, words in _LABELS.items() if stems & label_stems(words)):
        return named
    values = set(names.words(sample))
    counts = {each: len(values & codes) for each, codes in _codes_by_standard().items()}
    best = max(counts.values())
    return frozenset(
        each
        for each, codes in _codes_by_standard().items()
        if counts[each] == best and 2 * best > len(values) and best >= min(_TELLING_CODES, len(codes))
    )


@cache
def _codes_by_name() -> dict[str, set[tuple[Standard, str]]]:
    table: dict[str, set[tuple[Standard, str]]] = {}
    for standard, code, name in _all_codes():
        spelled = " ".join(names.words(name.replace("&", "and")))
        table.setdefault(spelled, set()).add((standard, code.lower()))
    return table


@cache
def _codes_by_standard() -> dict[Standard, set[str]]:
    table: dict[Standard, set[str]] = {}
    for standard, code in set[tuple[Standard, str]]().union(*_codes_by_name().values()):
        table.setdefault(standard, set()).add(code)
    return table


def _all_codes() -> Iterator[tuple[Standard, str, str]]:
    from babel import Locale  # a question of one fact has no use for it
    from babel.core import get_global

    locale = Locale("en")
    listed = [(Standard(own), code, name) for own, code, its in entries("standards.txt") for name in its]
    listed += [(Standard.COUNTRY, code, name) for code, name in locale.territories.items() if code.isalpha()]
    listed += [(Standard.LANGUAGE, tag, name) for tag, name in language_names().items() if len(tag) == 2]
    listed += [(Standard.CURRENCY, code, name) for code, name in locale.currencies.items()]
    # Of the two-letter aliases only UK is in use. The others are withdrawn.
    aliases: dict[str, list[str]] = {"GB": ["UK"]}
    for alias, codes in get_global("territory_aliases").items():
        if len(alias) == 3 and alias.isalpha() and len(codes) == 1:
            aliases.setdefault(codes[0], []).append(alias)
    for standard, code, name in listed:
        others = aliases.get(code.upper(), []) if standard is Standard.COUNTRY else []
        yield from ((standard, each, name) for each in (code, *others))
