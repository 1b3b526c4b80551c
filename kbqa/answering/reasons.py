"""Why kbqa declines, in words that a person can act on. Nothing here decides whether it does."""

from kbqa.answering import follow_ups
from kbqa.answering.analysis import Analysis
from kbqa.answering.presenting import Presenter
from kbqa.linking.links import Link, Match
from kbqa.linking.literals import ambiguous_date
from kbqa.linking.question import Span
from kbqa.models.parser_inputs import Keyword, Sort
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.ranking import CandidateSet
from kbqa.store.protocol import NodeKind

_NEAREST, _MAX_LISTED = 4, 12
_NEAR = 0.3
_SURE_NAME = -0.7
_LIKELY, _POSSIBLE = 0.5, 0.03
_ATTENDED = 0.4
"""Of the attention that the most attended word has."""
_UNSUPPORTED = (
    "This kind of question is not supported. Ask for facts, lists, counts, totals, extremes, groups, "
    "comparisons, or yes or no."
)
_UNSURE = "No reading of this question is sure enough. Reword it, or choose one of the alternatives."


def for_declining(analysis: Analysis, presenter: Presenter) -> str:
    parsed, question = analysis.parsed, analysis.search.question
    if date := ambiguous_date(question.text):
        return "The date {} may have its day or its month first. Write it as {} or {}.".format(*date)
    if parsed is None:
        return _of_namesakes(analysis, presenter) or _UNSURE
    if pronoun := follow_ups.dangling_pronoun(question.text, analysis.search.graph):
        return follow_ups.unclear(pronoun)
    likeliest = max(parsed.candidates, key=lambda each: each.chance, default=None)
    if likeliest and likeliest.chance > _LIKELY and likeliest.reason:
        return _lacking(analysis, presenter) or likeliest.reason
    if name := _unknown_name(parsed):
        return unknown_name(name)
    if likeliest and likeliest.chance > _LIKELY and not likeliest.gives_answer:
        return _lacking(analysis, presenter) or without_answer(likeliest, presenter)
    if parsed.chance_of(Keyword.BEYOND) > _LIKELY:
        return _UNSUPPORTED
    if cause := _of_namesakes(analysis, presenter) or _lacking(analysis, presenter):
        return cause
    if words := _unknown_words(parsed):
        quoted = ", ".join(f'"{question.as_typed(each)}"' for each in words)
        return f"Nothing in the graph clearly fits {quoted}. {_nearest(analysis, parsed, words, presenter)}"
    return _UNSURE


def without_answer(candidate: Candidate, presenter: Presenter) -> str:
    return candidate.reason or f"The graph has no match for {presenter.sought(candidate.query)}."


def unknown_name(name: str) -> str:
    return f'The graph has no entity or value named "{name}". Check the name, or add an alias.'


def _unknown_name(parsed: CandidateSet) -> str:
    """The likeliest mention, or else capitalised words, where no whole name or label accounts for them."""
    question, unknown = parsed.parse.question, {*parsed.unexplained(None)}
    tagged = question.likeliest[0]
    is_named = any(
        each.span
        and each.span.holds(tagged)
        and (each.literal or (each.link and each.link.match < Match.PART))
        for each in parsed.parse.options.items
    )
    is_name = not question.capitals.isdisjoint(tagged.places) or not parsed.one_fact
    if question.log_chance(tagged) > _SURE_NAME and is_name and not is_named and unknown & {*tagged.places}:
        return question.as_typed(tagged)
    strangers = _runs(sorted(unknown & question.capitals))
    return question.as_typed(strangers[0]) if strangers else ""


def _of_namesakes(analysis: Analysis, presenter: Presenter) -> str:
    """Where the two best readings are likely together, and differ in which namesake they take."""
    best = presenter.interpretations(analysis.offered()[:2])
    if len(best) < 2 or sum(each.confidence for each in best) < _LIKELY:
        return ""
    one, other = best
    if not (one.mention and one.mention == other.mention and one.subject != other.subject):
        return ""
    return f'Several things are called "{one.mention}". Add a detail, or choose one of the alternatives.'


def _unknown_words(parsed: CandidateSet) -> list[Span]:
    """Of the words that match nothing, those that the decoder looked at when it found something missing."""
    unknown, declines = parsed.unexplained(None), parsed.declining(Keyword.MISSING)
    if parsed.chance_of(Keyword.MISSING) < _POSSIBLE:
        return []
    items = parsed.parse.options.items
    best = next((each.decoded for each in parsed.candidates if each.decoded), None)
    # A year or a name can be found, and yet have no relation to stand in.
    unused = {at for each in items if each.span and each.literal for at in each.span.places}
    unknown = sorted({*unknown, *unused.intersection(parsed.unexplained(best))})
    attention = {at: parsed.attention(declines[0], at) for at in unknown}
    least = _ATTENDED * max(attention.values(), default=0)
    return _runs([at for at in unknown if attention[at] >= least or at in unused])


def _runs(places: list[int]) -> list[Span]:
    runs: list[Span] = []
    for at in places:
        runs.append(Span(runs.pop().start if runs and runs[-1].stop == at else at, at + 1))
    return runs


def _nearest(analysis: Analysis, parsed: CandidateSet, words: list[Span], presenter: Presenter) -> str:
    """The labels that are nearest in meaning or, if none is near, what is known of the subject."""
    labels, question = parsed.labels, parsed.parse.question
    known = {each.label for each in parsed.parse.options.items if each.sort in (Sort.TYPE, Sort.RELATION)}
    meant = labels.of(" ".join(map(question.as_typed, words))).vectors
    fits = {label: (labels.of(label).vectors @ meant.T).max() for label in sorted(known)}
    nearest = sorted(fits, key=fits.__getitem__, reverse=True)[:_NEAREST]
    if near := [label for label in nearest if fits[label] > _NEAR]:
        return f"The nearest that it has: {', '.join(near)}."
    if (
        analysis.one_fact
        and (link := analysis.one_fact.best.link).kind is not NodeKind.VALUE
        and not analysis.search.is_type(link)
    ):
        return f'Of "{link.name}" it knows: {_known_of(link, analysis, presenter)}.'
    return f"It has, among others: {', '.join(nearest) or 'names'}."


def _lacking(analysis: Analysis, presenter: Presenter) -> str:
    if not (analysis.one_fact and (step := analysis.one_fact.support.lacking)):
        return ""
    link, asked = analysis.one_fact.best.link, presenter.path_words((step,))
    name, known = analysis.search.question.as_typed(link.span), _known_of(link, analysis, presenter)
    return f'The graph has no "{asked}" for "{name}". It knows: {known}.'


def _known_of(link: Link, analysis: Analysis, presenter: Presenter) -> str:
    known = sorted({presenter.path_words((each,)) for each in analysis.search.steps_of(link)})
    more = f" and {len(known) - _MAX_LISTED} more" if known[_MAX_LISTED:] else ""
    return ", ".join(known[:_MAX_LISTED]) + more or "only its description"
