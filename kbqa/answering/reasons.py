"""Why kbqa declines, in words that a person can act on."""

from kbqa.answering.presenting import Presenter
from kbqa.answering.readings import Search
from kbqa.answering.verdicts import Verdict
from kbqa.composing.contest import Entrant
from kbqa.linking import english
from kbqa.linking.question import Span

_MAX_LISTED = 12
_SURE_NAME = -0.7
_UNSUPPORTED = (
    "This kind of question is not supported, or it needs a relation that the graph lacks. Ask for facts, "
    "chains of them, counts, sums, extremes, comparisons, or yes or no."
)


def nothing_named(search: Search) -> str:
    question = search.question
    tagged = question.likeliest
    if any(map(english.compares, question.words)) and not question.capitals:
        return _UNSUPPORTED
    if tagged and question.log_chance(tagged[0]) > _SURE_NAME:
        name = question.as_typed(tagged[0])
        return f'The graph has no entity or value named "{name}". Check the name, or add an alias.'
    return "The question names nothing that is in the graph. Ask about an entity or a value by its name."


def too_doubtful(search: Search, verdict: Verdict, presenter: Presenter) -> str:
    question, ranking, first = search.question, verdict.ranking, verdict.rated[0]
    if isinstance(first.source, Entrant):
        if first.source.ignored:
            return ignoring(search, first.source.ignored)
        if not verdict.is_unsupported:
            return "No reading of this question is sure enough. Reword it, or choose one of the alternatives."
    if ranking is None:
        return ignoring(search, [verdict.skipped]) if verdict.skipped else nothing_named(search)
    doubts, best = ranking.doubts, ranking.readings[0][1]
    if doubts.unknown_name and not (doubts.ignored and doubts.ignored[0].start > best.link.span.stop):
        return nothing_named(search)
    if doubts.ignored and not doubts.lacking:
        return ignoring(search, doubts.ignored)
    if doubts.unsupported or (best.understanding.strongest.beyond > 0 and not doubts.lacking):
        return _UNSUPPORTED
    name = question.as_typed(best.link.span)
    if doubts.ambiguous and not (doubts.lacking or doubts.misfits):
        return f'Several things are called "{name}". Add a detail, or choose one of the alternatives.'
    known = sorted({presenter.path_words((step,)) for step in search.steps_of(best.link)})
    listed = ", ".join(known[:_MAX_LISTED]) + (
        f" and {len(known) - _MAX_LISTED} more" if known[_MAX_LISTED:] else ""
    )
    lacking = (
        f'no "{presenter.path_words((doubts.lacking,))}"' if doubts.lacking else "no fact that clearly fits"
    )
    return f'The graph has {lacking} for "{name}". It knows: {listed or "only its description"}.'


def ignoring(search: Search, spans: list[Span]) -> str:
    ignored = ", ".join(f'"{_whole_word(search, span)}"' for span in sorted(spans))
    return f"Answering would mean ignoring {ignored}, which no fact or supported reading accounts for."


def _whole_word(search: Search, span: Span) -> str:
    """With the "'t" of a contraction."""
    return search.question.as_typed(
        Span(span.start, span.stop + (search.question.words[span.stop :][:1] == ["t"]))
    )
