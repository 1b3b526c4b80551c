"""Makes a correction of a question from a reading, a tree or its answers, or one that declines it."""

from collections.abc import Sequence

from kbqa.answering import follow_ups, replying
from kbqa.answering.analysis import Analysis
from kbqa.answering.answerer import Answerer
from kbqa.answering.presenting import Presenter
from kbqa.answering.request import Request
from kbqa.errors import InputError, Unanswerable
from kbqa.glossary.corrections import Corrections
from kbqa.glossary.entries import Alias, Correction, Document
from kbqa.glossary.filling import Mentions
from kbqa.glossary.templates import read_tree, with_holes, wording
from kbqa.limits import MAX_TREE_ITEMS
from kbqa.linking.links import Match
from kbqa.messages import either
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.readings import Search
from kbqa.query import tree as t
from kbqa.query.execution import Page
from kbqa.store.protocol import Snapshot
from kbqa.teaching.accounting import Account
from kbqa.teaching.expected import Expected
from kbqa.teaching.luck import may_be_luck
from kbqa.teaching.slots import slots_in
from kbqa.teaching.solving import solutions
from kbqa.teaching.vocabulary import words_in
from kbqa.tree_json.writing import to_json

_MAX_PROPOSED = 5
_NOT_FOUND = (
    "No reading of this question gives exactly these answers. Check that they are all of them, are spelled "
    "as in the graph, and stand in any order that it asks for. "
) + either(
    "Or give another wording with --same-as, say what its words mean with `kbqa define`, or use --tree.",
    "Or give another wording that means the same, or say what its words mean in the glossary.",
)


class Undecided(InputError):
    def __init__(self, corrections: Sequence[Correction]) -> None:
        super().__init__(
            "The answers do not settle the reading. Teach this question by itself, to choose one."
        )
        self.corrections = corrections


class Corrector:
    """For one question. Its methods raise Unanswerable for one that cannot be read at all."""

    def __init__(self, question: str, answerer: Answerer, graph: Snapshot, request: Request) -> None:
        self._question, self._answerer, self._request = question, answerer, request
        self._graph = answerer.view(graph)
        self._meanings = follow_ups.meanings(question, request.context, self._graph)

    def by_reading(self, id: str) -> Correction:
        request = self._request._replace(reading=id)
        analysis, offered = replying.chosen(id, self._answerer.analyses(self._question, self._graph, request))
        candidate, search = offered[0][1], analysis.search
        # The reply may show the plainer of two queries with the same rows.
        shown = Presenter(analysis).told(candidate, Page(1, triples_limit=0))
        query = candidate.query
        if candidate.reading and candidate.reading.query.is_overview:
            query = t.Things(candidate.reading.query.anchors)
        return self._correction(read_tree(shown.tree, search.executor) if shown.tree else query, search)

    def by_tree(self, tree: object) -> Correction:
        """Of the things that a follow-up may mean, it is for the one that has most of the tree's names."""
        searches = [
            self._answerer.search_for(text, self._graph, self._request, own) for text, own in self._meanings
        ]
        query = read_tree(tree, searches[0].executor)
        searches[0].executor.run(query, Page(1, triples_limit=0))
        return max((self._correction(query, search) for search in searches), key=lambda each: len(each.slots))

    def by_answers(self, expected: Expected) -> Correction:
        """Raises Undecided if several ask different things and are about as likely, or the best is doubtful.

        One that may give the answers by luck holds for this question alone.
        """
        if not (found := solutions(self._uncorrected(), expected, self._answerer)):
            raise InputError(_NOT_FOUND)
        corrections = [self._correction(each.query, each.search) for each in found[:_MAX_PROPOSED]]
        if found[1:] or found[0].is_doubtful:
            raise Undecided(corrections)
        (best,) = corrections
        return best.alone() if may_be_luck(found[0], expected, len(best.slots)) else best

    def by_wording(self, other: str) -> Correction:
        """As another question is answered, which names the same things."""
        reply = self._answerer.reply(other, self._graph, self._request._replace(limit=1, context=None))
        if not (reply.answers and reply.tree):
            raise InputError(f"The other wording has no query to take. {reply.reason or ''}".strip())
        return self.by_tree(reply.tree)

    def declining(self) -> Correction:
        """Its slots are the names that the model takes from it, since those are known to be names."""
        try:
            analysis = replying.likeliest(self._uncorrected(), self._request.min_confidence)
        except Unanswerable:
            return Correction(question=self._meanings[0][0], decline=True)
        search = analysis.search
        nodes = [node for _, best in analysis.ranked[:1] for node in t.descendants(best.query)]
        tagged = [t.Things(each.nodes) for each in search.links.get(search.question.likeliest[0], ())[:1]]
        mentions = Mentions(search)
        slots = slots_in(nodes, mentions, Match.DEMONYM) or slots_in(tagged, mentions, Match.DEMONYM)
        return self._checked(Correction(question=search.question.text, decline=True, slots=slots), search)

    def _uncorrected(self) -> list[Analysis]:
        answerer = self._answerer
        return [answerer.uncorrected(text, self._graph, self._request, own) for text, own in self._meanings]

    def _correction(self, query: t.Query, search: Search) -> Correction:
        if (tree := to_json(query, search.executor)) is None:
            raise InputError(
                f"This reading lists more than {MAX_TREE_ITEMS:,} things, and so cannot be kept."
            )
        slots, words = slots_in([*t.descendants(query)], Mentions(search)), self._words(query, search)
        return self._checked(
            Correction(question=search.question.text, tree=tree, slots=slots, words=words), search
        )

    def _checked(self, correction: Correction, search: Search) -> Correction:
        """It holds alone unless its own names fill its slots just as they were taught."""
        own, text = Corrections([correction]), correction.question
        asked = search if search.known else self._answerer.search_for(text, self._graph, self._request)
        fit = own.best(own.worded_like(text), Mentions(asked))
        if not (fit and fit.choices and fit.match < Match.PART):
            return correction.alone()
        fillers = [each.tree for each in fit.choices[0]]
        is_same = (
            correction.decline or to_json(fit.template.filled(fillers), search.executor) == correction.tree
        )
        return correction if is_same and len(fit.choices) == 1 else correction.alone()

    def _words(self, query: t.Query, search: Search) -> list[Alias]:
        answerer, question = self._answerer, search.question
        if FOLLOWS in question.text or answerer.glossary.words.may_be_in(question.text):
            return []
        try:
            items = answerer.parse(search).options.items
        except Unanswerable:
            return []
        parser = answerer.parser(search.executor)
        return words_in(
            query, question, Account(question, items, parser, search.executor), parser.schema, parser.labels
        )


def with_corrections(
    document: Document, new: Sequence[Correction], answerer: Answerer, graph: Snapshot
) -> Document:
    """Each takes the place of the earlier ones that read its question or its wording in another way."""
    by_wording: dict[object, list[Correction]] = {}
    kept = {each.key: each for each in document.corrections}
    for each in kept.values():
        by_wording.setdefault(_wording(each), []).append(each)
    for later in new:
        for earlier in by_wording.setdefault(_wording(later), []):
            if kept.get(earlier.key) is earlier and _contradict(earlier, later, answerer, graph):
                del kept[earlier.key]
        kept.pop(later.key, None)
        kept[later.key] = later
        by_wording[_wording(later)].append(later)
    return document.model_copy(update={"corrections": [*kept.values()]})


def _wording(correction: Correction) -> object:
    """One wording may mean one thing of a city, and another of a state."""
    return wording(correction), tuple((slot.role, *slot.types) for slot in correction.slots)


def _contradict(one: Correction, other: Correction, answerer: Answerer, graph: Snapshot) -> bool:
    """A reading stands beside a decline if it has no answer for the declined question."""
    if one.decline == other.decline:
        return with_holes(one) != with_holes(other)
    reading, declined = (other, one) if one.decline else (one, other)
    taught = answerer.with_glossary(Document(corrections=[reading]))
    reply = taught.reply(declined.question, graph, Request(limit=1, triples_limit=0))
    return bool(reply.answers and reply.taught)
