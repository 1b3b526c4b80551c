"""The model-written domains of `wordings/`, and the names that fill their slots."""

import re
import tomllib
from pathlib import Path
from random import Random

from pydantic import BaseModel

from kbqa.evaluation.simplequestions import Tagged
from kbqa.parsing.one_fact.paths import stems_of
from kbqa.query.operators import Comparison
from kbqa.query.schema import spelled_out
from kbqa.training.phrases import WrittenPhrases

VALUE_TYPES = ("number", "year", "date")
_FOLDER = Path(__file__).parent / "wordings"
_SLOT = re.compile(r"\{([^{}]*)\}")


class Common(BaseModel):
    first_names: list[str]
    surnames: list[str]
    cities: list[str]
    countries: list[str]
    overview: list[str]
    """Ways to ask who or what something is."""
    members: list[str]
    """Ways to ask for all things of a type."""
    kind: list[str]
    """Ways to ask for a thing's type."""
    restrictions: list[str]
    """Endings that make a one-fact question ask for more than the fact."""
    professions: list[str]
    things: list[str]
    roles: list[str]
    adjectives: list[str]
    """These four make near misses, on graphs that do not know them."""
    hedges: list[str]
    vicinities: list[str]
    sequels: list[str]
    """These three make a question ask for something that no fact says."""
    contrasts: list[list[str]]
    """Meanings that are near and not the same. Each is given by its words, the usual one first."""
    text_bounds: list[str]
    """They need an order, which texts do not have."""
    exclusions: list[str]
    """They rule out a thing's other values."""
    number_bounds: dict[Comparison, list[str]]
    date_bounds: dict[Comparison, list[str]]


COMMON = Common(**tomllib.loads((_FOLDER / "common/common.toml").read_text(encoding="utf-8")))


class Type(BaseModel):
    labels: list[str]
    names: list[str] = []


class WrittenRelation(BaseModel):
    subject: str
    object: str
    many: bool = False
    symmetric: bool = False
    values: list[str | int | float] = []
    labels: list[str]
    inverse_labels: list[str] = []
    ask: list[str]
    ask_inverse: list[str] = []

    @property
    def name(self) -> str:
        return f"{self.subject}.{self.labels[0]}"

    def label_stems(self) -> frozenset[str]:
        return stems_of(" ".join(map(spelled_out, self.labels + self.inverse_labels)))


class Domain(BaseModel):
    off_topic: list[str]
    beyond: list[str]
    types: dict[str, Type]
    relations: list[WrittenRelation]
    phrases: dict[str, WrittenPhrases]
    questions: list[tuple[str, str]]
    """Each with its query."""

    def some_name(self, type: str, random: Random) -> str:
        if names := self.types[type].names:
            return random.choice(names)
        if type == "person":
            return f"{random.choice(COMMON.first_names)} {random.choice(COMMON.surnames)}"
        return random.choice(COMMON.countries if type == "country" else COMMON.cities)

    def some_object(self, relation: WrittenRelation, random: Random) -> str:
        if relation.object in self.types:
            return self.some_name(relation.object, random)
        year = random.randint(1850, 2025)
        if relation.object == "year":
            return str(year)
        if relation.object == "date":
            return f"{year}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
        return str(random.choice(relation.values))

    def slot_relation(self, slot: str) -> WrittenRelation:
        """The relation of a slot such as `company.industry`."""
        return next(relation for relation in self.relations if relation.name == slot)

    def some_filler(self, slot: str, random: Random) -> str:
        if slot in self.types:
            return self.some_name(slot, random)
        return self.some_object(self.slot_relation(slot), random)


def slots(wording: str) -> list[str]:
    return _SLOT.findall(wording)


def fill(wording: str, fillers: list[str], random: Random) -> Tagged:
    """Put the fillers in the slots. One of them is the mention or, without slots, any word is."""
    parts = _SLOT.split(wording)
    parts[1::2] = fillers
    if not fillers:
        return Tagged(wording, random.choice(list(re.finditer(r"\w+", wording))).span())
    chosen = 2 * random.randrange(len(fillers)) + 1
    start = len("".join(parts[:chosen]))
    return Tagged("".join(parts) + random.choice(("", "?")), (start, start + len(parts[chosen])))


def training_domains() -> list[Domain]:
    return _read(_FOLDER)


def held_back_domains() -> list[Domain]:
    """The networks never see these, so the ranker learns from them how far to trust unseen relations."""
    return _read(_FOLDER / "held_back")


def _read(folder: Path) -> list[Domain]:
    return list(map(_domain, sorted(folder.glob("*.toml"))))


def _domain(path: Path) -> Domain:
    fields, phrases = (
        tomllib.loads(each.read_text(encoding="utf-8")) if each.exists() else {}
        for each in (path, _FOLDER / "phrases" / path.name)
    )
    return Domain(**fields, questions=phrases.pop("questions", []), phrases=phrases)
