"""Pairs of a fact and a well-formed question, for the question generator."""

import re
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from kbqa.models.generator import MAX_WORDS
from kbqa.models.generator_inputs import SLOT, Style, stems_of, words_of
from kbqa.models.inputs import PathText
from kbqa.query.schema import examples_text, spelled_out
from kbqa.training.domains import COMMON, VALUE_TYPES, Domain, WrittenRelation
from kbqa.training.lessons import Corpus
from kbqa.training.phrases import WrittenPhrases
from kbqa.training.plain_questions import (
    PLACES,
    Plain,
    Side,
    about_clause,
    about_group,
    about_neighbour,
    about_noun,
)

_WELL_FORMED = re.compile(
    r"(?!.* (i|me|my|we|us|our|you|your|it|what|which|where|got) )((in|on|at|to|for|from) )?"
    r"(what|which|who|where|when|why|how) (?!to )(?!\{\}).*"
)
_CONTRACTION = re.compile(r"\b(what|who|where|when|how)'s\b")
_DRESSED_SLOT = re.compile(r"\bthe (\w+ \{\}(?<! of \{\})|\{\} \w+)|\b(an?|the) \{\}")


class Pair(NamedTuple):
    fact: PathText
    style: Style
    words: list[str]


class Written(NamedTuple):
    domain: Domain
    relation: WrittenRelation
    phrases: WrittenPhrases


def masked_words(text: str, mention: tuple[int, int]) -> list[str]:
    return words_of(f"{text[: mention[0]]} {SLOT} {text[mention[1] :]}")


def crowd_pairs(corpus: Corpus) -> list[Pair]:
    pairs = (
        Pair(corpus.texts[each.paths[0]], Style.CROWD, masked_words(*each.question))
        for each in corpus.examples
    )
    return [pair for pair in pairs if _is_well_formed(pair.words)]


def written_pairs(domains: Sequence[Domain], random: Random) -> list[Pair]:
    """Each written and each composed question, with one random way to spell its fact."""
    relations = [
        Written(d, each, d.phrases[each.name])
        for d in domains
        for each in d.relations
        if each.name in d.phrases
    ]
    return [pair for each in relations for pair in (*_free(each, random), *_plain(each, random))]


def _free(written: Written, random: Random) -> Iterator[Pair]:
    relation = written.relation
    labels = [(spelled_out(label), True) for label in relation.labels]
    labels += [(spelled_out(label), False) for label in relation.inverse_labels]
    for wordings, turned in ((relation.ask, False), (relation.ask_inverse, True)):
        for words in _well_formed(wordings):
            shared = [each for each in labels if stems_of(words_of(each[0])) & stems_of(words)]
            for label in (random.choice(labels), *shared):
                (_, source), (_, target) = _ends(written, random)
                fact = PathText(source, (label,), target)
                yield Pair(fact.reversed() if turned else fact, Style.FREE, words)


def _plain(written: Written, random: Random) -> Iterator[Pair]:
    domain, relation, phrases = written
    types = domain.types[relation.object].labels if relation.object in domain.types else []
    is_inside = any(phrase in ("is in {}", "is from {}") for phrase in phrases.subject)
    groups = about_group(phrases.nouns, relation.ask) if relation.object not in (*PLACES, "number") else []
    for plain in groups * 2:
        (_, source), (_, target) = _ends(written, random)
        yield _pair(plain, source, target)
    for noun in map(str.lower, phrases.nouns):
        (subject, source), (object, target) = _ends(written, random)
        # "Which city is X in" is better than "what is the city of X".
        if not (noun in PLACES or (groups and " " not in noun) or (is_inside and noun in types)):
            plains = about_noun(noun, subject, object, relation.many, random)
            yield from (_pair(each, source, target) for each in plains)
        if types and relation.object not in PLACES and " " not in noun and random.random() < 0.15:
            place = random.choice(PLACES)
            names = random.sample(COMMON.cities if place == "city" else COMMON.countries, 2)
            yield _pair(about_neighbour(noun, place), source, examples_text(names))
    for clauses, order in ((phrases.subject, 1), (phrases.object, -1)):
        for phrase in clauses:
            (subject, source), (object, target) = _ends(written, random)[::order]
            word = (
                random.choice(domain.types[object.type].labels).lower() if object.type in domain.types else ""
            )
            yield from (
                _pair(each, source, target) for each in about_clause(phrase, subject, object, word, random)
            )


def _pair(plain: Plain, source: str, target: str) -> Pair:
    fact = PathText(source, ((plain.label, True),), target)
    return Pair(fact if plain.forward else fact.reversed(), Style.PLAIN, words_of(plain.question))


def _ends(written: Written, random: Random) -> list[tuple[Side, str]]:
    """Each end, with its text as a schema would give it: a type, a kind of value, or two examples."""
    domain, relation, _ = written
    is_typed, ends = random.random() < 0.5, []
    subjects = [domain.some_name(relation.subject, random) for _ in range(2)]
    objects = [domain.some_object(relation, random) for _ in range(2)]
    for type, examples in ((relation.subject, subjects), (relation.object, objects)):
        word = random.choice(domain.types[type].labels).lower() if is_typed and type in domain.types else ""
        kind = type if type in VALUE_TYPES else ""
        ends.append((Side(type, word), word or kind or examples_text(examples)))
    return ends


def _well_formed(wordings: Iterable[str]) -> list[list[str]]:
    """Contractions are spelled out, and an article or a type beside the name is dropped."""
    texts = (
        _DRESSED_SLOT.sub(SLOT, _CONTRACTION.sub(r"\1 is", each)) for each in wordings if "," not in each
    )
    return [words for words in map(words_of, texts) if _is_well_formed(words)]


def _is_well_formed(words: list[str]) -> bool:
    return (
        words.count(SLOT) == 1
        and len(words) <= MAX_WORDS
        and bool(_WELL_FORMED.fullmatch(" ".join(words) + " "))
    )
