"""From a question to its reply: CFO's one-fact readings and the parser's queries, weighed by one ranker."""

from collections.abc import Sequence
from copy import copy
from datetime import date, datetime
from functools import partial
from math import inf
from zlib import crc32

from kbqa.answering import correcting, follow_ups, relating, replying
from kbqa.answering.adaptation import ATTACHMENT, Adaptation, stored_adaptation
from kbqa.answering.analysis import Analysis
from kbqa.answering.follow_ups import Referent
from kbqa.answering.qualified_names import without_qualifier
from kbqa.answering.request import Request
from kbqa.errors import Unanswerable
from kbqa.glossary.corrections import Fit
from kbqa.glossary.entries import Document, stored_document
from kbqa.glossary.filling import Mentions
from kbqa.glossary.glossary import Glossary
from kbqa.glossary.uses import Uses
from kbqa.glossary.words import Words
from kbqa.limits import DEFAULT_MIN_CONFIDENCE, check_time
from kbqa.linking.links import Pruning
from kbqa.linking.question import Question
from kbqa.models.model import Model
from kbqa.models.parser_inputs import MAX_QUESTION_PIECES
from kbqa.parsing.candidates import Candidate, candidates_of
from kbqa.parsing.decoding import MARGIN, WIDTH, Decoded, decode
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.paths import Paths
from kbqa.parsing.one_fact.ranking import Ranking, ranking_of
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.ownership import turns_owner_round
from kbqa.parsing.parser import Parse, Parser
from kbqa.parsing.ranking import CandidateSet
from kbqa.parsing.untranslated import query_ignores_language, reading_ignores_language
from kbqa.query.execution import Executor
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot, Step
from kbqa.store.sqlite.resident import Resident, held_if_small

EARLY_EXIT = 0.9
"""A one-fact reading that is this sure is answered without the parser."""
_HARDER = 0.1
"""A first look that is less sure goes straight to the parser: a second would not make it sure."""
_WIDE_STEPS_A_RELATION = 10


class Answerer:
    """Answers from one snapshot version. What it works out about the graph's relations is kept."""

    def __init__(self, model: Model, graph: Snapshot, adaptation: Adaptation | None = None) -> None:
        """By default, with what `kbqa train` stored."""
        self.model = model
        self.version, self._basis = graph.version, _basis_of(graph)
        self.glossary = Glossary(stored_document(graph))
        shifts, self._aliases, decoder, defers = adaptation or stored_adaptation(graph, model.networks)
        self._plain = Answerer(model, graph, Adaptation({})) if defers else None
        self.paths = Paths(graph, model.networks, shifts)
        self.parser_model = model.parser.with_decoder(decoder) if decoder else model.parser
        self.is_warm = False
        self._resident: Resident | None = None
        self._parser: Parser | None = None

    def for_version(self, graph: Snapshot) -> "Answerer":
        """What it has worked out is kept if only the glossary differs."""
        if _basis_of(graph) != self._basis:
            return Answerer(self.model, graph)
        answerer = self.with_glossary(stored_document(graph))
        answerer.version = graph.version
        return answerer

    def with_glossary(self, document: Document) -> "Answerer":
        answerer = copy(self)
        answerer.glossary = Glossary(document)
        return answerer

    def warm_up(self, graph: Snapshot, count: int) -> None:
        """Encode the commonest relations now, so that the first questions need not."""
        self._resident = self._resident or held_if_small(graph)
        relations = sorted(self.paths.implied.relations.values(), key=lambda each: -each.facts)[:count]
        self.paths.schema.learn(graph, [relation.key for relation in relations])
        for relation in relations:
            for forward in (True, False):
                self.paths.warm_up(Step(relation.key, forward), graph)
        self.paths.warm_up_wide(graph, _WIDE_STEPS_A_RELATION * count)
        self.parser(self.executor(graph)).schema.warm_up(graph, self.paths.index, relations)
        if self._plain:
            self._plain._resident = self._resident
            self._plain.warm_up(graph, count)
        self.is_warm = True

    def executor(self, graph: Snapshot) -> Executor:
        return Executor(graph, self.paths.index)

    def parser(self, executor: Executor) -> Parser:
        if self._parser is None:
            self._parser = Parser(executor, self.model.networks, self.paths.implied, self._aliases)
        return self._parser

    def view(self, graph: Snapshot) -> Snapshot:
        """The graph as questions read it."""
        return self.glossary.values.over(self._resident.over(graph) if self._resident else graph)

    def replies(self, questions: Sequence[str], graph: Snapshot, request: Request) -> list[Reply]:
        return [self.reply(question, graph, request) for question in questions]

    def tree_reply(self, tree: object, graph: Snapshot, request: Request, now: date | None = None) -> Reply:
        # Imported here, since the tree's models take a while to build.
        from kbqa.answering import sent_trees

        graph = self._resident.over(graph) if self._resident else graph
        clock = datetime(now.year, now.month, now.day) if now else None
        executor = Executor(graph, self.paths.index, partial(check_time, request.deadline), clock)
        return sent_trees.reply(tree, executor, self.paths.schema, request)

    def reply(self, question: str, graph: Snapshot, request: Request) -> Reply:
        graph = self.view(graph)
        try:
            reply = self._reply(question, graph, request)
        except Unanswerable as reason:
            reply = Reply.declined(question, str(reason))
        if request.context and (reply.reason or not reply.context):
            search = self.search_for(question, graph, request)
            reply.context = follow_ups.after_no_reading(search, reply.context or request.context)
        return reply

    def _reply(self, question: str, graph: Snapshot, request: Request) -> Reply:
        is_relating = relating.has_cue(question) and not self._corrected(question, graph, request)
        if is_relating and (
            related := relating.reply(question, self.search_for(question, graph, request), request)
        ):
            return related
        analyses = self.analyses(question, graph, request)
        return replying.reply(question, analyses, request)

    def analyses(self, question: str, graph: Snapshot, request: Request) -> list[Analysis]:
        """Of each thing that it may mean, the likeliest first."""
        analyses: list[Analysis] = []
        for text, referent in follow_ups.meanings(question, request.context, graph):
            uncorrected = partial(self.uncorrected, text, graph, request, referent)
            if corrected := self._corrected(text, graph, request, referent):
                analyses += correcting.analyses(*corrected, uncorrected, request.reading is not None)
            else:
                analyses.append(uncorrected())
            analyses[-1].search.check_time()
        return analyses

    def uncorrected(
        self, text: str, graph: Snapshot, request: Request, referent: Referent | None = None
    ) -> Analysis:
        """Only the parser knows the defined words."""
        words, hints = self.glossary.words, self.glossary.hints
        if words.may_be_in(text) and (
            defined := self._with(words, self.search_for(text, graph, request, referent))
        ):
            return defined
        for answerer in filter(None, (self._plain, self)):
            plain = answerer.analysis(text, graph, request.deadline, referent)
            if plain.confidence >= DEFAULT_MIN_CONFIDENCE:
                return plain
        hinted = self._with(hints, plain.search) if hints.may_be_in(text) else None
        return hinted if hinted and hinted.confidence >= DEFAULT_MIN_CONFIDENCE else plain

    def analysis(
        self, text: str, graph: Snapshot, deadline: float = inf, referent: Referent | None = None
    ) -> Analysis:
        networks = self.model.networks
        question = Question(text, networks, may_guess=not self.paths.has_known)
        has_students = self.has_students(question)
        is_plain = has_students and self.seems_one_fact(question)
        is_harder = has_students and not is_plain
        for is_hasty in (True, False) if is_plain else (False,):
            if not is_hasty:
                question.tag_closely(networks)
            known = referent and referent.link(question, graph)
            search = Search(question, graph, self.paths, "focused", deadline, known, is_hasty, is_harder)
            ranking = None if FOLLOWS in text else ranking_of(search, self.model)
            if ranking and _may_exit(ranking, search):
                best = Candidate.of_reading(ranking.best, search.executor)
                return Analysis(search, [(ranking.confidence, best)], ranking)
            if ranking and ranking.confidence < _HARDER:
                break
        if shorter := without_qualifier(search, self.parser(search.executor).schema):
            return self.analysis(shorter[0], graph, deadline, shorter[1])
        parsed = self.candidates(search, ranking)
        return Analysis(search, parsed.ranked(self.model.ranker), parsed.one_fact, parsed)

    def has_students(self, question: Question) -> bool:
        """They know no relation by its id, and no follow-up."""
        return not (self.paths.has_known or FOLLOWS in question.text) and bool(question.words)

    def seems_one_fact(self, question: Question) -> bool:
        """To the students."""
        guess = self.model.networks.guess(question.embedded, question.pieces_of(question.likeliest[0]))
        return guess.strongest.beyond < 0

    def search(self, question: str, graph: Snapshot, pruning: Pruning = "focused") -> Search:
        return Search(Question(question, self.model.networks), graph, self.paths, pruning)

    def one_fact(self, search: Search) -> Ranking | None:
        return ranking_of(search, self.model)

    def uses(self, words: Words, search: Search) -> list[Uses]:
        """The ways to show the question's defined words to the parser. None if it has none."""
        schema = self.parser(search.executor).schema
        return Uses.ways(words.uses(search, schema), search.question, schema)

    def parse(self, search: Search, uses: Uses | None = None) -> Parse:
        question, executor = search.question, search.executor
        if len(question.pieces.ids) > MAX_QUESTION_PIECES:
            raise Unanswerable("The question is too long to read reliably. Shorten it, or ask it in parts.")
        if not question.words:
            raise Unanswerable("The question names nothing that is in the graph. Ask it in words.")
        additions = uses.additions if uses else None
        return self.parser(executor).prepare(question, executor, search.plain_links, additions=additions)

    def decoded(
        self, parse: Parse, uses: Uses | None = None, width: int = WIDTH, margin: float = MARGIN
    ) -> list[Decoded]:
        decoded = [
            each
            for each in decode(parse, self.parser_model, width, margin)
            if not (each.query and turns_owner_round(each.query, parse))
        ]
        return uses.expanded(decoded, parse) if uses else decoded

    def candidates(self, search: Search, one_fact: Ranking | None, uses: Uses | None = None) -> CandidateSet:
        parse = self.parse(search, uses)
        decoded = self.decoded(parse, uses)
        decoded = [each for each in decoded if not query_ignores_language(each, parse, search.executor)]
        if one_fact and reading_ignores_language(one_fact.best, search, parse):
            one_fact = None
        search.check_time()
        found = candidates_of(decoded, one_fact and one_fact.best, search.executor)
        return CandidateSet(parse, self.parser(search.executor).labels, decoded, found, one_fact)

    def search_for(
        self, text: str, graph: Snapshot, request: Request, referent: Referent | None = None
    ) -> Search:
        question = Question(text, self.model.networks)
        known = referent and referent.link(question, graph)
        return Search(question, graph, self.paths, deadline=request.deadline, known=known)

    def _with(self, words: Words, search: Search) -> Analysis | None:
        """None if the question uses none of them, or asks too much of a hint."""
        if not (ways := self.uses(words, search)):
            return None
        if total := ways[0].bare_total():
            return Analysis(search, [(1.0, Candidate(total))], None, taught=ways[0].keys)
        tried = []
        for uses in ways:
            parsed = self.candidates(search, None, uses)
            ranked = parsed.ranked(self.model.ranker)
            if ranked and not uses.may_answer(ranked[0][1].query):
                return None
            tried.append(Analysis(search, ranked, None, parsed, uses.keys))
            if tried[-1].confidence >= DEFAULT_MIN_CONFIDENCE:
                break
        return max(tried, key=lambda each: each.confidence)

    def _corrected(
        self, text: str, graph: Snapshot, request: Request, referent: Referent | None = None
    ) -> tuple[Fit, Search] | None:
        corrections = self.glossary.corrections
        if not (worded := corrections.worded_like(text)):
            return None
        search = self.search_for(text, graph, request, referent)
        fit = corrections.best(worded, Mentions(search))
        return (fit, search) if fit else None


def _may_exit(ranking: Ranking, search: Search) -> bool:
    is_sure = ranking.confidence >= EARLY_EXIT and not (ranking.support.is_narrowed or search.is_harder)
    return is_sure and not reading_ignores_language(ranking.best, search)


def _basis_of(graph: Snapshot) -> object:
    """All that an answerer works anything out from, but for the glossary."""
    return (
        graph.edition,
        graph.info().format_version,
        graph.aliases,
        crc32(graph.attachment(ATTACHMENT) or b""),
    )
