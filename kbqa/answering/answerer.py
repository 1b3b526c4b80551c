"""From a question to its reply."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial
from math import inf

from kbqa.answering import follow_ups, relating, replying, verdicts
from kbqa.answering.adaptation import Adaptation, stored_adaptation
from kbqa.answering.follow_ups import Referent
from kbqa.answering.parsed import ParsedReply, contest_of
from kbqa.answering.paths import Paths
from kbqa.answering.ranking import Ranking, ranking_of
from kbqa.answering.readings import Search
from kbqa.answering.request import Request
from kbqa.answering.turns import Staged, finished, in_turns
from kbqa.answering.verdicts import Judged, Verdict
from kbqa.composing.choices import Composition
from kbqa.composing.contest import Contest, Plain
from kbqa.composing.decoding import decode
from kbqa.composing.gate import gate_row
from kbqa.composing.lexicon import Lexicon
from kbqa.errors import Unanswerable
from kbqa.limits import check_time
from kbqa.linking.links import Pruning
from kbqa.linking.question import Question
from kbqa.models.model import Model
from kbqa.models.perceptron import Perceptron
from kbqa.parsing import ranking as parsing
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.parser import Parser
from kbqa.query.execution import Executor
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot, Step
from kbqa.store.sqlite.resident import Resident, held_if_small

_SETTLED = 0.6
"""On the held-back domains, a first look with this confidence is as often right as a full one."""
_WIDE_STEPS_A_RELATION = 10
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
        self.lexicon = Lexicon(self.paths)
        self.is_warm = False
        self._resident: Resident | None = None
        self._parser: Parser | None = None

    def warm_up(self, graph: Snapshot, count: int) -> None:
        """Encode the commonest relations now, so that the first questions need not."""
        self._resident = self._resident or held_if_small(graph)
        relations = sorted(self.lexicon.relations.values(), key=lambda each: -each.facts)[:count]
        self.paths.schema.learn(graph, [relation.key for relation in relations])
        for relation in relations:
            for forward in (True, False):
                self.paths.warm_up(Step(relation.key, forward), graph)
        self.paths.warm_up_wide(graph, _WIDE_STEPS_A_RELATION * count)
        self.is_warm = True

    def executor(self, graph: Snapshot) -> Executor:
        return Executor(graph, self.paths.index)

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
        return finished(self.staged_reply(question, graph, request))

    def tree_reply(self, tree: object, graph: Snapshot, request: Request, now: date | None = None) -> Reply:
        # Imported here, since the tree's models take a while to build.
        from kbqa.answering import sent_trees

        graph = self._resident.over(graph) if self._resident else graph
        clock = datetime(now.year, now.month, now.day) if now else None
        executor = Executor(graph, self.paths.index, partial(check_time, request.deadline), clock)
        return sent_trees.reply(tree, executor, self.paths.schema, request)

    def replies(self, questions: Sequence[str], graph: Snapshot, request: Request) -> list[Reply]:
        return in_turns([self.staged_reply(question, graph, request) for question in questions])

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

    def contest(
        self, text: str, graph: Snapshot, deadline: float = inf
    ) -> tuple[Search, Verdict, parsing.Contest]:
        """The one-fact reading, and the parser's candidates beside it."""
        assert self.model.parser
        search = self._search(None, graph, deadline, Question(text, self.model.networks))
        verdict = verdicts.of_one_fact(None) if FOLLOWS in text else self.one_fact(search)
        self._parser = self._parser or Parser(search.executor, self.model.networks, self.paths.implied)
        return search, verdict, contest_of(search, verdict, self._parser, self.model.parser)

    def _parsed_reply(self, question: str, graph: Snapshot, request: Request, ranker: Perceptron) -> Reply:
        """A question that comes with a context may also be a new one."""
        alone, earlier = question.replace(FOLLOWS, " / "), follow_ups.earlier_questions(request.context)
        texts = dict.fromkeys([FOLLOWS.join([*earlier, alone]), alone])
        contests = [self.contest(text, graph, request.deadline) for text in texts]
        search, verdict, contest = max(contests, key=lambda each: max(each[2].chances(ranker), default=0))
        related = relating.reply(question, search, request)
        return related or ParsedReply(search, verdict, contest).reply(question, ranker, request)

    def staged_reply(self, question: str, graph: Snapshot, request: Request) -> Staged[Reply]:
        graph = self._resident.over(graph) if self._resident else graph
        networks, may_guess, judged = self.model.networks, not self.paths.has_known, []
        try:
            if self.model.parser_ranker:
                return self._parsed_reply(question, graph, request, self.model.parser_ranker)
            for text, referent in follow_ups.meanings(question, request.context, graph):
                searched = partial(self._search, referent, graph, request.deadline)
                parsed = Question(text, networks, may_guess)
                yield
                look = (yield from self.first_look(parsed, searched)) if may_guess else None
                if look is None:
                    parsed.tag_closely(networks)
                    yield
                    search = searched(parsed)
                    if related := relating.reply(question, search, request):
                        return related
                    yield
                    look = search, (yield from self._full_look(search))
                look[0].check_time()
                judged.append(look)
            yield
            return (yield from replying.reply(question, judged, request))
        except Unanswerable as reason:
            return Reply.declined(question, str(reason))


def _is_settled(verdict: Verdict) -> bool:
    best = verdict.ranking and verdict.ranking.readings[0][1]
    return bool(best and best.understanding.strongest.beyond < 0 and verdict.confidence > _SETTLED)
