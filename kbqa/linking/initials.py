"""Initials that no list has. Any two words have some, so the question must show that they are one term."""

from kbqa import english
from kbqa.linking.contractions import are_known_initials
from kbqa.linking.question import Question, Span

_JOINING = frozenset({"and", "of"})
_BEFORE_PLACES = frozenset({"in", "at", "from", "near"})


def initials_of(words: tuple[str, ...]) -> str:
    """The empty string for words that are no noun phrase."""
    telling = [word for word in words if word not in _JOINING]
    if len(telling) < 2 or not all(map(_may_be_in_term, telling)):
        return ""
    return "".join(word[0] for word in telling)


def is_term(question: Question, span: Span, code: str, label: frozenset[str]) -> bool:
    """Whether the span stands for this code, of a relation with these stems in its label."""
    key, typed = initials_of(tuple(question.words_of(span))), question.as_typed(span)
    if "," in typed:
        return False
    if "&" in code or "and" in question.words_of(span):  # without the sign, "and" joins two terms
        return "&" in code and ("&" in typed or "and" in question.words_of(span))
    if len(key) > 2:
        return True
    if are_known_initials(key):  # SF is San Francisco, also to one who asks for Santa Fe
        return False
    is_labelled = any(question.content.get(at) in label for at in question.beside(span))
    is_place = question.capitals.issuperset(span.places) and question.words[span.start - 1] in _BEFORE_PLACES
    return is_labelled or is_place or "-" in typed


def _may_be_in_term(word: str) -> bool:
    is_empty = word in english.EMPTY_WORDS or word in english.NEGATIONS
    return word.isalpha() and len(word) > 2 and not (is_empty or english.compares(word))
