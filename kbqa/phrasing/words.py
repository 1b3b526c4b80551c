"""Endings, articles and lists."""

import re
from collections.abc import Sequence
from functools import lru_cache

_IRREGULAR_PLURALS = (
    {"child": "children", "person": "people", "staff": "staff"}
    | {stem + "fe": stem + "ves" for stem in ("wi", "midwi", "kni")}
    | {stem + "f": stem + "ves" for stem in ("shel", "cal", "wol", "hal", "loa", "scar", "thie")}
    | {stem + "sis": stem + "ses" for stem in ("the", "hypothe", "analy", "diagno", "cri")}
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


@lru_cache(maxsize=4096)
def is_plural(noun: str) -> bool:
    return re.search(r"([^siu\W]s|children|people)$", noun) is not None and not noun.endswith(
        ("series", "species", "alias", "headquarters")
    )


def pluralised(noun: str) -> str:
    *before, last = noun.split()
    if is_plural(last) or last.endswith(("ies", "ers", "here")) or not last.isalpha():
        return noun
    return " ".join([*before, plural_of(last)])


def plural_of(singular: str) -> str:
    return _IRREGULAR_PLURALS.get(singular) or with_s(singular)


def with_s(word: str) -> str:
    """A regular plural, or a verb's third person."""
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def without_s(word: str) -> str:
    return re.sub(r"(?<=ss|ch|sh|go)es$|(?<!s)s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))


@lru_cache(maxsize=4096)
def inflected(noun: str, plural: bool) -> str:
    """A table is as often called "orders" as "order"."""
    if plural:
        return pluralised(noun)
    singulars = {many: one for one, many in _IRREGULAR_PLURALS.items()}
    return singulars.get(noun) or (without_s(noun) if is_plural(noun) else noun)


def of_several(words: str) -> str:
    """Words that start with a verb in the singular, with that verb in the plural."""
    verb, space, rest = words.partition(" ")
    return (
        ({"does": "do", "is": "are", "was": "were", "has": "have"}.get(verb) or without_s(verb))
        + space
        + rest
    )


def ordinal(number: int) -> str:
    if 1 <= number <= len(_ORDINALS):
        return _ORDINALS[number - 1]
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def with_article(noun: str) -> str:
    vowel = re.match(r"(?!uni|us[eau]|ut[ei]|eu|uk|ur[au]|one)[aeiou]|8|1[18](?!\d)|hono|hour", noun.lower())
    return f"{'an' if vowel else 'a'} {noun}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def full_stop(text: str) -> str:
    return text if text.endswith(".") else text + "."
