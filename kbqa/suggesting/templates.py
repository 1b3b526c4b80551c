"""The plain baseline: a relation's label in a fixed frame."""

from kbqa.models.generator_inputs import SLOT, words_of
from kbqa.models.inputs import PathText

PREPOSITIONS = frozenset({"of", "in", "on", "at", "to", "by", "for", "from", "with", "as", "into"})


def template(fact: PathText) -> tuple[str, ...]:
    label, forward = fact.labels[0]
    words = words_of(label.removeprefix("has ").removeprefix("is ")) or ["value"]
    phrase = " ".join(words)
    if words[-1] in PREPOSITIONS:
        verb = ["does", SLOT, words[0][:-1], *words[1:]] if words[0].endswith("s") else ["is", SLOT, *words]
        return ("what", *verb) if forward else ("what", *(() if verb[0] == "does" else ("is",)), *words, SLOT)
    if forward and phrase.endswith("ed") and fact.target in ("date", "year"):
        return "when", "was", SLOT, *words
    return (
        ("what", "is", "the", *words, "of", SLOT) if forward else ("what", "has", SLOT, "as", "its", *words)
    )
