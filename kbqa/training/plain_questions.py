"""Plain questions composed from the written phrases, each with a label that a schema might give its relation.

They teach the generator the grammar of thousands of labels: nouns, verbs, participles and column headers.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from kbqa.english import EMPTY_WORDS
from kbqa.models.generator_inputs import SLOT
from kbqa.phrasing import with_s

PLACES = ("city", "country")
_TIMES = ("date", "year")
_VALUES = (*_TIMES, "number", "text")
_CLAUSE = re.compile(r"(?P<verb>[a-z]+)(?:\|(?P<base>[a-z]+))?(?P<rest>(?: [a-z-]+){0,3}) \{\}")
_AMOUNT = re.compile(r"has \{\} (?P<things>[a-z]+s)")
_GROUPING = re.compile(
    r"(what|which) (?P<noun>\w+[^s]) "
    r"(?P<frame>is \{\} (in|on|with|at)|does \{\} (belong to|work for|fall (in|under)))"
)
_ARTICLE = re.compile(r"\b(an?|the) ")
_PRONOUN = re.compile(r"\b(its?|his|her|their)\b")
_THIRD_PERSON = re.compile(r"(?<=ss|sh|ch)es$|(?<=[xo])es$|s$")


class Side(NamedTuple):
    """One end of a relation."""

    type: str
    word: str
    """What the graph calls the type, or "" if it does not say."""

    def asking(self) -> str:
        return "who" if self.type == "person" else f"which {self.word}" if self.word else "what"


class Plain(NamedTuple):
    label: str
    question: str
    forward: bool = True


def about_noun(noun: str, subject: Side, object: Side, many: bool, random: Random) -> Iterator[Plain]:
    asking = "who" if object.type == "person" else "what"
    verb, said = ("are", with_s(noun)) if many and random.random() < 0.5 else ("is", noun)
    if noun.endswith("s") and not noun.endswith(("ss", "us", "is")) and " of " not in noun:
        verb, said = "are", noun
    whole = f"{SLOT}'s {said}" if subject.type == "person" else f"the {said} of {SLOT}"
    yield Plain(f"has {said}" if random.random() < 0.05 else said, f"{asking} {verb} {whole}")
    if object.type not in _VALUES and random.random() < 0.15:
        yield Plain(
            noun,
            f"{subject.asking()} has {SLOT} as {'their' if subject.type == 'person' else 'its'} {noun}",
            False,
        )
        yield Plain(f"{noun} of", f"what is {SLOT} {'a' if many else 'the'} {noun} of")


def about_group(nouns: Sequence[str], wordings: Sequence[str]) -> list[Plain]:
    """Where people ask "which team is X on", its other short nouns are asked for in the same way."""
    found = [match for each in wordings if (match := _GROUPING.fullmatch(each))]
    words = dict.fromkeys([*(match["noun"] for match in found), *(noun for noun in nouns if " " not in noun)])
    return [Plain(word, f"which {word} {match['frame']}") for match in found for word in words]


def about_neighbour(noun: str, place: str) -> Plain:
    """A table often holds a neighbour's place in a column of its own, such as an order's "customer city"."""
    return Plain(f"{noun} {place}", f"which {place} is {SLOT}'s {noun} in")


def about_clause(phrase: str, subject: Side, object: Side, type_word: str, random: Random) -> Iterator[Plain]:
    """`phrase` is true of the subject, as "was founded in {}" is. `type_word` is a word for its object."""
    if amount := _AMOUNT.fullmatch(phrase):
        label = random.choice(("", "", "number of ")) + amount["things"]
        yield Plain(label, f"how many {amount['things']} does {SLOT} have")
    clause = _CLAUSE.fullmatch(phrase)
    if not clause or clause["verb"] == "has" or object.type == "number" or _PRONOUN.search(phrase):
        return
    said, asked = _turned(clause, random)
    label = _ARTICLE.sub("", said) if random.random() < 0.85 else said
    *head, last = label.split() or [""]
    if EMPTY_WORDS.issuperset(label.split()):
        if label in ("in", "from") and object.type not in _VALUES:
            yield Plain(type_word, f"which {type_word} {asked}")
    elif object.type in _TIMES:
        if last in ("in", "on"):
            headers = [f"{head[0]} {object.type}", f"{object.type} {head[0]}"] * (len(head) == 1)
            for each in (label, " ".join(head), *headers):
                yield Plain(each, f"when {asked.removesuffix(f' {last}')}")
    elif object.type in PLACES and last in ("in", "at"):
        short = asked.removesuffix(f" {last}")
        yield Plain(random.choice((label, label, " ".join(head))), f"where {short}")
        if len(head) == 1:
            yield from (
                Plain(f"{head[0]} {word}", f"in which {word} {short}") for word in (type_word, *PLACES)
            )
    else:
        is_deed = last == "by" and len(head) == 1 and head[0].endswith("ed") and clause["verb"] == "was"
        yield Plain(label, f"who {head[0]} {SLOT}" if is_deed else f"{object.asking()} {asked}")
        if random.random() < 0.4:
            yield Plain(label, f"{subject.asking()} {clause['verb']}{clause['rest']} {SLOT}", False)


def _turned(clause: re.Match[str], random: Random) -> tuple[str, str]:
    """The clause as a label, and as what follows a question word."""
    verb, base, rest = clause.group("verb", "base", "rest")
    if verb in ("is", "was"):
        return rest.strip(), f"{verb} {SLOT}{rest}"
    if base:
        return verb + rest, f"did {SLOT} {base}{rest}"
    base = verb[:-3] + "y" if verb.endswith("ies") and len(verb) > 4 else _THIRD_PERSON.sub("", verb)
    return random.choice((verb, verb, base)) + rest, f"does {SLOT} {base}{rest}"
