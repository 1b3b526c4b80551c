"""The labels of types and relations, as questions say them and as typed words find them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from kbqa import names
from kbqa.english import content_words, stem
from kbqa.ids import LINK_PREFIX
from kbqa.phrasing import inflected
from kbqa.query.schema import Profile

_PLAIN = re.compile(r"[^\W\d_][^\W_]*(?:[ -][^\W_]+){0,5}")
_UNIT = re.compile(r" ?[(\[][^()\[\]]*[)\]]$")
_MAX_ALIASES = 16
_NO_NOUNS = frozenset({"data", "sheet", "list", "table", "export", "file", "thing", "class", "resource"})


class LabelIndex:
    def __init__(self, labels: Iterable[tuple[int, str]]) -> None:
        self._spelled = [(key, label, f" {' '.join(names.words(label))}") for key, label in labels]
        self._by_stem = defaultdict[str, list[int]](list)
        for key, _, spelled in self._spelled:
            for word in spelled.split():
                self._by_stem[stem(word)].append(key)

    def with_stem(self, word: str) -> list[int]:
        return self._by_stem.get(stem(word), [])

    def with_prefix(self, words: Iterable[str]) -> list[tuple[int, str]]:
        """Those with this run of words, of which the last may go on."""
        run = f" {' '.join(words)}"
        return [(key, label) for key, label, spelled in self._spelled if run in spelled]


def label_of(profile: Profile) -> str:
    """Without its unit. Empty unless it is a few plain words."""
    label = profile.wordings[0]
    shorter = label.removesuffix(" name")
    label = _UNIT.sub(
        "", shorter if shorter in profile.wordings and not shorter.endswith(" or") else label
    ).strip()
    # A foreign key is often labelled as its table is, in the plural.
    if profile.relation.id.startswith(LINK_PREFIX) and label == inflected(profile.objects.noun or "-", True):
        label = inflected(label, False)
    return label if _PLAIN.fullmatch(label) else ""


def aliases_of(profile: Profile) -> str:
    """The words of its other names."""
    return " ".join(word for each in profile.relation.aliases[:_MAX_ALIASES] for word in content_words(each))


def noun_of(type_label: str) -> str:
    """In the singular. Empty if it is no noun to ask by, as a file's name often is not."""
    is_plain = _PLAIN.fullmatch(type_label) and not any(map(str.isdigit, type_label))
    return inflected(type_label, False) if is_plain and _NO_NOUNS.isdisjoint(type_label.split()) else ""
