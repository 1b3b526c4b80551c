"""An endless supply of questions without labels, for one network to learn another's reading of."""

import re
from collections.abc import Callable, Sequence
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from kbqa.embedding.tokeniser import Tokeniser
from kbqa.english import EMPTY_WORDS
from kbqa.evaluation.simplequestions import Tagged
from kbqa.models.inputs import WORD_ALONE, Marked, mark_mention
from kbqa.query.schema import spelled_out
from kbqa.training.domains import COMMON, Domain, fill, slots

_REAL_SHARE = 0.3
_ALONE_SHARE = 0.04
_MISMARKED_SHARE = 0.08
_CHAINED_SHARE = 0.06
_MAX_PIECES = 32
_PLAIN_FRAMES = (
    "what is the LABEL of {}",
    "who is the LABEL of {}",
    "what is {}'s LABEL",
    "what LABEL does {} have",
    "which LABEL is {} in",
    "{} LABEL",
    "what has the LABEL {}",
    "whose LABEL is {}",
)
_TOKEN = re.compile(r"\w+|[^\w\s]")


class _Parts(NamedTuple):
    before: list[str]
    name: str
    after: list[str]

    @classmethod
    def of(cls, question: Tagged) -> "_Parts":
        text, (start, end) = question
        return cls(_TOKEN.findall(text[:start]), text[start:end], _TOKEN.findall(text[end:]))

    def tagged(self) -> Tagged:
        opening = " ".join([*self.before, ""])
        return Tagged(
            f"{opening}{self.name} {' '.join(self.after)}", (len(opening), len(opening + self.name))
        )


class VariedQuestions:
    def __init__(
        self, corpora: Sequence[Sequence[Tagged]], domains: Sequence[Domain], tokeniser: Tokeniser
    ) -> None:
        self._corpora, self._domains, self._tokeniser = corpora, domains, tokeniser
        self._corpus_weights = [len(corpus) ** 0.5 for corpus in corpora]
        self._words = [word for word in tokeniser.vocabulary() if word.isascii() and word.isalpha()]
        self._changes: dict[Callable[[_Parts, Random], _Parts], float] = {
            self._spliced: 0.15,
            self._renamed: 0.45,
            self._reworded: 0.4,
            self._wordier: 0.15,
            self._terser: 0.07,
        }

    def marked(self, random: Random) -> Marked:
        if random.random() < _ALONE_SHARE:
            question = fill(WORD_ALONE.format(self._any_word(random), "{}"), ["alex"], random)
        else:
            parts = self._some(random)
            for change, share in self._changes.items():
                if random.random() < share:
                    parts = change(parts, random)
            question = parts.tagged()
        pieces = self._tokeniser.pieces(question.text)
        mention = pieces.covering(*question.mention)
        if not mention or len(pieces.ids) > _MAX_PIECES:
            return self.marked(random)
        if random.random() < _MISMARKED_SHARE:
            # The tagger's second and third choices are read too.
            start = random.choice((mention.start, random.randrange(1, len(pieces.ids) - 1)))
            mention = range(start, min(start + random.randint(1, 4), len(pieces.ids) - 1))
        return mark_mention(pieces, mention)

    def _some(self, random: Random) -> _Parts:
        return _Parts.of(self._real(random) if random.random() < _REAL_SHARE else self._written(random))

    def _real(self, random: Random) -> Tagged:
        return random.choice(random.choices(self._corpora, self._corpus_weights)[0])

    def _written(self, random: Random) -> Tagged:
        domain = random.choice(self._domains)
        relation = random.choice(domain.relations)
        label, subject = (
            spelled_out(random.choice(relation.labels)),
            domain.some_name(relation.subject, random),
        )
        kinds = [
            (50, relation.ask, subject),
            (25, relation.ask_inverse or relation.ask, domain.some_object(relation, random)),
            (12, [random.choice(_PLAIN_FRAMES).replace("LABEL", label)], subject),
            (3, COMMON.overview + COMMON.kind + COMMON.members, subject),
            (10, domain.beyond + domain.off_topic, ""),
        ]
        ((_, wordings, name),) = random.choices(kinds, [weight for weight, *_ in kinds])
        wording = random.choice(wordings)
        if not name:
            return fill(wording, [domain.some_filler(slot, random) for slot in slots(wording)], random)
        if random.random() < _CHAINED_SHARE:
            inner = spelled_out(random.choice(random.choice(domain.relations).labels))
            wording = wording.replace("{}", random.choice((f"the {inner} of {{}}", f"{{}}'s {inner}")))
        return fill(wording, [name], random)

    def _any_word(self, random: Random) -> str:
        """Graphs speak of anything. The vocabulary lists the commonest words first."""
        word = self._words[int(len(self._words) * random.random() ** 2)]
        return word + random.choice(("s", "ed", "er", "ing")) if random.random() < 0.08 else word

    def _other_word(self, random: Random) -> str:
        before, _, after = self._some(random)
        telling = [word for word in before + after if word.isalpha() and word.lower() not in EMPTY_WORDS]
        return random.choice(telling) if telling and random.random() < 0.5 else self._any_word(random)

    def _spliced(self, parts: _Parts, random: Random) -> _Parts:
        """With another question's opening or ending."""
        other = self._some(random)
        if random.random() < 0.4:
            return parts._replace(after=other.after)
        opening = other.before[: random.randint(0, len(other.before))]
        return parts._replace(before=opening + parts.before[random.randint(0, len(parts.before) // 2) :])

    def _renamed(self, parts: _Parts, random: Random) -> _Parts:
        if random.random() < 0.15:
            return parts._replace(name=" ".join(self._any_word(random) for _ in range(random.randint(1, 2))))
        name = _Parts.of(self._real(random)).name
        at = random.randrange(len(name))
        mistyped = name[:at] + random.choice(ascii_lowercase) + name[at + 1 :]
        return parts._replace(name=random.choices((name, name.split()[-1], mistyped), (7, 2, 1))[0])

    def _reworded(self, parts: _Parts, random: Random) -> _Parts:
        def reworded(words: list[str]) -> list[str]:
            return [
                self._other_word(random)
                if word.isalpha() and word.lower() not in EMPTY_WORDS and random.random() < 0.5
                else word
                for word in words
            ]

        return _Parts(reworded(parts.before), parts.name, reworded(parts.after))

    def _wordier(self, parts: _Parts, random: Random) -> _Parts:
        side = random.choice((parts.before, parts.before, parts.after))
        side.insert(random.randint(0, len(side)), self._other_word(random))
        return parts

    def _terser(self, parts: _Parts, random: Random) -> _Parts:
        before, after = ([word for word in side if random.random() < 0.7] for side in parts[::2])
        return _Parts(before, parts.name, after)
