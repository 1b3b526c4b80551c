"""The glossary as a user sees it: each entry with its id, in words, and with what keeps it from applying."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from kbqa.answering.answers import Answers
from kbqa.answering.clauses import Scope
from kbqa.errors import InputError, KbqaError
from kbqa.glossary.entries import FORMAT_VERSION, Alias, Correction, Definition, stored_document
from kbqa.glossary.templates import Template, read_tree
from kbqa.glossary.value_aliases import stored_values
from kbqa.glossary.words import Sort, is_backward, meaning_of
from kbqa.ids import COLUMN_PREFIX, LINK_PREFIX, relation_words
from kbqa.messages import either
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.implied import Implied
from kbqa.store.protocol import Snapshot
from kbqa.teaching import aliasing
from kbqa.tree_json.writing import BACKWARD

_Entry = TypeVar("_Entry", Correction, Definition, Alias)
_TOLD = 3
_OWN_RELATION = re.compile(f'"((?:{COLUMN_PREFIX}|{LINK_PREFIX})[^"]+)"')
_NOT_EXPORTED = {"id", "problem"}


class Listed(BaseModel):
    id: str
    text: str = Field(description="What it says, in words.")
    problem: str | None = Field(description="Why it is not applied, or null while it fits the graph.")


class ListedCorrection(Correction, Listed):
    pass


class ListedDefinition(Definition, Listed):
    pass


class ListedAlias(Alias, Listed):
    pass


class Listing(BaseModel):
    format: int = FORMAT_VERSION
    corrections: list[ListedCorrection]
    definitions: list[ListedDefinition]
    aliases: list[ListedAlias]

    @property
    def kinds(self) -> dict[str, Sequence[Listed]]:
        return {"corrections": self.corrections, "definitions": self.definitions, "aliases": self.aliases}

    @property
    def entries(self) -> list[Listed]:
        return [each for own in self.kinds.values() for each in own]

    def as_file(self) -> str:
        """JSON with a line for each field. Only a stale formula has its tree, which an edit would outdate."""
        lists = [f'  "{kind}": [{",".join(map(_written, own))}\n  ]' for kind, own in self.kinds.items()]
        return "{\n" + ",\n".join([f'  "format": {self.format}', *lists]) + "\n}\n"


def _written(entry: Listed) -> str:
    is_formula = isinstance(entry, Definition) and entry.expression
    derived = {"tree", "uses"} if is_formula and not entry.problem else set()
    fields = entry.model_dump(exclude=_NOT_EXPORTED | derived, exclude_defaults=True)
    lines = (f'      "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items())
    return "\n    {\n" + ",\n".join(lines) + "\n    }"


class Lister:
    """For one snapshot. It needs no model."""

    def __init__(self, graph: Snapshot) -> None:
        self._graph, self._executor = graph, Executor(graph)
        self._answers = Answers(self._executor, Implied(graph, self._executor.index).schema)

    def correction(self, correction: Correction) -> ListedCorrection:
        return ListedCorrection(**_fields(correction, correction.question, self.asks))

    def definition(self, definition: Definition) -> ListedDefinition:
        return ListedDefinition(**_fields(definition, definition.name, self._means))

    def alias(self, alias: Alias) -> ListedAlias:
        return ListedAlias(**_fields(alias, alias.name, self._names))

    def asks(self, correction: Correction) -> str:
        template = Template(correction, self._executor)
        if template.query is None:
            return "declined"
        fillers = [
            each or t.Literal(slot.text) for each, slot in zip(template.taught, template.slots, strict=True)
        ]
        query = template.filled(fillers)
        if isinstance(query, t.Follow) and query.repeats:  # only the plural says so
            return self._answers.words.phrase(query)
        return self._answers.sought(query)

    def _means(self, definition: Definition) -> str:
        sort, owners, body = meaning_of(tree := read_tree(definition.tree, self._executor))
        words = self._answers.words
        if sort is Sort.SET and isinstance(tree, t.Where):
            return words.phrase(tree)
        rows = (
            f"any {words.noun(owners, True)}" if sort is Sort.TOTAL else f"each {words.noun(owners, False)}"
        )
        return f"the {words.attribute(body, Scope(owners))}, of {rows}"

    def _names(self, alias: Alias) -> str:
        graph, id = self._graph, (alias.target or "").removeprefix(BACKWARD)
        if alias.value:
            if not stored_values(alias.value, graph):
                raise InputError(f'The graph has no value "{alias.value}".')
            return f'the value "{alias.value}"'
        if id in graph.relation_keys:
            label = self._answers.relation(graph.relation_keys[id])["label"]
            return f'the relation "{label}"' + ", backwards" * is_backward(alias)
        for node in graph.nodes([*graph.node_keys([] if is_backward(alias) else [id]).values()]).values():
            return node.label
        raise InputError(f'The graph has nothing with the id "{id}".')


def _fields(entry: _Entry, head: str, in_words: Callable[[_Entry], str]) -> dict[str, Any]:
    try:
        text, problem = f"{head} → {in_words(entry)}", None
    except InputError as error:
        text, problem = head, _plain(error)
    return {**dict(entry), "id": entry.key, "text": text, "problem": problem}


def _plain(error: InputError) -> str:
    """Without the place in the tree, the advice on how to write one, and the ids that tables are given."""
    message = _OWN_RELATION.sub(lambda found: f'"{relation_words(found[1])}"', str(error))
    return (
        message.partition(": ")[2].partition(". ")[0].rstrip(".") + "."
        if message.startswith("At tree")
        else message
    )


def listing_of(graph: Snapshot) -> Listing:
    glossary = aliasing.whole(stored_document(graph), graph)
    if not glossary.packed():
        return Listing(corrections=[], definitions=[], aliases=[])
    lister = Lister(graph)
    return Listing(
        corrections=[*map(lister.correction, glossary.corrections)],
        definitions=[*map(lister.definition, glossary.definitions)],
        aliases=[*map(lister.alias, glossary.aliases)],
    )


def notices(graph: Snapshot) -> list[str]:
    """Of the entries that do not fit. The write before this has taken effect, so nothing is raised."""
    try:
        stale = [each for each in listing_of(graph).entries if each.problem]
    except KbqaError as error:
        return [f"The glossary could not be checked. {error}"]
    told = " ".join(f'"{each.text}": {each.problem}' for each in stale[:_TOLD])
    count = (
        "1 entry of the glossary does" if len(stale) == 1 else f"{len(stale):,} entries of the glossary do"
    )
    where = either("`kbqa glossary` lists them.", "The glossary marks them.")
    return [f"{count} not fit the graph, and will not be applied. {told} " + where] if stale else []
