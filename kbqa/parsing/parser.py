"""Sets up what the parser needs for one question."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbqa.linking.links import Link
from kbqa.linking.question import Question, Span
from kbqa.models.parser_inputs import Encoded
from kbqa.models.runtime import Networks
from kbqa.parsing.features import Features
from kbqa.parsing.grammar import Grammar
from kbqa.parsing.items import Gatherer
from kbqa.parsing.labels import Labels, LearnedLabels
from kbqa.parsing.options import Options
from kbqa.parsing.rules import Rule
from kbqa.parsing.schema import SchemaGraph
from kbqa.parsing.table_names import TableNames
from kbqa.parsing.translations import Translations, translations_for
from kbqa.parsing.virtual import Additions
from kbqa.query.execution import Executor
from kbqa.query.implied import Implied
from kbqa.query.tree import Query


class Parse(NamedTuple):
    question: Question
    options: Options
    encoded: Encoded
    translations: Translations

    def start(self) -> Rule[Query]:
        query: Query = self.translations.expanded((yield from Grammar(self.options, self.question).query()))
        return query


class Parser:
    """For one version of a graph."""

    def __init__(
        self,
        executor: Executor,
        networks: Networks,
        implied: Implied | None = None,
        aliases: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`aliases` are those that training found, by relation id."""
        self.schema = schema = SchemaGraph(executor, implied or Implied(executor.graph, executor.index))
        self.labels = LearnedLabels(schema, networks, aliases) if aliases else Labels(schema, networks)
        self._table_names = TableNames(schema, executor)

    def prepare(
        self,
        question: Question,
        executor: Executor,
        links: dict[Span, list[Link]] | None = None,
        wanted: frozenset[int] = frozenset(),
        additions: Additions | None = None,
    ) -> Parse:
        schema, labels = self.schema, self.labels
        links = self._table_names.added_to(links, question, executor.graph)
        items = Gatherer(question, executor, schema, labels).items(links, wanted)
        translations = translations_for(question, items, schema, executor)
        for each in filter(None, (translations.additions, additions)):
            schema = each.schema(schema)
            items, labels = each.items(items), labels.beside(schema)
        encoded = Features(question, items, schema, labels, executor.index).encoded()
        if additions:
            additions.respell(encoded, items, question, labels)
        return Parse(question, Options(items, len(question.pieces.ids), schema), encoded, translations)
