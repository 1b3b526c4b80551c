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
    question = search.question
    spans = [
        span
        for span in search.links
        if not EMPTY_WORDS.issuperset(question.words_of(span))
        or span.start in question.capitalised()
        or search.log_chance(span) > _SURE
    ]
    spans.sort(key=lambda span: (span not in search.mentions, -search.log_chance(span)))
    named = [Mention(span, _best_links(search, span)) for span in spans[:_MAX_NAMES]]
    bounds = [Mention(span, bound=bound) for span, bound in bounds_in(search.question).items()]
    return named + bounds[:_MAX_BOUNDS]


def is_type(search: Search, link: Link) -> bool:
    return not search.paths.type_steps.isdisjoint(search.steps_of(link))


def _best_links(search: Search, span: Span) -> tuple[Link, ...]:
    links = search.links[span]
    if len(links) > 1 and span in search.mentions:
        said = contexts(links, search.others(span), search.question, search.graph, search.paths.type_steps)
        # "The Jordan river" rules out the country. In "Jordan rivers" the type is no part of the context.
        links = [link for link, context in said.items() if context.is_typed_outright] or links
    return tuple(sorted(links, key=lambda link: (link.match, -link.prominence))[:_NAMESAKES_KEPT])
