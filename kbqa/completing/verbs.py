"""How English says a relation. The question generator knows that a birth date is when one "was born"."""

import re
from functools import lru_cache

from kbqa.completing.labels import label_of
from kbqa.models.generator_inputs import Style, stems_of
from kbqa.models.inputs import PathText
from kbqa.phrasing import is_noun
from kbqa.phrasing.labels import Verb, read_label
from kbqa.query.schema import Profile
from kbqa.suggesting.wordings import shipped_generator, wordings
from kbqa.values import ValueKind

_EVENT = re.compile(r"(where|when|in which \w+) (?P<mood>was|did) \{\} (?P<verb>\w+)|who (?P<deed>\w+) \{\}")
_MAY_BE_EVENT = re.compile(r".*(place|location|city|country|town)\b.*|\w+(er|or)")
_INSIDE = re.compile(r"which \w+ is \{\} (in|from)")
_OF_A_PERSON = re.compile(r"\{\} ('s|born|die)\b")
_BEAM, _SURE = 3, -1.2


def generated_questions(profile: Profile) -> list[str]:
    """The generator's plain wording of the relation, and the one with a verb. Either may be missing."""
    label = label_of(profile)
    fact = PathText(profile.subjects.text, ((label, True),), profile.objects.text)
    plain = [" ".join(words) for words in wordings(fact)]
    misread = ("what does", "what did") if is_noun(label) else ("what is the", "what is {} 's")
    plain = [each for each in plain if not each.startswith(misread)]
    may_be_event = profile.objects.kind >= ValueKind.YEAR or _MAY_BE_EVENT.fullmatch(label)
    return [*plain[:1], *(_event_questions(fact)[:1] if may_be_event else ())]


def predicate_of(profile: Profile) -> str:
    """What is true of a subject, up to the object: "reports to", "was born in". Empty for most nouns."""
    wording = read_label(label_of(profile))
    if isinstance(wording, Verb):
        return wording.phrase("2000" if profile.objects.kind >= ValueKind.YEAR else "")
    for event in filter(None, map(_EVENT.fullmatch, generated_questions(profile))):
        if event["verb"]:
            return f"was {event['verb']} in" if event["mood"] == "was" else f"{_past(event['verb'])} in"
    return ""


def prepositions_of(profile: Profile) -> list[str]:
    """Those that can stand for its label: an employee is "in" a department, and a book "by" an author."""
    questions = generated_questions(profile)
    if any(map(_INSIDE.fullmatch, questions)):
        return ["in", "from"] if _MAY_BE_EVENT.fullmatch(label_of(profile)) else ["in"]
    events = filter(None, map(_EVENT.fullmatch, questions))
    return ["by"] if any(each["deed"] for each in events) and not is_of_people(profile) else []


def is_of_people(profile: Profile) -> bool:
    """The generator asks for "Ada's address", and for "the address of" a firm."""
    return any(_OF_A_PERSON.search(each) for each in generated_questions(profile))


@lru_cache(maxsize=2000)
def _event_questions(fact: PathText) -> list[str]:
    """Their verb is the label's, or one of which the generator is sure."""
    label, found = stems_of(fact.labels[0][0].split()), []
    for log_chance, words in shipped_generator().write(fact, Style.FREE, _BEAM):
        if event := _EVENT.fullmatch(" ".join(words)):
            verb = event["verb"] or event["deed"]
            is_past = _is_past(_past(verb) if event["mood"] == "did" else verb)
            if is_past and len(label) <= 2 and (log_chance > _SURE or stems_of([verb]) & label):
                found.append(event[0])
    return found


def _past(verb: str) -> str:
    return f"{verb.removesuffix('e')}ed"


def _is_past(verb: str) -> bool:
    wording = read_label(verb)
    return isinstance(wording, Verb) and wording.may_be_dated
