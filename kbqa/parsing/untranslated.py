"""A query may not pass over a language that the question names, and answer in English."""

from collections.abc import Callable

from kbqa.linking.languages import is_target, languages_in
from kbqa.linking.question import Question, Span
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.parsing.parser import Parse
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.schema import label_stems
from kbqa.vocabulary import FOREIGN, language_rank


def query_ignores_language(decoded: Decoded, parse: Parse, executor: Executor) -> bool:
    count = len(parse.options.items)

    def is_used(span: Span) -> bool:
        typed = [at - count for at in decoded.tokens if at >= count]
        is_typed = bool(typed) and min(typed) <= parse.question.pieces_of(span).start <= max(typed)
        return is_typed or not _matching(span, parse).isdisjoint(decoded.tokens)

    unused = _unused(is_used, parse.question, executor)
    return any(
        decoded.query and _is_needed(span, decoded.query, parse.question, executor, parse) for span in unused
    )


def reading_ignores_language(reading: Reading, search: Search, parse: Parse | None = None) -> bool:
    question, executor, relations = search.question, search.executor, search.paths.schema.relations

    def is_used(span: Span) -> bool:
        stems = label_stems(question.as_typed(span))
        is_label = any(stems <= label_stems(relations[key].label) for key, _ in reading.query.path)
        return is_label or reading.link.span.overlaps(span)

    return any(
        _is_needed(span, reading.query.tree(executor.index.ontology), question, executor, parse)
        for span in _unused(is_used, question, executor)
    )


def _unused(is_used: Callable[[Span], bool], question: Question, executor: Executor) -> list[Span]:
    """A follow-up may leave the language of the question before it behind."""
    return [
        span
        for span, tag in languages_in(question, executor.index).items()
        if language_rank(tag) == FOREIGN
        and question.characters(span)[0] > question.text.rfind(FOLLOWS)
        and not is_used(span)
    ]


def _is_needed(
    span: Span, query: t.Query, question: Question, executor: Executor, parse: Parse | None
) -> bool:
    """The birthplace of "the French painter X" needs no French, if the graph knows of France."""
    if is_target(span, question) or isinstance(query, t.Things):  # a thing stands for its description
        return True
    keys = {parse.options.items[at].key for at in _matching(span, parse)} if parse else set()
    if parse and keys and keys <= parse.translations.by_key.keys():
        return True
    steps = (each.path[-1] for each in t.descendants(query) if isinstance(each, t.Follow))
    return any(executor.index.may_be_translated(step, executor.graph) for step in steps)


def _matching(span: Span, parse: Parse) -> set[int]:
    """The places of the items that these words name or spell."""
    edges = parse.encoded.edges
    return {*edges[:, len(edges) + parse.question.pieces_of(span).start].nonzero()[0].tolist()}
