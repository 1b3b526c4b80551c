"""From a question to its reply."""

from collections.abc import Callable, Sequence
from functools import partial

from kbqa.answering import follow_ups, reasons, relating, verdicts
from kbqa.answering.adaptation import Adaptation, stored_adaptation
from kbqa.answering.conditions import with_conditions
from kbqa.answering.follow_ups import Referent
from kbqa.answering.paths import Paths
from kbqa.answering.presenting import Presenter
from kbqa.answering.ranking import Ranking, ranking_of
from kbqa.answering.readings import Reading, Search
from kbqa.answering.request import Request
from kbqa.answering.turns import Staged, finished, in_turns
from kbqa.answering.verdicts import Judged, Verdict
from kbqa.composing.choices import Composition
from kbqa.composing.contest import Contest, Plain
from kbqa.composing.decoding import decode
from kbqa.composing.gate import gate_row
from kbqa.composing.lexicon import Lexicon
from kbqa.errors import QuestionError
from kbqa.linking.links import Pruning
from kbqa.linking.question import Question
from kbqa.models.model import Model
from kbqa.query.scales import Unanswerable
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot, Step

_SETTLED, _SETTLED_ALONE, _ALONE = 0.75, 0.6, 0.9
"""A first look stands with the first confidence, or with the second if its reading has the third chance.

On the held-back domains it then all but always gives the answer of a full look.
"""
_MAX_COMPOSED_WORDS = 48
"""The decoder's work grows with the words and their names, and no supported question is this long."""


class Answerer:
    """Answers from one snapshot version. What it works out about the graph's relations is kept."""

    def __init__(self, model: Model, graph: Snapshot, adaptation: Adaptation | None = None) -> None:
        """By default, with what `kbqa train` stored."""
        self.model = model
        self.version = graph.version
        adaptation = adaptation or stored_adaptation(graph, model.networks)
        self.composer = adaptation.composer or model.composer
        self.paths = Paths(graph, model.networks, adaptation.shifts)
        self.lexicon = Lexicon(self.paths, graph.relations())

    def warm_up(self, graph: Snapshot, count: int) -> None:
        """Encode the commonest relations now, so that the first questions need not."""
        relations = sorted(self.lexicon.relations.values(), key=lambda each: -each.facts)[:count]
        self.paths.schema.learn(graph, [relation.key for relation in relations])
        for relation in relations:
            for forward in (True, False):
                self.paths.warm_up(Step(relation.key, forward), graph)

    def search(self, question: str, graph: Snapshot, pruning: Pruning = "focused") -> Search:
        return Search(Question(question, self.model.networks), graph, self.paths, pruning)

    def rank(self, search: Search) -> Ranking | None:
        return finished(ranking_of(search, self.model))

    def one_fact(self, search: Search) -> Verdict:
        return verdicts.of_one_fact(self.rank(search))

    def plain(self, search: Search, verdict: Verdict) -> Plain | None:
        """The one-fact verdict, as it enters the contest."""
        if verdict.ranking is None:
            return None
        logit = self.composer.gate.logit(gate_row(search, verdict.ranking, self.lexicon))
        return Plain(verdict.rated[0].query, verdict.confidence, logit)

    def reply(self, question: str, graph: Snapshot, request: Request) -> Reply:
        return finished(self._reply(question, graph, request))

    def replies(self, questions: Sequence[str], graph: Snapshot, request: Request) -> list[Reply]:
        return in_turns([self._reply(question, graph, request) for question in questions])

    def first_look(self, question: Question, searched: Callable[..., Search]) -> Staged[Judged | None]:
        """A hasty search and its verdict, unless they leave doubt."""
        if not question.words or relating.has_cue(question):
            return None
        guess = self.model.networks.guess(question.embedded, question.pieces_of(question.likeliest[0]))
        if guess.strongest.beyond > 0:
            return None
        yield
        search = searched(question, is_hasty=True)
        yield
        verdict = verdicts.of_one_fact((yield from ranking_of(search, self.model)))
        plain = self.plain(search, verdict) if _is_settled(verdict) else None
        return (search, verdict) if plain and plain.gate < 0 else None

    def _search(
        self,
        referent: Referent | None,
        graph: Snapshot,
        deadline: float,
        question: Question,
        is_hasty: bool = False,
    ) -> Search:
        known = referent and referent.link(question, graph)
        return Search(question, graph, self.paths, "focused", deadline, known, is_hasty)

    def _full_look(self, search: Search) -> Staged[Verdict]:
        verdict = verdicts.of_one_fact((yield from ranking_of(search, self.model)))
        plain = self.plain(search, verdict)
        if (plain and plain.gate < 0) or not 0 < len(search.question.words) <= _MAX_COMPOSED_WORDS:
            return verdict
        yield
        composition = Composition(search, self.lexicon)
        yield
        decoded = decode(composition, self.composer.decoder)
        yield
        contest = Contest(composition, decoded, plain)
        return verdicts.contested(verdict, contest, composition.mentions, self.composer.chooser)

    def _reply(self, question: str, graph: Snapshot, request: Request) -> Staged[Reply]:
        try:
            judged = []
            for text, referent in follow_ups.meanings(question, request.context, graph):
                searched = partial(self._search, referent, graph, request.deadline)
                parsed, look = Question(text, self.model.networks, not self.paths.has_known), None
                yield
                if not self.paths.has_known:
                    look = yield from self.first_look(parsed, searched)
                if look is None:
                    parsed.tag_closely(self.model.networks)
                    yield
                    search = searched(parsed)
                    if related := relating.reply(question, search, request.limit, request.offset):
                        return related
                    yield
                    look = search, (yield from self._full_look(search))
                look[0].check_time()
                judged.append(look)
            yield
            if request.reading is not None:
                return _present(
                    question, *_chosen(request.reading, judged), request._replace(min_confidence=0)
                )
            return _present(question, *follow_ups.likeliest(judged), request)
        except Unanswerable as reason:
            return Reply.declined(question, str(reason))


def _is_settled(verdict: Verdict) -> bool:
    if verdict.ranking is None or verdict.ranking.readings[0][1].understanding.strongest.beyond > 0:
        return False
    return verdict.confidence > (_SETTLED_ALONE if verdict.ranking.readings[0][0] > _ALONE else _SETTLED)


def _present(question: str, search: Search, verdict: Verdict, request: Request) -> Reply:
    if not verdict.rated:
        return Reply.declined(question, reasons.nothing_named(search))
    presenter, best = Presenter(search), verdict.rated[0]
    shown = presenter.interpretations([best, *verdict.alternatives()])
    if best.confidence < request.min_confidence:
        return Reply.declined(question, reasons.too_doubtful(search, verdict, presenter), shown)
    answers, total, sparql = presenter.answers(best.query, request.limit, request.offset)
    if not total:
        return Reply.declined(question, f"The graph has no match for {presenter.sought(best.query)}.", shown)
    subjects = [shown[0].subject] if best.link and len(best.link.nodes) == 1 else presenter.subjects(best)
    return Reply(
        question=question,
        text=presenter.sentence(best.query, answers, total),
        answers=answers,
        total=total,
        confidence=shown[0].confidence,
        reason=None,
        sparql=sparql,
        reading=shown[0],
        alternatives=shown[1:],
        context=follow_ups.context_of(search.question, best.spans, subjects, answers, total),
    )


def _chosen(id: str, judged: list[Judged]) -> Judged:
    """With that reading first."""
    for search, verdict in judged:
        presenter, rated = Presenter(search), verdict.rated
        for at, each in enumerate(rated):
            if presenter.reading_id(each) == id:
                if isinstance(each.source, Reading):
                    each = each._replace(query=with_conditions(search, each.source).query)
                return search, verdict._replace(rated=[each, *rated[:at], *rated[at + 1 :]])
    raise QuestionError(
        "This question has no reading with that id. Ask it without one, and take an id from the reply."
    )
