"""An endless supply of questions without labels, for one network to learn another's reading of."""

from collections.abc import Sequence
from random import Random

from kbqa.embedding.tokeniser import Tokeniser
from kbqa.evaluation.simplequestions import Tagged
from kbqa.linking.english import EMPTY_WORDS
from kbqa.models.inputs import Marked, mark_mention
from kbqa.names import WORD
from kbqa.query.schema import spelled_out
from kbqa.training.domains import COMMON, Domain, fill, slots
from kbqa.training.lessons import Corpus

_REAL_SHARE = 0.3
_REWORDED_SHARE = 0.3
_MISMARKED_SHARE = 0.07
_CHAINED_SHARE = 0.06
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


class VariedQuestions:
    def __init__(self, corpora: Sequence[Corpus], domains: Sequence[Domain], tokeniser: Tokeniser) -> None:
        self._corpora, self._domains, self._tokeniser = corpora, domains, tokeniser
        self._corpus_weights = [len(corpus.examples) ** 0.5 for corpus in corpora]
        self._words = [word for word in tokeniser.vocabulary() if word.isascii() and word.isalpha()]

    def marked(self, random: Random) -> Marked:
        question = self._real(random) if random.random() < _REAL_SHARE else self._written(random)
        if random.random() < _REWORDED_SHARE:
            question = self._reworded(question, random)
        pieces = self._tokeniser.pieces(question.text)
        mention = pieces.covering(*question.mention)
        if random.random() < _MISMARKED_SHARE:
            # The tagger's second and third choices are read too.
            start = random.randrange(1, len(pieces.ids) - 1)
            mention = range(start, min(start + random.randint(1, 4), len(pieces.ids) - 1))
        return mark_mention(pieces, mention)

    def _real(self, random: Random) -> Tagged:
        (corpus,) = random.choices(self._corpora, self._corpus_weights)
        return random.choice(corpus.examples).question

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
        if random.random() < 0.4:
            text, mention = self._real(random)
            name = text[slice(*mention)]
        return fill(wording, [name], random)

    def _reworded(self, question: Tagged, random: Random) -> Tagged:
        """With any word in the place of a telling one, or before it: graphs speak of anything."""
        text, (start, end) = question
        telling = [
            word.span()
            for word in WORD.finditer(text)
            if (word.end() <= start or word.start() >= end) and word[0].lower() not in EMPTY_WORDS
        ]
        if not telling:
            return question
        first, last = random.choice(telling)
        # The vocabulary lists the commonest words first.
        new = self._words[int(len(self._words) * random.random() ** 2)]
        new += f" {text[first:last]}" if random.random() < 0.25 else ""
        moved = len(new) - (last - first) if first < start else 0
        return Tagged(text[:first] + new + text[last:], (start + moved, end + moved))
