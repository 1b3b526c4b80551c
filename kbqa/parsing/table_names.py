"""Links "students" to the table `stu`. The index of names knows a table only by its stored label."""

from kbqa import english, names
from kbqa.linking.links import Link, Match, content_spans, link, whole_key
from kbqa.linking.numbers import Links
from kbqa.linking.question import Question
from kbqa.parsing.schema import SchemaGraph
from kbqa.query.execution import Executor
from kbqa.store.protocol import Node, Snapshot


class TableNames:
    """Of one version of a graph."""

    def __init__(self, schema: SchemaGraph, executor: Executor) -> None:
        self._named: dict[str, tuple[Node, str, Match]] = {}
        for key, node in executor.nodes(schema.tables).items():
            for noun in {schema.type_labels[key], schema.profiles.noun(node.label)}:
                if whole_key(noun) != whole_key(node.label) and (words := names.words(noun)):
                    for plural in english.plurals(words):
                        self._named[names.key_of(plural)] = node, noun, Match.INFLECTED
                    self._named[whole_key(noun)] = node, noun, Match.NAME

    def added_to(self, links: Links | None, question: Question, graph: Snapshot) -> Links | None:
        """`links` is None if the question has not been linked yet, and is not changed."""
        for span in content_spans(question) if self._named else ():
            if found := self._named.get(names.key_of(question.words_of(span))):
                node, noun, match = found
                links = link(question, graph) if links is None else links
                others = [each for each in links.get(span, ()) if each.nodes != (node.key,)]
                table = Link(span, (node.key,), node.kind, noun, match, node.prominence)
                links = links | {span: sorted([table, *others], key=lambda each: each.match)}
        return links
