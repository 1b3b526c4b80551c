"""Names that a mention spells in part, with initials, or with a slip of the keys."""

from collections.abc import Sequence
from itertools import chain, islice, product
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from kbqa import english, names
from kbqa.store.protocol import NameMatch, Snapshot

_MAX_WORDS = 8
NAMES_A_SEARCH = 30
_MAX_SEARCHES = 4
_MIN_TYPO_LENGTH = 4
_MAX_TYPO_LENGTH = 24
_TWO_TYPOS_LENGTH = 8


class Near(NamedTuple):
    found: NameMatch
    mistyped: bool
    share: float


def near_names(
    mentions: Sequence[tuple[list[str], bool]], graph: Snapshot, is_hasty: bool = False
) -> list[list[Near]]:
    """For each mention's words, and whether to correct them. All share their calls to the store.

    Every word of the mention must be found in the name, so a missing entity does not turn into another.
    """
    sought = [_sought(words) for words, _ in mentions]
    results = graph.named_with(sought, NAMES_A_SEARCH)
    found = [
        _in_phrase(words, _verified(words, [some]))
        for (words, _), some in zip(mentions, results, strict=True)
    ]
    lost = [at for at, (_, correct) in enumerate(mentions) if correct and sought[at] and not found[at]]
    if lost:
        spellings = _spellings([sought[at] for at in lost], graph)
        retries = [_retries(sought[at], spellings, is_hasty) for at in lost]
        retried = iter(graph.named_with(list(chain.from_iterable(retries)), NAMES_A_SEARCH))
        for at, searches in zip(lost, retries, strict=True):
            found[at] = _verified(mentions[at][0], list(islice(retried, len(searches))))
    return found


def is_code(found: NameMatch) -> bool:
    """Such a name must be spelled as it is: "Mars" is no plural or typo of Morocco's MAR."""
    return found.is_alias and found.name.isupper() and " " not in found.name


def _sought(words: list[str]) -> list[str]:
    sought = [
        word for word in words if word not in names.FUNCTION_WORDS and (len(word) > 1 or word.isdigit())
    ]
    is_empty = all(word in english.EMPTY_WORDS or word.isdigit() for word in sought)
    return [] if len(words) > _MAX_WORDS or is_empty else sought


def _in_phrase(words: list[str], found: list[Near]) -> list[Near]:
    """Where some names hold the very phrase, those that only scatter its words are not meant."""
    phrase = f" {' '.join(words)} "
    return [each for each in found if phrase in f" {' '.join(names.words(each.found.name))} "] or found


def _retries(words: list[str], spellings: dict[str, list[str]], is_hasty: bool) -> list[list[str]]:
    corrections = _corrections(words, spellings)
    return corrections if corrections and is_hasty else corrections + _fewer(words)


def _fewer(words: list[str]) -> list[list[str]]:
    """Leaving a word out finds the names where it is a short form, or too far from any spelling."""
    return [words[:at] + words[at + 1 :] for at in range(len(words))] if 1 < len(words) <= 3 else []


def _spellings(mentions: list[list[str]], graph: Snapshot) -> dict[str, list[str]]:
    """What each word may stand for in the graph's names, the commonest first."""
    known = graph.word_counts({word for words in mentions for word in words})
    unknown = ([word for word in words if word not in known] for words in mentions)
    near = {
        word: {*english.singulars(word), *_slips(word)} for few in unknown if len(few) <= 2 for word in few
    }
    counts = graph.word_counts(set[str]().union(*near.values()))
    return {word: [word] for word in known} | {
        word: sorted(others & counts.keys(), key=lambda each: (-counts[each], each))
        for word, others in near.items()
    }


def _corrections(words: list[str], spellings: dict[str, list[str]]) -> list[list[str]]:
    options = [spellings.get(word, []) for word in words]
    if sum(each != [word] for word, each in zip(words, options, strict=True)) > 2:
        return []
    return [list(each) for each in islice(product(*options), _MAX_SEARCHES) if list(each) != words]


def _slips(word: str) -> list[str]:
    """The words that are one dropped, added, changed or swapped letter away."""
    if english.is_number(word) or not _MIN_TYPO_LENGTH <= len(word) <= _MAX_TYPO_LENGTH:
        return []
    cuts = [(word[:at], word[at:], word[at + 1 :]) for at in range(len(word) + 1)]
    return [
        *(head + rest for head, _, rest in cuts),
        *(head + rest[:1] + tail[:1] + rest[1:] for head, tail, rest in cuts),
        *[f"{head}{letter}{end}" for head, *ends in cuts for end in ends for letter in ascii_lowercase],
    ]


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
    if inexact and is_code(found):
        return None
    for at, word in inexact:
        # A short word with another first letter is another word: Bali, Mali.
        alike = [each for each in unused if each[0] == word[0] or len(each) >= _TWO_TYPOS_LENGTH]
        if partner := next((each for each in alike if _shortens(word, each, len(words))), None):
            spelled += len(partner) // 2
        elif partner := next((each for each in alike if _mistypes(word, each)), None):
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
    allowed = 2 if min(len(word), len(other)) >= _TWO_TYPOS_LENGTH else 1
    return other in english.singulars(word) or OSA.distance(word, other, score_cutoff=allowed) <= allowed


def _with_initials(word: str, others: list[str]) -> list[str]:
    """The run of words whose initials `word` is, as in "JK Rowling"."""
    at = "".join(other[0] for other in others).find(word)
    return others[at : at + len(word)] if at >= 0 and not english.is_number(word) else []
