"""From a question's analyses to its reply."""

from zlib import crc32

from kbqa.answering import follow_ups, reasons
from kbqa.answering.analysis import Analysis
from kbqa.answering.presenting import Presenter
from kbqa.answering.request import Request
from kbqa.errors import QuestionError
from kbqa.parsing.candidates import Candidate, named_in
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.ranking import with_qualifiers
from kbqa.parsing.ranking import Ranked
from kbqa.query.execution import Page
from kbqa.reply import Answer, Interpretation, Reply

NO_SUCH_READING = (
    "This question has no reading with that id. Ask it without one, and take an id from the reply."
)
_UNCHANGED = "No reading of this follow-up differs from the last question. Ask it as a whole question."
_CLEARLY_BETTER = 0.15


def reply(question: str, analyses: list[Analysis], request: Request) -> Reply:
    """There is an analysis for each thing that a follow-up may mean, the likeliest first."""
    if request.reading is not None:
        analysis, offered = chosen(request.reading, analyses)
        request = request._replace(min_confidence=0)
    else:
        analysis = likeliest(analyses, request.min_confidence)
        offered = analysis.offered()
    told = _present(question, analysis, offered, request)
    told.taught = [*analysis.taught]
    return told


def likeliest(analyses: list[Analysis], min_confidence: float) -> Analysis:
    """One that was taught goes before the others."""
    analyses = sorted(analyses, key=lambda each: not (each.taught and each.confidence == 1))
    best = max(each.confidence for each in analyses)
    least = max(best * (1 - _CLEARLY_BETTER), min_confidence)
    return next((each for each in analyses if each.confidence >= least), analyses[0])


def _present(question: str, analysis: Analysis, offered: list[Ranked], request: Request) -> Reply:
    presenter = Presenter(analysis)
    if analysis.refusal:
        return _declined(question, analysis.refusal, [], presenter, request)
    shown = presenter.interpretations(offered)
    if not offered or offered[0][0] < request.min_confidence:
        reason = reasons.for_declining(analysis, presenter)
        answering = [each for each, (_, own) in zip(shown, offered, strict=True) if own.gives_answer]
        return _declined(question, reason, answering, presenter, request)
    best = offered[0][1]
    if best.reason:
        return _declined(question, best.reason, shown[1:], presenter, request)
    page = Page(request.limit, request.offset, request.triples_limit, request.triples_offset)
    columns, answers, total, text, sparql, tree = presenter.told(best, page)
    if not total:
        declined = _declined(question, reasons.without_answer(best, presenter), shown, presenter, request)
        return declined.model_copy(update={"tree": tree})
    digest = _digest(best, answers, total)
    is_chosen = request.reading is not None or analysis.taught
    if not is_chosen and follow_ups.changes_nothing(presenter.question.text, request.context, digest):
        return _declined(question, _UNCHANGED, shown, presenter, request)
    return Reply(
        question=question,
        text=text,
        columns=columns,
        answers=answers,
        total=total,
        confidence=shown[0].confidence,
        reason=None,
        sparql=sparql,
        tree=tree,
        reading=shown[0],
        alternatives=shown[1:],
        context=follow_ups.context_of(
            analysis.search.question, presenter.spans(best), presenter.subjects(best), answers, total, digest
        ),
    )


def _digest(best: Candidate, answers: list[Answer], total: int) -> int:
    rows = [[cell and cell.label for cell in each.cells] for each in answers]
    return crc32(ascii((sorted(map(repr, named_in(best.query))), rows, total)).encode())


def _declined(
    question: str, reason: str, shown: list[Interpretation], presenter: Presenter, request: Request
) -> Reply:
    """A pronoun in the next question stands for this one's subject. A failed follow-up leaves the topic."""
    context = request.context
    if FOLLOWS not in presenter.question.text:
        context = follow_ups.context_of(presenter.question, *presenter.likeliest_subject(), [], 0)
    return Reply.declined(question, reason, shown).model_copy(update={"context": context})


def chosen(id: str, analyses: list[Analysis]) -> tuple[Analysis, list[Ranked]]:
    """With that reading first."""
    for analysis in analyses:
        presenter, offered, search = Presenter(analysis), analysis.offered(), analysis.search
        for at, (confidence, each) in enumerate(offered):
            if presenter.reading_id(each) == id:
                if each.reading and not (each.decoded or each.reading.query.qualified):
                    each = Candidate.of_reading(with_qualifiers(search, each.reading), search.executor)
                return analysis, [(confidence, each), *offered[:at], *offered[at + 1 :]]
    raise QuestionError(NO_SUCH_READING)
