"""Finds the languages that a question names."""

from functools import cache

from kbqa import names
from kbqa.linking.question import Question, Span
from kbqa.query.index import GraphIndex
from kbqa.query.languages import language_names

_MAX_WORDS = 4


def languages_in(question: Question, index: GraphIndex) -> dict[Span, str]:
    """With their tags, and none on a graph that is all in English. "Swiss German" is not German."""
    if not index.is_multilingual:
        return {}
    count, tags = len(question.words), _tags_by_name()
    spans = (Span(at, stop) for at in range(count) for stop in range(at + 1, min(at + _MAX_WORDS, count) + 1))
    found = {span: tag for span in spans if (tag := tags.get(tuple(question.words_of(span))))}
    return {
        span: tag for span, tag in found.items() if not any(its.holds(span) for its in found.keys() - {span})
    }


def is_target(span: Span, question: Question) -> bool:
    """As in "in German" and "into German"."""
    return question.words[span.start - 1 : span.start] in (["in"], ["into"])


@cache
def _tags_by_name() -> dict[tuple[str, ...], str]:
    return {tuple(names.words(name)): tag for tag, name in language_names().items()}
