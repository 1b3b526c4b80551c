"""Tells the codes IN, IT and US from the words "in", "it" and "us"."""

from kbqa.english import EMPTY_WORDS
from kbqa.linking.links import is_typed_as_code
from kbqa.linking.numbers import Links
from kbqa.linking.question import Question, Span

_BEFORE_NOUNS = frozenset({"the", "in", "from", "at", "to", "of", "for"})
_OFTEN_NOUNS = frozenset({"it", "us", "may"})


def drop_false_codes(links: Links, question: Question) -> None:
    """Changes `links` in place."""
    for span in [span for span in links if _is_grammar(question, span)]:
        links[span] = [each for each in links[span] if not each.name.isupper()]
        if not links[span]:
            del links[span]


def nouns_among_function_words(question: Question) -> list[Span]:
    """As in "people in it" and "in the us". "Works for us" and "the price of it" have pronouns."""
    words = question.words
    return [
        Span(at, at + 1)
        for at in range(1, len(words))
        if words[at] in _OFTEN_NOUNS and words[at - 1] in ("the", "in")
    ]


def _is_grammar(question: Question, span: Span) -> bool:
    words = question.words_of(span)
    if not EMPTY_WORDS.issuperset(words) or is_typed_as_code(question, span):
        return False
    if span.length > 1:
        return question.text.isupper() or not question.as_typed(span).isupper()
    is_last = span.stop == len(question.words)
    if words == ["a"]:  # the one of "grade a" has no noun
        return not is_last and question.words[span.stop] not in ("and", "or", "in", "is", "are")
    if words[0] in _OFTEN_NOUNS:
        return span not in nouns_among_function_words(question)
    return not (is_last and span.start and question.words[span.start - 1] in _BEFORE_NOUNS)
