"""The words that a type or a relation gives to the fields of the frames. It may have several sets of them."""

import re
from collections.abc import Sequence

from kbqa.completing.labels import label_of
from kbqa.completing.verbs import is_of_people, predicate_of, prepositions_of
from kbqa.models.generator_inputs import SLOT
from kbqa.phrasing import head_noun, of_several, plural_noun, with_article
from kbqa.phrasing.words import is_plural
from kbqa.query.schema import Profile, label_stems

Fields = dict[str, str]

_ENDING = re.compile(r" (in|on|at)$")
_AROUND_A_YEAR = {"are_above": "after", "are_below": "before", "are_dated": "in"}


def of_type(noun: str, profiles: Sequence[Profile]) -> Fields:
    """`profiles` are those of a few of its columns."""
    are_people = 2 * sum(map(is_of_people, profiles)) >= max(len(profiles), 1)
    return {"one": noun, "many": plural_noun(noun)} | ({"who": "who"} if are_people else {})


def naming_condition(profile: Profile) -> list[Fields]:
    """Those that say which relation leads to the name."""
    label = label_of(profile)
    if predicate := predicate_of(profile):
        plural, short = f"{of_several(predicate)} {SLOT}", predicate.removeprefix("was ").removeprefix("is ")
        if short == predicate or short.startswith(("a ", "an ", "the ", "part ")):
            return [{"are_such": plural, "such": f"that {plural}", "one_such": f"that {predicate} {SLOT}"}]
        return [_such(plural, f"{short} {SLOT}")]
    if head_noun(label) != label:
        return []
    return [
        {"are_such": f"have {SLOT} as their {label}"},
        _such(f"have the {label} {SLOT}", f"with the {label} {SLOT}"),
    ]


def implying_condition(profile: Profile) -> list[Fields]:
    """Those that leave the relation unsaid."""
    fields = [_such(f"are {word} {SLOT}", f"{word} {SLOT}") for word in prepositions_of(profile)]
    noun = profile.objects.noun
    is_owner = noun and label_stems(label_of(profile)) <= label_stems(noun)
    return [*fields, {"owner": SLOT}] if is_owner else fields


def of_amount(profile: Profile) -> list[Fields]:
    label = label_of(profile)
    things = label.removeprefix("number of ").removeprefix("num ").removeprefix("no of ")
    if is_plural(things) and " of " not in things:
        extremes = {"top": f"the most {things}", "bottom": f"the fewest {things}"}
        bounds = {
            "are_above": f"have more than {SLOT} {things}",
            "are_below": f"have fewer than {SLOT} {things}",
        }
        return [extremes | bounds | {"amount": f"number of {things}", "total": f"total number of {things}"}]
    if not head_noun(label):
        return []
    has = f"have {with_article(label)}"
    return [
        {"amount": label, "total": f"sum of the {label}" if label.startswith("total") else f"total {label}"},
        {"are_above": f"{has} over {SLOT}", "are_below": f"{has} under {SLOT}"},
        {"top": f"the highest {label}", "bottom": f"the lowest {label}"},
        {"top": f"the largest {label}", "bottom": f"the smallest {label}"},
    ]


def of_time(profile: Profile) -> list[Fields]:
    label, predicate = label_of(profile), predicate_of(profile)
    start = _ENDING.sub("", of_several(predicate)) if predicate else f"have {with_article(label)}"
    bounds = {field: f"{start} {word} {SLOT}" for field, word in _AROUND_A_YEAR.items()}
    if label in ("year", "date"):
        bounds = {
            field: f"are from {word} {SLOT}".replace(" in ", " ") for field, word in _AROUND_A_YEAR.items()
        }
    extremes = {"top": f"the latest {label}", "bottom": f"the earliest {label}"}
    return [bounds, extremes] if head_noun(label) == label else [bounds]


def _such(predicate: str, modifier: str) -> Fields:
    return {"are_such": predicate, "such": modifier, "one_such": modifier}
