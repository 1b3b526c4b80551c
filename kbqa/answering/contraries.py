"""Relations that the networks find alike, and that never stand for each other: a start and an end.

Pairs such as buyer and seller are left out, since "who did X buy from" rightly asks for the seller.
"""

from collections.abc import Iterable

# In each group, a word of one sense is not answered by a label of another. Regular endings are left off.
_OF_TIMES = (
    (
        "start begin began beginning begun commence join hire open found establish form launch liftoff",
        "end finish leave left quit resign retire retirement close closure expire expiry expiration "
        "terminate termination dissolve dissolution disband demolish land",
        "marry married marriage wedding",
        "divorce",
        "promote promotion",
        "graduate graduation",
    ),
    ("arrive arrival", "depart departure"),
)
_OF_ANYTHING = (
    ("born birth birthday birthplace birthdate dob", "die death", "marry married wedding", "buried burial"),
    ("born birth birthplace", "live reside residence"),
    ("cause trigger worsen aggravate induce", "treat treatment cure relieve", "prevent prevention"),
    ("own owner", "found founder"),
    ("manager boss supervisor", "assistant secretary deputy", "mentor"),
    ("salary wage", "bonus", "pension", "tax", "commission", "overtime", "expense", "budget"),
    ("price", "discount", "tax", "deposit", "profit"),
    ("revenue turnover", "profit", "debt", "budget"),
    ("height", "width", "depth", "weight"),
    ("email", "phone telephone", "fax", "website"),
)

_Sense = tuple[int, int]
"""A group, and a place in it."""


def _senses_by_word() -> dict[str, set[_Sense]]:
    found: dict[str, set[_Sense]] = {}
    for group, senses in enumerate((*_OF_TIMES, *_OF_ANYTHING)):
        for sense, words in enumerate(senses):
            for word in words.split():
                bare = word.removesuffix("e")
                for form in (word, f"{word}s", f"{bare}es", f"{bare}ed", f"{bare}ing"):
                    found.setdefault(form, set()).add((group, sense))
    return found


_SENSES = _senses_by_word()


def has_contraries(word: str) -> bool:
    return word in _SENSES


def agrees(word: str, label: list[str]) -> bool:
    return not _SENSES[word].isdisjoint(_senses(label))


def is_contrary(word: str, label: list[str], said: list[str], is_time: bool) -> bool:
    """Whether the label has another sense of the word's group, which nothing else that is said asks for."""
    own = _senses(label)
    groups = {group for group, _ in _SENSES[word]} - {group for group, _ in own & _senses(said)}
    # A trip leaves its starting place, but nobody leaves on their start date.
    return any(group in groups and (is_time or group >= len(_OF_TIMES)) for group, _ in own)


def _senses(words: Iterable[str]) -> set[_Sense]:
    return {sense for word in words for sense in _SENSES.get(word, ())}
