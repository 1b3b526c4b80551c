"""The stored document. It holds ids, texts and trees as JSON, so it outlives a load and a model."""

import hashlib
import json
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from kbqa import names
from kbqa.errors import StoreError
from kbqa.glossary import ATTACHMENT
from kbqa.glossary.wordings import tokens_of
from kbqa.store.protocol import Snapshot
from kbqa.tree_json.writing import Json

FORMAT_VERSION = 1

Role = Literal["name", "literal", "text", "limit", "place"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Slot(Strict):
    """Words of a question that others of their kind may take the place of."""

    text: str
    role: Role = Field(description="`text` is looked for in others. `limit` and `place` are of a ranking.")
    means: Json = Field(description="The node of the tree that it stands for.")
    types: list[str] = Field(default=[], description="The ids of a name's types.")

    @model_validator(mode="after")
    def _means_its_kind(self) -> Self:
        items = self.means.get("items")
        if (self.role == "name") != (isinstance(items, list) and bool(items)):
            raise ValueError('a name, and no other slot, "means" Things')
        return self


class Alias(Strict):
    name: str
    target: str | None = Field(
        default=None, description="An id, with ^ before it for a relation read backwards."
    )
    value: str | None = Field(default=None, description="A stored value, in the place of a `target`.")

    @property
    def key(self) -> str:
        return digest("alias", self.name, self.target, self.value and names.words(self.value))

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if bool(self.target) == bool(self.value):
            raise ValueError('give either a "target" or a "value"')
        return self


class Correction(Strict):
    question: str
    tree: Json | None = None
    decline: bool = False
    slots: list[Slot] = []
    words: list[Alias] = Field(
        default=[], description="Its words for relations. They are tried on declined questions."
    )
    trained: bool = Field(default=False, description="Whether it comes from an example of training.")

    @property
    def key(self) -> str:
        return digest("correction", tokens_of(self.question).texts)

    def alone(self) -> Self:
        """For its own question, and no other."""
        return self.model_copy(update={"slots": [], "words": []})


class Definition(Strict):
    name: str
    expression: str | None = Field(default=None, description="Null if it was defined by a question.")
    tree: Json | None = None
    uses: list[str] = Field(default=[], description="The names of the other definitions in its expression.")

    @property
    def key(self) -> str:
        return digest("definition", tokens_of(self.name).texts)


class Document(Strict):
    """The store keeps the aliases of entities, types and forward relations itself, in its index of names."""

    format: int = FORMAT_VERSION
    corrections: list[Correction] = []
    definitions: list[Definition] = []
    aliases: list[Alias] = []

    def packed(self) -> bytes | None:
        if not (self.corrections or self.definitions or self.aliases):
            return None
        return json.dumps({"format": FORMAT_VERSION, **self.model_dump(exclude_defaults=True)}).encode()


def stored_document(graph: Snapshot) -> Document:
    if (content := graph.attachment(ATTACHMENT)) is None:
        return Document.model_construct()
    plain = json.loads(content)
    if plain["format"] > FORMAT_VERSION:
        raise StoreError("This knowledge base was taught by a newer kbqa. Upgrade kbqa.")
    return Document.model_validate(plain)


def digest(*parts: object) -> str:
    return hashlib.blake2s(json.dumps(parts).encode(), digest_size=5).hexdigest()
