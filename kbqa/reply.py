"""The reply that the library, the command line and the server all give."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field

from kbqa.extras import require_extra
from kbqa.store.protocol import Node

if TYPE_CHECKING:
    import networkx
    import pandas
    import rdflib


class Item(BaseModel):
    """An entity, a relation or a value."""

    id: str | None = Field(description="Null for a value.")
    label: str
    datatype: str | None = Field(default=None, description="A value's datatype.")
    language: str | None = Field(default=None, description="A value's language tag, if it has one.")
    unit: str | None = Field(default=None, description="The unit or currency of a computed number.")

    def with_unit(self) -> str:
        return f"{self.label}{'' if self.unit == '%' else ' '}{self.unit}" if self.unit else self.label


def fields_of(node: Node) -> dict[str, Any]:
    text, datatype, language = node.term
    return {"id": None if datatype else text, "label": node.label, "datatype": datatype, "language": language}


def item_of(node: Node) -> Item:
    return Item(**fields_of(node))


class Triple(BaseModel):
    """A stored triple, in its stored direction."""

    subject: Item
    relation: Item
    object: Item


class Answer(Item):
    """One row. Its own fields are those of its first cell."""

    triples: list[Triple]
    triples_total: int = Field(default=0, description="How many triples support it, on all their pages.")
    cells: list[Item | None] = Field(
        default=[], description="One for each column. Null where it has no value."
    )


class Interpretation(BaseModel):
    """One way to read the question."""

    id: str = Field(description="Send this as `reading`, with the same question, to get its answers.")
    mention: str = Field(description="The words of the question that name the subject.")
    subject: Item
    about: str | None = Field(
        description="The subject's description, type or a fact, to tell namesakes apart."
    )
    asks: str = Field(description="The relation that is followed, in words.")
    confidence: float


class Reply(BaseModel):
    question: str
    text: str = Field(description="One sentence that says what was asked and found, or else the reason.")
    columns: list[str] = Field(default=[], description="The labels of what was asked for.")
    answers: list[Answer] = Field(
        description="In the order asked for, or else the most prominent first. Empty when kbqa declines."
    )
    total: int = Field(description="The number of answers before `limit` and `offset` cut the list.")
    confidence: float = Field(description="The estimated chance that the reading is right.")
    reason: str | None = Field(description="Why kbqa declined, or null.")
    sparql: str | None = Field(description="A query that gives these answers from the exported graph.")
    tree: dict[str, Any] | None = Field(
        default=None, description="The query tree that was run. It can be kept, changed and sent again."
    )
    reading: Interpretation | None = Field(description="The reading that was answered, or null.")
    alternatives: list[Interpretation] = Field(description="The next best readings.")
    context: str | None = Field(default=None, description="Send it with the next question, for a follow-up.")
    taught: list[str] = Field(
        default=[], description="The ids of the corrections and definitions that it follows."
    )

    def to_rdflib(self) -> "rdflib.Graph":
        """The supporting triples."""
        from kbqa.evidence import to_rdflib

        return to_rdflib(self)

    def to_networkx(self) -> "networkx.MultiDiGraph":
        from kbqa.evidence import to_networkx

        return to_networkx(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each answer of this page. `attrs` holds the columns' `units`, and the `total` of rows."""
        from kbqa.tabulating import to_pandas

        require_extra("pandas", "to_pandas")
        return to_pandas(self)

    @classmethod
    def declined(
        cls,
        question: str,
        reason: str,
        alternatives: Sequence[Interpretation] = (),
        tree: dict[str, Any] | None = None,
    ) -> Self:
        return cls(
            question=question,
            text=reason,
            answers=[],
            total=0,
            confidence=alternatives[0].confidence if alternatives else 0,
            reason=reason,
            sparql=None,
            tree=tree,
            reading=None,
            alternatives=list(alternatives),
        )
