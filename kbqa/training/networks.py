"""The schedules of the three networks. Each relation network has a general round, then a focused one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

import torch
from torch import Tensor

from kbqa.embedding.text_encoder import TextEncoder
from kbqa.models.networks import RelationNetwork, Tagger, gru_network, transformer_network
from kbqa.training.corpora import Corpora
from kbqa.training.domains import Domain
from kbqa.training.fitting import Run
from kbqa.training.lessons import Lesson, hard_lesson, written_lesson
from kbqa.training.losses import Losses

Teach = Callable[[int, int, Random], Lesson]


@dataclass(frozen=True)
class NetworkTrainer:
    run: Run
    losses: Losses
    corpora: Corpora
    domains: Sequence[Domain]
    effort: float
    """Scales the number of steps."""

    def tagger(self) -> Tagger:
        torch.manual_seed(self.run.seed)
        tagger = Tagger()

        def loss(step: int, random: Random) -> Tensor:
            examples = self.corpora.simple_questions.batch(step, 128)
            longest = max(len(example.question.text) for example in examples)
            others = [
                example
                for example in self._other_lesson(step, random).examples
                if example.paths and len(example.question.text) <= longest
            ]
            return self.losses.of_tagger(
                tagger, [example.question for example in examples + others[:32]], random
            )

        self.run.fit("tagger", tagger, loss, self._steps(5000), {"": 3e-3})
        return tagger

    def gru(self) -> RelationNetwork:
        torch.manual_seed(self.run.seed)
        network = gru_network(len(self.losses.known))

        def loss(teach: Teach, step: int, random: Random) -> Tensor:
            lessons = [teach(step, 160, random)]
            # It answers only on Freebase relations; the written domains teach it when to decline.
            if step % 3 == 1:
                lessons.append(written_lesson(random.choice(self.domains), 48, random))
            elif step % 6 == 2 and self.corpora.web_questions:
                lessons.append(self.corpora.web_questions.lesson(step // 6, 48, random))
            return self.losses.of_relations(network, lessons, 0.05, random)

        simple = self.corpora.simple_questions
        self.run.fit("gru", network, partial(loss, simple.lesson), self._steps(3300), {"": 2.5e-3})
        self.run.fit(
            "gru-focused", network, partial(loss, simple.focused_lesson), self._steps(2600), {"": 1.2e-3}
        )
        return network

    def transformer(self, pretrained: dict[str, Tensor]) -> RelationNetwork:
        torch.manual_seed(self.run.seed)
        network = transformer_network(len(self.losses.known))
        assert isinstance(network.encoder, TextEncoder)
        network.encoder.load_bert(pretrained)

        def loss(focused: bool, step: int, random: Random) -> Tensor:
            first = simple.focused_lesson(step, 112, random) if focused else simple.lesson(step, 96, random)
            lessons = [first, self._other_lesson(step, random, hard=focused)]
            return self.losses.of_relations(network, lessons, 0.02, random)

        simple = self.corpora.simple_questions
        rates = {"": 4e-3, "roles": 1e-3, "encoder": 1.2e-4}
        self.run.fit("transformer", network, partial(loss, False), self._steps(2000), rates)
        rates = {name: rate / 2.5 for name, rate in rates.items()}
        self.run.fit("transformer-focused", network, partial(loss, True), self._steps(500), rates)
        return network

    def _other_lesson(self, number: int, random: Random, hard: bool = False) -> Lesson:
        """Of every eight, one is from Wikidata, one from WebQuestions, and the rest from written domains."""
        turn, place = divmod(number, 8)
        corpus = {0: self.corpora.wikidata, 4: self.corpora.web_questions}.get(place)
        if corpus:
            return corpus.lesson(turn, 64 if place == 0 else 40, random)
        if hard:
            return hard_lesson(random.choice(self.domains), random.choice(self.domains), 56, random)
        return written_lesson(random.choice(self.domains), 48, random)

    def _steps(self, full: int) -> int:
        return max(round(full * self.effort), 2)
