"""The model-written phrases of `wordings/phrases`, and the little grammar that bends them."""

from typing import NamedTuple

from pydantic import BaseModel

from kbqa.phrasing import plural_of


class WrittenPhrases(BaseModel):
    nouns: list[str] = []
    inverse_nouns: list[str] = []
    subject: list[str] = []
    object: list[str] = []
    highest: list[str] = []
    lowest: list[str] = []
    above: list[str] = []
    below: list[str] = []


class Predicate(NamedTuple):
    """A verb in the third person singular, and the words after it."""

    verb: str
    base: str
    rest: str

    @classmethod
    def of(cls, phrase: str) -> "Predicate":
        head, _, rest = phrase.partition(" ")
        verb, _, base = head.partition("|")
        if not base:
            stem = verb[:-2] if verb.endswith(("sses", "shes", "ches", "xes", "oes")) else verb[:-1]
            base = "have" if verb == "has" else verb[:-3] + "y" if verb[2:].endswith("ies") else stem
        return cls(verb, base, rest)

    @property
    def is_copula(self) -> bool:
        return self.verb in ("is", "was")

    @property
    def is_past(self) -> bool:
        return not self.verb.endswith("s")

    def said(self, many: bool) -> str:
        verb = self._helper(many) if self.is_copula else self.base if many and not self.is_past else self.verb
        return f"{verb} {self.rest}"

    def denied(self, many: bool, negation: str = " not") -> str:
        return f"{self._helper(many)}{negation} {self._bare()}"

    def asked_of(self, subject: str, many: bool = False) -> str:
        """As in "does X border {}"."""
        return f"{self._helper(many)} {subject} {self._bare()}"

    def reduced(self) -> str:
        """As in "born in {}" and "bordering {}"."""
        if self.is_copula:
            return self.rest
        return f"with {self.rest}" if self.verb == "has" else f"{self.base.removesuffix('e')}ing {self.rest}"

    def _helper(self, many: bool) -> str:
        if self.is_copula:
            return {"is": "are", "was": "were"}[self.verb] if many else self.verb
        return "did" if self.is_past else "do" if many else "does"

    def _bare(self) -> str:
        return self.rest if self.is_copula else f"{self.base} {self.rest}"


def plural(noun: str) -> str:
    """As "places of birth". Some written nouns are plural already."""
    head, of, tail = noun.partition(" of ")
    return noun if head.endswith("s") and not head.endswith("ss") else plural_of(head) + of + tail
