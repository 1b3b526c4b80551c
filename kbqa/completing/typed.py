"""The text so far, as words of which the last may be unfinished."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from kbqa import names

Words = tuple[str, ...]

_MAX_WORDS = 24


class Typed(NamedTuple):
    text: str
    words: Words
    """Folded, as names are."""
    starts: tuple[int, ...]
    """Where each word starts in the text."""
    is_open: bool
    """Whether the last word may go on."""

    @classmethod
    def of(cls, text: str) -> Self:
        found = [(word, each) for each in names.WORD.finditer(text) for word in names.words(each[0])]
        words, starts = tuple(word for word, _ in found), tuple(each.start() for _, each in found)
        return cls(text, words, starts, bool(found) and found[-1][1].end() == len(text))

    @property
    def may_be_offered(self) -> bool:
        """No question on offer is longer, so a longer text only gets names."""
        return len(self.words) <= _MAX_WORDS

    def may_start_name(self, at: int) -> bool:
        """The first letters of a name may spell a function word, which only a capital then tells."""
        return self.is_open and at == len(self.words) - 1 and self.text[self.starts[at]].isupper()

    def leads_into(self, words: Sequence[str], start: int = 0) -> bool:
        """Whether these words start with those that were typed from `start` on."""
        own = self.words[start:]
        if not own or len(words) < len(own):
            return not own
        last = words[len(own) - 1]
        fits = last.startswith(own[-1]) if self.is_open else last == own[-1]
        return fits and tuple(words[: len(own) - 1]) == own[:-1]

    def ended_by(self, name: str, start: int) -> str:
        """The text with a name in the place of its words from `start` on."""
        before = self.text[: self.starts[start]]
        # A name that opens with a sign, as ".NET" does, has been typed with it.
        sign = name[: found.start()] if (found := names.WORD.search(name)) else ""
        return before.removesuffix(sign) + name
