"""Finds what a question with answers has to teach: the right one-fact paths, and its query."""

from typing import NamedTuple

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import Unanswerable
from kbqa.evaluation.questions import GoldQuestion
from kbqa.parsing.one_fact.facts import Fact
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.parser import Parse
from kbqa.query import tree as t
from kbqa.store.protocol import Snapshot
from kbqa.training.answer_search import solutions
from kbqa.training.judging import best_of, overlap
from kbqa.training.learned_aliases import Usage, skips_relation, usage_of
from kbqa.training.shifts import Example

_NAMESAKES = 8
_SURELY_BEYOND = 2.0
"""The logit that no single fact answers a question."""


class Solved(NamedTuple):
    example: Example | None = None
    """For the shifts."""
    query: t.Query | None = None
    usage: Usage | None = None
    is_beyond: bool = False
    """Whether it has a query, and that is more than one fact."""


class _OneFact(NamedTuple):
    example: Example | None = None
    exact: Fact | None = None
    """The best fitting one that gives just the answers."""
    beyond: float = 0.0


def solve(gold: GoldQuestion, plain: Answerer, adapted: Answerer, graph: Snapshot) -> Solved:
    """The shifts start from the plain networks. The parser that has learned most so far does the search."""
    search = plain.search(gold.question, graph)
    example, fact, beyond = _one_fact(gold, search)
    if not gold.answers:
        return Solved(example)
    if not (parse := parse_of(search, adapted)):
        return Solved(example)
    labels = adapted.parser(search.executor).labels
    if (
        fact
        and beyond < 0
        and not skips_relation(parse, own := fact.tree(plain.paths.index.ontology), labels)
    ):
        return Solved(example, own, usage_of(parse, [own], labels))
    queries = list(solutions(parse, gold, search.executor, adapted.parser_model))
    query = next((each for each in queries if not skips_relation(parse, each, labels)), None)
    is_beyond = query is not None and not _is_one_fact(query)
    # The answers of a harder question may overlap some path's by luck.
    example = None if is_beyond or beyond > _SURELY_BEYOND else example
    return Solved(example, query, usage_of(parse, queries, labels) if queries else None, is_beyond)


def parse_of(search: Search, answerer: Answerer) -> Parse | None:
    """None for a question that the parser cannot read."""
    try:
        return answerer.parse(search)
    except Unanswerable:
        return None


def is_answered(question: str, answerer: Answerer, graph: Snapshot) -> bool:
    return bool(answerer.reply(question, graph, Request()).answers)


def _is_one_fact(query: t.Query) -> bool:
    match query:
        case t.Follow(t.Follow(source, to_mediators=True)) | t.Follow(source):
            return isinstance(source, t.Things)
    return isinstance(query, t.Things | t.Instances)


def _one_fact(gold: GoldQuestion, search: Search) -> _OneFact:
    """Tries every path from the likeliest mention that has a right one."""
    if gold.rows and len(gold.rows[0]) > 1:
        return _OneFact()
    for span in search.mentions:
        offers = search.paths_from(search.links[span])
        facts = [[Fact(link.nodes, path) for link, _ in own[:_NAMESAKES]] for path, own in offers.items()]
        judged = [_best(own, gold, search) for own in facts]
        if offers and (any(right := best_of([score for score, _ in judged])) or not gold.answers):
            paths = search.paths
            menu = paths.menu(tuple(offers))
            understanding = paths.understand(search.question, span, menu)
            cosines = paths.score(understanding, menu).transformer
            _, _, bar, beyond = understanding.strongest
            names, meaning = [each.name for each in menu.profiles], paths.networks.spread(understanding)
            (score, fact), _ = max(zip(judged, cosines, strict=True), key=lambda each: (each[0][0], each[1]))
            example = Example(gold.question, meaning, bar, names, cosines, right)
            return _OneFact(example, fact if score == 1 else None, beyond)
    return _OneFact()


def _best(facts: list[Fact], gold: GoldQuestion, search: Search) -> tuple[float, Fact]:
    if not (facts[0].path and gold.answers):
        return 0.0, facts[0]
    judged = ((overlap(each, gold.answers, search.executor), each) for each in facts)
    return max(judged, key=lambda each: each[0])
