"""The names, types and numbers that a question's moves can point at."""

from kbqa.answering.context import contexts
from kbqa.answering.readings import Search
from kbqa.composing.moves import Mention
from kbqa.linking.bounds import bounds_in
from kbqa.linking.english import EMPTY_WORDS
from kbqa.linking.links import Link
from kbqa.linking.question import Span

_MAX_NAMES = 10
_MAX_BOUNDS = 4
_SURE = -1.0
_NAMESAKES_KEPT = 8


def mentions_in(search: Search) -> list[Mention]:
    """The likeliest subject comes first."""
    spans = [
        span for span in search.links if search.log_chance(span) > _SURE or not _is_chance_match(search, span)
    ]
    spans.sort(key=lambda span: (span not in search.mentions, -search.log_chance(span)))
    named = [Mention(span, _best_links(search, span)) for span in spans[:_MAX_NAMES]]
    bounds = [Mention(span, bound=bound) for span, bound in bounds_in(search.question).items()]
    return named + bounds[:_MAX_BOUNDS]


def _is_chance_match(search: Search, span: Span) -> bool:
    """A small word such as "the", or a first name: a capitalised part of a capitalised name."""
    question = search.question
    capitalised, whole = question.capitals, search.longer_name(span)
    if span.start not in capitalised:
        return EMPTY_WORDS.issuperset(question.words_of(span))
    is_part = whole is not None and capitalised.issuperset(whole.places)
    return is_part and span not in search.mentions and not search.is_type(search.links[span][0])


def _best_links(search: Search, span: Span) -> tuple[Link, ...]:
    links = search.links[span]
    if len(links) > 1 and span in search.mentions:
        beside = [other for other in search.others(span) if span.gap(other.span) <= 1]
        said = contexts(links, beside, search.question, search.graph, search.paths.type_steps)
        # "The Jordan river" rules out the country. So does "Springfield, Illinois" the other towns.
        links = [
            link for link, each in said.items() if each.is_typed_outright or each.neighbour_follows
        ] or links
    return tuple(sorted(links, key=lambda link: (link.match, -link.prominence))[:_NAMESAKES_KEPT])
