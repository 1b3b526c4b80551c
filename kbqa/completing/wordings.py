"""A question about a graph's schema, with at most one slot for a name or a number."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from kbqa import names
from kbqa.completing.typed import Words
from kbqa.english import stem
from kbqa.models.completer import Completer
from kbqa.models.completer_inputs import NUMBER, Labels, Sentence, words_around_slot
from kbqa.models.generator_inputs import END, SLOT
from kbqa.store.protocol import Step
from kbqa.suggesting.wordings import question_about

_ALSO_SAID = {
    "highest": "largest biggest greatest most top maximum max",
    "lowest": "smallest least fewest minimum min",
    "largest": "highest biggest greatest most top maximum max",
    "smallest": "lowest least fewest minimum min",
    "most": "highest largest biggest top maximum max",
    "fewest": "lowest smallest least minimum min",
    "latest": "newest last most recent",
    "earliest": "oldest first",
    "average": "mean avg",
    "total": "sum",
    "many": "number count",
    "number": "many count",
    "count": "many number",
    "over": "above more greater than",
    "under": "below less fewer than",
    "per": "each every by",
    "by": "each every per",
    "which": "who",
    **dict.fromkeys(("date", "year"), "when"),
    **dict.fromkeys(("place", "location", "city", "country", "birthplace", "address"), "where"),
}
"""For a word of a wording, those that a user may type in its place."""


class NameSlot(NamedTuple):
    step: Step
    """What a name must have."""
    examples: tuple[str, ...]
    type: int | None = None
    """What the step must reach from it, where it can also reach other types."""
    rivals: frozenset[Step] = frozenset()
    """What it must not have, since the wording does not say which step is meant."""


class NumberSlot(NamedTuple):
    least: Decimal
    most: Decimal
    """A number outside these might leave no answer."""
    examples: tuple[str, ...]


class Draft(NamedTuple):
    text: str
    """In lower case, with `SLOT` for the slot."""
    query: str
    """What it means, in the notation of queries, with fields for the labels and the slot."""
    labels: Labels
    slot: NameSlot | NumberSlot | None
    prior: float
    """The log chance, up to a constant, that a question is about these labels."""
    aliases: str = ""
    """Words that may be typed in the place of the labels."""

    def filled(self, filler: str) -> str:
        label, text = self.labels.condition, self.text
        is_after_noun = f"the {label} {SLOT}" in text
        if is_after_noun and filler.casefold().startswith(f"{label} "):  # not "the order order 7"
            text = text.replace(f"the {label} {SLOT}", SLOT)
        # A name takes no article after its noun: "with the country United States".
        question = question_about(SLOT if is_after_noun else filler, "", tuple(text.split()))
        question = question.removesuffix("?") if text.startswith(("list ", "show ", "count ")) else question
        return question.replace(SLOT, filler) if is_after_noun else question


class Wording(NamedTuple):
    draft: Draft
    before: Words
    after: Words
    """The words on each side of the slot."""
    stems: frozenset[str]
    spelled: str
    """Each word that may be typed for it, after a space."""
    log_chance: float


def ranked(drafts: Iterable[Draft], model: Completer) -> list[Wording]:
    """Each with its chance."""
    distinct = [*dict.fromkeys(drafts)]
    sentences = [
        Sentence(each.labels, [*words_around_slot(each.text, _token_of(each)), END]) for each in distinct
    ]
    return [*map(_wording, distinct, model.log_chances(sentences).tolist())]


def _token_of(draft: Draft) -> str:
    return NUMBER if isinstance(draft.slot, NumberSlot) else SLOT


def _wording(draft: Draft, log_chance: float) -> Wording:
    before, after = (tuple(names.words(side)) for side in draft.text.partition(SLOT)[::2])
    others = [_ALSO_SAID[word] for word in before + after if word in _ALSO_SAID]
    spelled = " ".join(["", *before, *after, *others, draft.aliases])
    stems = frozenset(map(stem, spelled.split()))
    return Wording(draft, before, after, stems, spelled, log_chance + draft.prior)
