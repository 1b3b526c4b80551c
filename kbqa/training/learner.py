"""Learns an adaptation in rounds, since what is learned from some questions helps to find others' queries.

CFO's networks stay frozen: each path gets a shift, and the parser gets the relations' learned aliases.
Questions beyond one fact also tune the parser's decoder, and only that needs torch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING

from kbqa.answering.adaptation import Adaptation
from kbqa.answering.answerer import Answerer
from kbqa.errors import Unanswerable
from kbqa.evaluation.questions import GoldQuestion
from kbqa.extras import require_extra
from kbqa.models.model import Model
from kbqa.progress import track
from kbqa.store.protocol import Snapshot
from kbqa.training.learned_aliases import fit_aliases
from kbqa.training.oracle import Unwritable
from kbqa.training.parser_examples import Example
from kbqa.training.parser_replay import example_of
from kbqa.training.shifts import fit_shifts
from kbqa.training.solving import Solved, is_answered, parse_of, solve

if TYPE_CHECKING:
    from kbqa.training.decoder_tuning import DecoderTuner

_ALIAS_ROUNDS, _SAMPLED, _MAX_RETRIED = 2, 400, 400
_MIN_BEYOND, _MIN_BEYOND_SHARE = 5, 0.08


class Learner:
    def __init__(self, model: Model, graph: Snapshot, stiffness: float) -> None:
        self._graph, self._stiffness = graph, stiffness
        self.adaptation = Adaptation({})
        self.answerer = self._plain = Answerer(model, graph, self.adaptation)
        """With all that is learned so far."""
        self._found: list[tuple[GoldQuestion, Solved]] = []
        self._tuner: DecoderTuner | None = None

    def learn(self, questions: Sequence[GoldQuestion]) -> None:
        """From these and from those of earlier calls. The first call settles whether to tune the decoder."""
        is_first = not self._found
        if is_first:
            self._find_aliases(Random(0).sample(questions, min(len(questions), _SAMPLED)))
        self._retry()
        self.search(questions)
        self._fit_relations()
        beyond = sum(each.is_beyond for _, each in self._found)
        if self._tuner or (is_first and beyond >= max(_MIN_BEYOND, _MIN_BEYOND_SHARE * len(self._found))):
            self._tune()

    def search(self, questions: Sequence[GoldQuestion]) -> None:
        self._found += [(gold, self._solve(gold)) for gold in track(questions, "Finding queries")]

    def usable(self) -> list[GoldQuestion]:
        return [gold for gold, each in self._found if each.example or each.query]

    def _solve(self, gold: GoldQuestion) -> Solved:
        try:
            return solve(gold, self._plain, self.answerer, self._graph)
        except Unanswerable:
            return Solved()

    def _find_aliases(self, questions: Sequence[GoldQuestion]) -> None:
        """With them the parser proposes better queries, so these questions are searched again later."""
        for _ in range(_ALIAS_ROUNDS):
            known = self.adaptation.aliases
            self.search(questions)
            self._fit_relations()
            self._found.clear()
            if self.adaptation.aliases == known:
                break

    def _retry(self) -> None:
        """Those that the tuned decoder may read better."""
        unsolved = [at for at, (gold, each) in enumerate(self._found) if gold.answers and not each.query]
        for at in track(unsolved[:_MAX_RETRIED], "Finding more queries"):
            gold, _ = self._found[at]
            self._found[at] = gold, self._solve(gold)

    def _fit_relations(self) -> None:
        shifts = fit_shifts([each.example for _, each in self._found if each.example], self._stiffness)
        aliases = fit_aliases([each.usage for _, each in self._found if each.usage])
        self._use(Adaptation(shifts, aliases, self.adaptation.decoder))

    def _tune(self) -> None:
        require_extra("train", "Learning from questions beyond one fact")
        from kbqa.training.decoder_tuning import DecoderTuner

        if examples := list(self._parser_examples()):
            self._tuner = self._tuner or DecoderTuner(self._plain.model.networks)
            self._use(self.adaptation._replace(decoder=self._tuner.tuned(examples)))

    def _parser_examples(self) -> Iterator[Example]:
        """Of the questions to decline, only those that get an answer: the others may just lack a fact."""
        answerer, graph = self.answerer, self._graph
        for gold, solved in self._found:
            if solved.query or (not gold.answers and is_answered(gold.question, answerer, graph)):
                parse = parse_of(answerer.search(gold.question, graph), answerer)
                with suppress(Unwritable):
                    yield from [example_of(solved.query, parse)] if parse else []

    def _use(self, adaptation: Adaptation) -> None:
        self.adaptation, self.answerer = adaptation, Answerer(self._plain.model, self._graph, adaptation)
