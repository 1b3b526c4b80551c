"""A relation's label may be a noun, a verb or a column header. Its spelling tells which."""

import re
from functools import lru_cache
from typing import NamedTuple

from kbqa.phrasing.words import is_plural, pluralised, with_article, with_s, without_s
from kbqa.values import ValueKind, kind_of


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = _set("""about across after against along among around as at before between by during for from
    in inside into near of on over through to under upon via with within""")
_VERBS = _set("""adjoin administer advise affect afflict amend attend border carry cite connect contain
    continue cross depict describe employ follow govern include inhabit know maintain manage mention narrate
    operate own perform precede produce publish replace represent require sell serve speak succeed supervise
    teach traverse treat write""")
"""With or without an s, these are verbs."""
_VERBS_WITH_S = _set("""belongs covers drains eats edits feeds fits flows grows handles holds hunts leads
    likes makes manufactures offers orbits plays presents runs spans stars studies supports takes uses""")
_ACTIVE_PASTS = _set("""appeared arrived attended became began came competed died expired fought graduated
    grew joined lived participated played retired served starred studied won worked wrote""")
_EVENTS = _set("""acquired awarded begun born built buried closed completed composed created designed
    developed directed discovered dissolved drafted educated established filmed formed founded influenced
    inspired invented issued killed launched made opened painted produced published recorded released
    renovated replaced shot signed updated written""")
"""Participles that take "was". Others tell of a state, and take "is"."""
DEEDS = _set(
    "attended composed designed directed influenced inspired played produced studied taught won wrote"
)
"""Alone, these lead to a thing. Others, such as "founded", mostly lead to a date."""
_STATES = _set(
    "bought fed found given held kept known led paid run said seen sent set sold spoken sung taught won"
)
_ADJECTIVES = _set("""active adjacent available close compatible different endemic equal native next official
    opposite part present responsible similar""")
_ONE_OF_MANY = _set("""branch child citizen component daughter dialect example facet friend graduate instance
    kind member parent participant resident sibling son student subclass subsidiary tributary variant""")
_TRUTHS = _set("yes no true false")


class Noun(NamedTuple):
    """Reads as: the `head` `rest` `link` Alien."""

    head: str
    rest: str = ""
    link: str = "of"

    def phrase(self, plural: bool = False) -> str:
        return f"the {pluralised(self.head) if plural else self.head} {self.rest}".rstrip()

    def role(self) -> str:
        """What the object is to the subject: "the director of", "a cast member of", "among the parts of"."""
        if is_plural(self.head):
            return f"among {self.phrase()} {self.link}"
        if self.head.split()[-1] in _ONE_OF_MANY | {"part"}:
            return f"{with_article(self.phrase().removeprefix('the '))} {self.link}"
        return f"{self.phrase()} {self.link}"


class Verb(NamedTuple):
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


def is_noun(relation_label: str) -> bool:
    return isinstance(read_label(relation_label), Noun)


def is_passive(relation_label: str) -> bool:
    """Whether the subject undergoes it, as with "educated at" and not with "worked at"."""
    first, *rest = relation_label.lower().split() or [""]
    return first in _EVENTS and bool(rest) and rest[0] in PREPOSITIONS - {"by"}


@lru_cache(maxsize=4096)
def read_label(label: str) -> Noun | Verb:
    words = [word.lower() if word.istitle() else word for word in label.replace("_", " ").split()] or [
        "value"
    ]
    first, *rest = words
    if first in ("is", "was", "has") and rest:
        if rest[-1] in PREPOSITIONS:
            is_bare = first == "is" and rest[0] not in ("a", "an", "the")
            return read_label(" ".join(rest)) if is_bare else Verb(" ".join(words))
        return _noun(rest)
    if first in ("year", "date") and len(rest) == 1 and _is_participle(rest[0]):
        return Verb(rest[0], may_be_dated=True)
    if first in ("born", "died") and rest and rest[0] not in PREPOSITIONS:
        return _noun(["birth" if first == "born" else "death", *rest])
    return _verb(words) or _noun(words)


def _verb(words: list[str]) -> Verb | None:
    first, *rest = words
    closed, leads_on = words[-1] in PREPOSITIONS, bool(rest) and rest[0] in PREPOSITIONS
    text = " ".join(words)
    if rest and not closed and "the" not in rest:  # the label ends with the object's kind
        cut = 1 + max((place for place, word in enumerate(words) if word in PREPOSITIONS), default=0)
        text = " ".join([*words[:cut], "the", *words[cut:]])
    if first in _VERBS and (leads_on or not rest) and rest[:1] != ["of"]:
        return Verb(text.replace(first, with_s(first), 1))
    if first.endswith("s") and rest[:1] not in (["of"], ["by"]):
        known = first in _VERBS_WITH_S or without_s(first) in _VERBS
        if known or (is_plural(first) and (closed or rest[:1] == ["to"])):
            return Verb(text)
    if not rest and (first in _ACTIVE_PASTS or _is_participle(first)):
        return Verb(first, may_be_dated=True)
    if first in _ACTIVE_PASTS and "by" not in rest:
        return Verb(text)
    if ((_is_participle(first) or first in _ADJECTIVES) and (closed or leads_on)) or first in PREPOSITIONS:
        return Verb(f"{'was' if first in _EVENTS else 'is'} {text}")
    if first in _ONE_OF_MANY and leads_on:
        return Verb(f"is {with_article(text)}")
    if closed:
        return Verb(f"is the {text}" if words[-1] == "of" else f"has {text}")
    return None


def _noun(words: list[str]) -> Noun:
    """The head, which takes the plural, ends before a preposition, a participle or a unit in brackets."""
    for place, word in enumerate(words[1:], start=1):
        done_by = _is_participle(word.rstrip(",")) and _is_participle(words[-1])
        if done_by or word in PREPOSITIONS or word.startswith("("):
            return Noun(" ".join(words[:place]), " ".join(words[place:]), "by" if done_by else "of")
    return Noun(" ".join(words))


def _is_participle(word: str) -> bool:
    return word in _EVENTS or word in _STATES or re.fullmatch(r"[a-z-]{2,}[^e]ed|used", word) is not None
