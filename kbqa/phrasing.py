"""Facts in English. A relation's label may be a noun, a verb or a column header; its spelling tells which."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from kbqa.values import ValueKind, kind_of


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SOMETHING = "something"
_EXTREMES = ("the highest", "the lowest", "the latest", "the earliest")
_PREPOSITIONS = _set("""about across after against along among around as at before between by during for from
    in inside into near of on over through to under upon via with within""")
_VERBS = _set("""adjoin administer advise affect afflict amend attend border carry cite connect contain
    continue cross depict describe employ follow govern include inhabit know maintain manage mention narrate
    operate own perform precede produce publish replace represent require sell serve speak succeed supervise
    teach traverse treat write""")
"""With or without an s, these are verbs."""
_VERBS_WITH_S = _set("""belongs covers drains eats edits feeds fits flows grows handles holds hunts leads
    likes makes manufactures offers orbits plays presents runs spans stars studies supports takes uses""")
_ACTIVE_PASTS = _set("""appeared arrived attended became began came competed died fought graduated grew lived
    participated played served starred studied won worked wrote""")
_EVENTS = _set("""acquired awarded begun born built buried closed completed composed created designed
    developed directed discovered dissolved drafted educated established filmed formed founded influenced
    inspired invented issued killed launched made opened painted produced published recorded released
    renovated replaced shot signed updated written""")
"""Participles that take "was". Others tell of a state, and take "is"."""
_DEEDS = _set(
    "attended composed designed directed influenced inspired played produced studied taught won wrote"
)
"""Alone, these lead to a thing. Others, such as "founded", mostly lead to a date."""
_STATES = _set("bought found given held known led run said seen set sold spoken sung taught won")
_ADJECTIVES = _set("""active adjacent available close compatible different endemic equal native next official
    opposite part present responsible similar""")
_ONE_OF_MANY = _set("""branch child citizen component daughter dialect example facet friend graduate instance
    kind member parent participant resident sibling son student subclass subsidiary tributary variant""")
_PLURALS = {"child": "children", "person": "people", "children": "children", "people": "people"}
_TRUTHS = _set("yes no true false")
_CLAUSES_A_SENTENCE = 3


class _Noun(NamedTuple):
    """Reads as: the `head` `rest` `link` Alien."""

    head: str
    rest: str = ""
    link: str = "of"

    def phrase(self, plural: bool = False) -> str:
        return f"the {_plural(self.head) if plural else self.head} {self.rest}".rstrip()

    def role(self) -> str:
        """What the object is to the subject: "the director of", "a cast member of", "among the parts of"."""
        if _is_plural(self.head):
            return f"among {self.phrase()} {self.link}"
        if self.head.split()[-1] in _ONE_OF_MANY | {"part"}:
            return f"{with_article(self.phrase().removeprefix('the '))} {self.link}"
        return f"{self.phrase()} {self.link}"


class _Verb(NamedTuple):
    """Reads as: Alien `words` Ridley Scott."""

    words: str
    may_be_dated: bool = False

    def phrase(self, object: str) -> str:
        if object.lower() in _TRUTHS:  # "is in stock: no"
            return self.words.replace(" the ", " ") + ":"
        when = {ValueKind.YEAR: "in", ValueKind.DATE: "on"}.get(kind_of(object))
        if self.may_be_dated and (when or self.words in ("born", "died")):
            return f"{'' if self.words in _ACTIVE_PASTS else 'was '}{self.words} {when or 'in'}"
        return self.words


def clause(subject: str, relation_label: str, objects: Sequence[str]) -> str:
    """Such as "the director of Alien is Ridley Scott", or "Texas borders Oklahoma and Louisiana"."""
    return _clause(subject, _read(relation_label), objects, first=True)


def noun_phrase(relation_label: str, owner: str, plural: bool = False) -> str:
    """Such as "the director of Alien"."""
    wording = _read(relation_label)
    if isinstance(wording, _Noun):
        return f"{wording.phrase(plural)} {wording.link} {owner}"
    if wording.may_be_dated and wording.words not in _DEEDS:
        return f"when {owner} {wording.phrase('2000').removesuffix(' in')}"
    words, article, kind = wording.words.rpartition(" the ")
    if article and kind.split()[-1] not in _PREPOSITIONS:
        return f"the {kind} that {owner} {words}"
    return f"what {owner} {wording.words}"


def clause_about_object(subjects: Sequence[str], relation_label: str, object: str) -> str:
    """Such as "Ridley Scott is the director of Alien", or "Paris and Lyon are located in France"."""
    wording = _read(relation_label)
    if isinstance(wording, _Noun):
        return f"{object} is {wording.role()} {listed(subjects)}"
    verb, *rest = wording.phrase(object).split()
    if len(subjects) > 1:
        verb = {"is": "are", "was": "were", "has": "have"}.get(verb) or _without_s(verb)
    return " ".join([listed(subjects), verb, *rest, object])


def relative_clause(relation_label: str, forward: bool, other: str, is_denied: bool = False) -> str:
    """Such as "whose director is Ridley Scott" or, against the relation, "that is the director of Alien"."""
    wording, negation = _read(relation_label), "not " if is_denied else ""
    if isinstance(wording, _Noun):
        noun = wording.phrase().removeprefix("the ")
        if forward and other == SOMETHING:
            return f"with {'no' if is_denied else 'some'} {noun}"
        if forward and other in _EXTREMES:
            return f"with {other} {noun}"
        if forward:
            return f"whose {noun} is {negation}{other}"
        return f"that is {negation}{wording.role()} {other}"
    words = wording.phrase(other)
    if other.startswith(("after ", "before ", "no earlier ", "no later ", "the latest", "the earliest")):
        words = wording.phrase("2000").removesuffix(" in")
    clause = f"that {words} {other}" if forward else f"that {other} {words}"
    return f"except any {clause}" if is_denied else clause


def sentences(subject: str, facts: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Several (relation label, objects) of one subject, which is named once a sentence."""
    worded = sorted(((_read(label), objects) for label, objects in facts), key=lambda fact: _is_noun(fact[0]))
    told = []
    for _, group in groupby(worded, key=lambda fact: _is_noun(fact[0])):
        alike = list(group)
        for start in range(0, len(alike), _CLAUSES_A_SENTENCE):
            batch = alike[start : start + _CLAUSES_A_SENTENCE]
            parts = [_clause(subject, *fact, first=place == 0) for place, fact in enumerate(batch)]
            comma = "; " if parts[2:] and any("," in part for part in parts) else ", "
            text = f"{comma.join(parts[:-1])}{comma}and {parts[-1]}" if parts[1:] else parts[0]
            told.append(full_stop("T" + text[1:] if _is_noun(batch[0][0]) else text))
    return told


def is_noun(relation_label: str) -> bool:
    return _is_noun(_read(relation_label))


def is_passive(relation_label: str) -> bool:
    """Whether the subject undergoes it, as with "educated at" and not with "worked at"."""
    first, *rest = relation_label.lower().split() or [""]
    return first in _EVENTS and bool(rest) and rest[0] in _PREPOSITIONS - {"by"}


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def with_article(noun: str) -> str:
    vowel = re.match(r"(?!uni|us[eau]|ut[ei]|eu|uk|ur[au]|one)[aeiou]|8|1[18](?!\d)|hono|hour", noun.lower())
    return f"{'an' if vowel else 'a'} {noun}"


def full_stop(text: str) -> str:
    return text if text.endswith(".") else text + "."


def _clause(subject: str, wording: _Noun | _Verb, objects: Sequence[str], first: bool) -> str:
    if isinstance(wording, _Verb):
        told = f"{wording.phrase(objects[0] if objects else '')} {listed(objects)}"
        return f"{subject} {told}" if first else told
    several = len(objects) > 1
    verb = "are" if several or _is_plural(wording.head) else "is"
    if verb == "are" and not several and kind_of(listed(objects)) == ValueKind.TEXT:
        verb = "include"
    owner = f" {wording.link} {subject}" if first else ""
    return f"{wording.phrase(several)}{owner} {verb} {listed(objects)}"


@lru_cache(maxsize=4096)
def _read(label: str) -> _Noun | _Verb:
    words = [word.lower() if word.istitle() else word for word in label.replace("_", " ").split()] or [
        "value"
    ]
    first, *rest = words
    if first in ("is", "was", "has") and rest:
        if rest[-1] in _PREPOSITIONS:
            is_bare = first == "is" and rest[0] not in ("a", "an", "the")
            return _read(" ".join(rest)) if is_bare else _Verb(" ".join(words))
        return _noun(rest)
    if first in ("year", "date") and len(rest) == 1 and _is_participle(rest[0]):
        return _Verb(rest[0], may_be_dated=True)
    if first in ("born", "died") and rest and rest[0] not in _PREPOSITIONS:
        return _noun(["birth" if first == "born" else "death", *rest])
    return _verb(words) or _noun(words)


def _verb(words: list[str]) -> _Verb | None:
    first, *rest = words
    closed, leads_on = words[-1] in _PREPOSITIONS, bool(rest) and rest[0] in _PREPOSITIONS
    text = " ".join(words)
    if rest and not closed and "the" not in rest:  # the label ends with the object's kind
        cut = 1 + max((place for place, word in enumerate(words) if word in _PREPOSITIONS), default=0)
        text = " ".join([*words[:cut], "the", *words[cut:]])
    if first in _VERBS and (leads_on or not rest) and rest[:1] != ["of"]:
        return _Verb(text.replace(first, _with_s(first), 1))
    if first.endswith("s") and rest[:1] not in (["of"], ["by"]):
        known = first in _VERBS_WITH_S or _without_s(first) in _VERBS
        if known or (_is_plural(first) and (closed or rest[:1] == ["to"])):
            return _Verb(text)
    if not rest and (first in _ACTIVE_PASTS or _is_participle(first)):
        return _Verb(first, may_be_dated=True)
    if first in _ACTIVE_PASTS and "by" not in rest:
        return _Verb(text)
    if ((_is_participle(first) or first in _ADJECTIVES) and (closed or leads_on)) or first in _PREPOSITIONS:
        return _Verb(f"{'was' if first in _EVENTS else 'is'} {text}")
    if first in _ONE_OF_MANY and leads_on:
        return _Verb(f"is {with_article(text)}")
    if closed:
        return _Verb(f"is the {text}" if words[-1] == "of" else f"has {text}")
    return None


def _noun(words: list[str]) -> _Noun:
    """The head, which takes the plural, ends before a preposition, a participle or a unit in brackets."""
    for place, word in enumerate(words[1:], start=1):
        done_by = _is_participle(word.rstrip(",")) and _is_participle(words[-1])
        if done_by or word in _PREPOSITIONS or word.startswith("("):
            return _Noun(" ".join(words[:place]), " ".join(words[place:]), "by" if done_by else "of")
    return _Noun(" ".join(words))


def _is_noun(wording: _Noun | _Verb) -> bool:
    return isinstance(wording, _Noun)


def _is_participle(word: str) -> bool:
    return word in _EVENTS or word in _STATES or re.fullmatch(r"[a-z-]{2,}[^e]ed|used", word) is not None


def _is_plural(noun: str) -> bool:
    return re.search(r"([^siu\W]s|children|people)$", noun) is not None and not noun.endswith(
        ("series", "species", "alias", "headquarters")
    )


def _plural(noun: str) -> str:
    *before, last = noun.split()
    if _is_plural(last) or last.endswith(("ies", "ers", "here")) or not last.isalpha():
        return noun
    return " ".join([*before, _PLURALS.get(last) or _with_s(last)])


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def _without_s(word: str) -> str:
    return re.sub(r"(?<=ss|ch|sh|go)es$|(?<!s)s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))
