"""Where a question names a language, the parser is shown such relations as "name in German"."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kbqa.linking.languages import is_target, languages_in
from kbqa.linking.links import Match
from kbqa.linking.question import Question, Span
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.items import Item
from kbqa.parsing.rules import Malformed
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.parsing.virtual import Additions, Virtual, virtual_key
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.languages import is_within, language_names
from kbqa.query.schema import label_stems
from kbqa.store.protocol import Snapshot, Step
from kbqa.values import ValueKind
from kbqa.vocabulary import Role, precedence, role_of

_FIRST_NUMBER = 10_000
"""Defined words take the lower ones."""
_TEXTS = Shape(kind=ValueKind.TEXT)


class Translation(NamedTuple):
    step: Step
    language: str
    virtual: Virtual
    is_note: bool


class Translations(NamedTuple):
    by_key: Mapping[int, Translation]

    @property
    def additions(self) -> Additions | None:
        """The language's name stays an item too, since it may be a thing of the graph."""
        return (
            Additions({key: each.virtual for key, each in self.by_key.items()}, ()) if self.by_key else None
        )

    def expanded(self, tree: Any) -> Any:
        """The parser's tree, with the graph's own relations."""
        if not self.by_key:
            return tree
        match tree:
            case t.Follow(source, ((key, True),)) if own := self.by_key.get(key):
                return t.Follow(self.expanded(source), (own.step,), language=own.language)
            case t.Follow(_, ((key, _),)) | t.Owners((key, _)) if key in self.by_key:
                raise Malformed
            case t.Compare(_, t.Follow(_, ((key, _),)), t.Things()) | t.Compare(
                _, t.Things(), t.Follow(_, ((key, _),))
            ) if key in self.by_key and self.by_key[key].is_note:
                # A foreign name is linked to its thing, and would be compared as the English one.
                raise Malformed
        return t.rebuilt(tree, self.expanded)

    def folded(self, tree: Any) -> Any:
        """A gold tree, as the parser has to write it."""
        tree = t.rebuilt(tree, self.folded)
        for key, own in self.by_key.items() if isinstance(tree, t.Follow) else ():
            if (tree.path, tree.language) == ((own.step,), own.language):
                return replace(tree, path=(Step(key, True),), language=None)
        return tree


def translations_for(
    question: Question, items: Sequence[Item], schema: SchemaGraph, executor: Executor
) -> Translations:
    """Where the graph has a "French name" of its own, that is meant."""
    found = [
        Translation(step, tag, Virtual(label, start, _TEXTS), executor.index.ontology.is_note(step.relation))
        for tag in _asked_languages(question, items, executor)
        for step, own, start in _steps_to_texts(tag, items, schema, executor)
        for label in [f"{own} in {language_names()[tag].lower()}"]
        if not any(
            each.sort is Sort.RELATION and label_stems(each.label) == label_stems(label) for each in items
        )
    ]
    return Translations({virtual_key(_FIRST_NUMBER + at): each for at, each in enumerate(found)})


def _asked_languages(question: Question, items: Sequence[Item], executor: Executor) -> list[str]:
    """Of the graph's. None is asked for in "the French Revolution", or in "the broader term of French"."""
    names = {each.link.span for each in items if each.link and each.link.match <= Match.ALIAS}
    found = {
        span: tag
        for span, tag in languages_in(question, executor.index).items()
        if any(is_within(each, tag) for each in executor.index.languages)
        and not any(name.holds(span) for name in names - {span})
    }
    is_asked = any(span not in names or _may_ask(span, question) for span in found)
    return [*dict.fromkeys(found.values())] if is_asked else []


def _may_ask(span: Span, question: Question) -> bool:
    """As in "in French", "to French", "the French name" and "the French for"."""
    before, after = ["", *question.words][span.start], [*question.words, ""][span.stop]
    qualifies = span.stop in question.content or after in ("for", "name", "names")
    return qualifies or is_target(span, question) or before == "to"


def _steps_to_texts(
    language: str, items: Sequence[Item], schema: SchemaGraph, executor: Executor
) -> Iterator[tuple[Step, str, Shape]]:
    """Each with its label, and where it starts."""
    graph, index = executor.graph, executor.index
    relations = {Step(each.key, True): each.label for each in items if each.sort is Sort.RELATION}
    if schema.name_step:
        steps = frozenset([*relations, *(step.reversed() for step in relations)])
        yield _name_step(language, items, graph), "name", Shape(None, steps, ValueKind.THING)
    for step, label in relations.items():
        if index.may_be_translated(step, graph):
            yield step, label, schema.ends[step.reversed()]


def _name_step(language: str, items: Sequence[Item], graph: Snapshot) -> Step:
    """Of several relations that give names, the one that names the surest thing in that language."""
    naming = sorted((id for id in graph.relation_keys if role_of(id) is Role.NAME), key=precedence)
    keys, things = [graph.relation_keys[id] for id in naming], [each.nodes[0] for each in items if each.link]

    def first_named(key: int) -> int:
        named = (
            thing for thing, name in graph.note_column(key, things) if is_within(name.language, language)
        )
        return min(map(things.index, named), default=len(things))

    return Step(min(keys, key=first_named), True)
