"""Names that a mention spells in part, with initials, or with a slip of the keys."""

from collections.abc import Iterator
from itertools import islice, product
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from kbqa import names
from kbqa.linking import english
from kbqa.store.protocol import NameMatch, Snapshot

_MAX_WORDS = 8
_NAMES_A_SEARCH = 30
_MAX_SEARCHES = 4
_MIN_TYPO_LENGTH = 4
_MAX_TYPO_LENGTH = 24
_TWO_TYPOS_LENGTH = 8


class Near(NamedTuple):
    found: NameMatch
    mistyped: bool
    share: float


def near_names(words: list[str], graph: Snapshot, correct: bool) -> list[Near]:
    """Every word of the mention must be found in the name, so a missing entity does not turn into another."""
    sought = [
        word for word in words if word not in names.FUNCTION_WORDS and (len(word) > 1 or word.isdigit())
    ]
    if len(words) > _MAX_WORDS or all(word in english.EMPTY_WORDS or word.isdigit() for word in sought):
        return []
    found = _verified(words, graph.named_with([sought], _NAMES_A_SEARCH))
    if found or not correct:
        # Where some names hold the very phrase, those that only scatter its words are not meant.
        phrase = f" {' '.join(words)} "
        return [each for each in found if phrase in f" {' '.join(names.words(each.found.name))} "] or found
    # Leaving a word out finds the names where it is a short form, or too far from any spelling to correct.
    fewer = [sought[:at] + sought[at + 1 :] for at in range(len(sought))] if 1 < len(sought) <= 3 else []
    return _verified(words, graph.named_with([*_corrections(sought, graph), *fewer], _NAMES_A_SEARCH))


def _corrections(words: list[str], graph: Snapshot) -> list[list[str]]:
    known = graph.word_counts(words)
    if len(words) - len(known) > 2:
        return []
    options = []
    for word in words:
        counts = {word: 1} if word in known else graph.word_counts({*english.singulars(word), *_slips(word)})
        options.append(sorted(counts, key=lambda each: (-counts[each], each)))
    return [list(each) for each in islice(product(*options), _MAX_SEARCHES) if list(each) != words]


def _slips(word: str) -> Iterator[str]:
    """The words that are one dropped, added, changed or swapped letter away."""
    if english.is_number(word) or not _MIN_TYPO_LENGTH <= len(word) <= _MAX_TYPO_LENGTH:
        return
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _verified(words: list[str], results: list[list[NameMatch]]) -> list[Near]:
    candidates = dict.fromkeys(found for result in results for found in result)
    return [near for found in candidates if (near := _compare(words, found))]


def _compare(words: list[str], found: NameMatch) -> Near | None:
    name_words = names.words(found.name)
    unused = list(name_words)
    spelled, slips = 0, 0
    inexact = []
    for at, word in enumerate(words):
        if word in unused:
            unused.remove(word)
            spelled += len(word)
        elif word not in names.FUNCTION_WORDS:
            inexact.append((at, word))
    for at, word in inexact:
        if partner := next((each for each in unused if _shortens(word, each, len(words))), None):
            spelled += len(partner) // 2
        elif partner := next((each for each in unused if _mistypes(word, each)), None):
            spelled += len(partner)
            slips += partner not in english.singulars(word)
        elif len(word) <= 3 and (initials := _with_initials(word, unused)):
            unused = [each for each in unused if each not in initials]
            continue
        elif len(word) == 1 and not english.is_number(word) and 0 < at < len(words) - 1:
            continue  # a middle initial that the graph leaves out
        else:
            return None
        unused.remove(partner)
    return Near(found, slips > 0, spelled / sum(map(len, name_words))) if slips <= 2 else None


def _shortens(word: str, other: str, mention_length: int) -> bool:
    """An initial or a short first name, on either side. It needs the rest of the name to go by."""
    short, long = sorted((word, other), key=len)
    if mention_length == 1 or english.is_number(long) or not long.startswith(short):
        return False
    return len(short) == 1 or (short == word and len(short) >= 3)


def _mistypes(word: str, other: str) -> bool:
    if english.is_number(word) or english.is_number(other) or max(len(word), len(other)) < _MIN_TYPO_LENGTH:
        return False
    if word[0] != other[0] and len(other) < _TWO_TYPOS_LENGTH:
        return False  # a short name with another first letter is another name: Bali, Mali
    allowed = 2 if min(len(word), len(other)) >= _TWO_TYPOS_LENGTH else 1
    return other in english.singulars(word) or OSA.distance(word, other, score_cutoff=allowed) <= allowed


def _with_initials(word: str, others: list[str]) -> list[str]:
    """The run of words whose initials `word` is, as in "JK Rowling"."""
    at = "".join(other[0] for other in others).find(word)
    return others[at : at + len(word)] if at >= 0 and not english.is_number(word) else []
