"""What the tagger and the relation networks are trained to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.embedding.text_encoder import TextEncoder
from kbqa.embedding.tokeniser import Tokeniser
from kbqa.embedding.word_vectors import WordVectors
from kbqa.evaluation.simplequestions import Tagged
from kbqa.models.inputs import COSINE_SCALE, Marked, mark_mention, mark_path, mask_mention
from kbqa.models.networks import RelationNetwork, Tagger
from kbqa.training.lessons import Lesson

_NEVER = -1e4
_ROW_PIECES = 48
_CHUNK_TEXTS = 128
_MASKED_SHARE, _FOCUSED_MASKED_SHARE = 0.35, 0.55
"""Masking teaches the networks to read the question, where the mention alone would give the relation away."""


@dataclass(frozen=True)
class Losses:
    tokeniser: Tokeniser
    words: WordVectors
    known: Mapping[str, int]
    commonness: Tensor
    """For each known relation, what answering takes off its score for being common."""
    device: torch.device

    def of_tagger(self, tagger: Tagger, questions: Sequence[Tagged], random: Random) -> Tensor:
        """Cross-entropy of the right span among all spans."""
        pieces = [self.tokeniser.pieces(question.text) for question in questions]
        spans = [each.covering(*question.mention) for each, question in zip(pieces, questions, strict=True)]
        ids, padding = self._padded([self._blanked(each.ids, 0.05, random) for each in pieces])
        opens, closes = tagger(self._vectors(ids)).unbind(2)
        scores = opens[:, :, None] + closes.masked_fill(padding, _NEVER)[:, None, :]
        width = scores.shape[1]
        backwards = torch.ones(width, width, dtype=torch.bool, device=self.device).tril(-1)
        gold = torch.tensor([span[0] * width + span[-1] for span in spans], device=self.device)
        return functional.cross_entropy(scores.masked_fill(backwards, _NEVER).flatten(1), gold)

    def of_relations(
        self, network: RelationNetwork, lessons: Sequence[Lesson], blank_share: float, random: Random
    ) -> Tensor:
        groups = []
        for lesson in lessons:
            masked_share = _FOCUSED_MASKED_SHARE if lesson.focused else _MASKED_SHARE
            questions = [example.question for example in lesson.examples]
            groups.append([self._marked(each, masked_share, blank_share, random) for each in questions])
            groups.append([mark_path(text, self.tokeniser) for text in lesson.paths.values()])
        pool = self._pool_packed if isinstance(network.encoder, TextEncoder) else self._pool_by_length
        pooled = pool(network, [text for group in groups for text in group])
        parts = torch.split(pooled, [len(group) for group in groups])
        total = sum(
            self._of_lesson(network, lesson, questions, paths)
            for lesson, questions, paths in zip(lessons, parts[::2], parts[1::2], strict=True)
        )
        return torch.as_tensor(total) / sum(len(lesson.examples) for lesson in lessons)

    def _of_lesson(
        self, network: RelationNetwork, lesson: Lesson, questions: Tensor, paths: Tensor
    ) -> Tensor:
        names = list(lesson.paths)
        right = self._flags([[name in example.paths for name in names] for example in lesson.examples])
        question_meanings, path_meanings = network.meaning(questions), network.meaning(paths)
        none, beyond = network.doubts(questions).float().unbind(1)
        with torch.autocast(self.device.type, enabled=False):
            scores = COSINE_SCALE * question_meanings @ path_meanings.T
        answerable = right.any(1)
        loss = _surprise(scores[answerable], right[answerable])
        if lesson.clean:
            # The right path must clear a bar, near a cosine of a half, and the wrong ones must stay under it.
            bar = none + COSINE_SCALE / 2
            best_right = scores.masked_fill(~right, _NEVER).logsumexp(1)
            best_wrong = scores.masked_fill(right, _NEVER).logsumexp(1)
            misses = answerable * functional.softplus(bar - best_right) + functional.softplus(
                best_wrong - bar
            )
            is_beyond = torch.tensor([not example.paths for example in lesson.examples], device=self.device)
            loss = loss + 0.5 * misses[~is_beyond].sum()
            target = is_beyond.float()
            return loss + functional.binary_cross_entropy_with_logits(beyond, target, reduction="sum")
        known = self._known_flags([example.paths for example in lesson.examples])
        has_id = known.any(1)
        by_id = network.known(questions[has_id]).float()
        # Some real questions hold a second condition, so they count only weakly as one-fact ones.
        loss = loss + 0.1 * functional.softplus(beyond).sum() + _surprise(by_id, known[has_id])
        if lesson.focused:
            offered = self._flags(
                [[name in example.offered for name in names] for example in lesson.examples]
            )
            loss = loss + _surprise(scores.masked_fill(~(offered | right), _NEVER), right)
            offered = (known | self._known_flags([example.offered for example in lesson.examples]))[has_id]
            loss = loss + _surprise((by_id - self.commonness).masked_fill(~offered, _NEVER), known[has_id])
        return loss

    def _known_flags(self, rows: Sequence[Sequence[str]]) -> Tensor:
        flags = np.zeros((len(rows), len(self.known)), bool)
        for at, row in enumerate(rows):
            flags[at, [self.known[name] for name in row if name in self.known]] = True
        return torch.from_numpy(flags).to(self.device)

    def _marked(self, question: Tagged, masked_share: float, blank_share: float, random: Random) -> Marked:
        pieces = self.tokeniser.pieces(question.text)
        mention = pieces.covering(*question.mention)
        if random.random() < masked_share:
            marked = mask_mention(pieces, mention, self.tokeniser)
        else:
            marked = mark_mention(pieces, mention)
        return marked._replace(ids=self._blanked(marked.ids, blank_share, random))

    def _blanked(self, ids: list[int], share: float, random: Random) -> list[int]:
        return [self.tokeniser.mask if random.random() < share else id for id in ids]

    def _pool_by_length(self, network: RelationNetwork, texts: Sequence[Marked]) -> Tensor:
        """Texts of like length run together, so that little time goes on padding."""
        order = np.argsort([len(text.ids) for text in texts], kind="stable")
        pooled = []
        for chunk in np.array_split(order, -(-len(order) // _CHUNK_TEXTS)):
            rows = [[(number, texts[at])] for number, at in enumerate(chunk, start=1)]
            pooled.append(self._pool(network, rows))
        return torch.cat(pooled)[torch.from_numpy(np.argsort(order))]

    def _pool_packed(self, network: RelationNetwork, texts: Sequence[Marked]) -> Tensor:
        """Several texts share a row, the longest placed first."""
        rows: list[list[tuple[int, Marked]]] = []
        room: list[int] = []
        for number, text in sorted(enumerate(texts, start=1), key=lambda pair: -len(pair[1].ids)):
            at = next((at for at, left in enumerate(room) if left >= len(text.ids)), len(rows))
            if at == len(rows):
                rows.append([])
                room.append(_ROW_PIECES)
            rows[at].append((number, text))
            room[at] -= len(text.ids)
        return self._pool(network, rows)

    def _pool(self, network: RelationNetwork, rows: list[list[tuple[int, Marked]]]) -> Tensor:
        ids, _ = self._padded([[id for _, text in row for id in text.ids] for row in rows])
        roles, _ = self._padded([[role for _, text in row for role in text.roles] for row in rows])
        owners, _ = self._padded([[number for number, text in row for _ in text.ids] for row in rows])
        return network.pool(self._vectors(ids), roles.to(self.device), owners.to(self.device))

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        width = max(map(len, rows))
        padded = torch.from_numpy(np.array([row + [-1] * (width - len(row)) for row in rows]))
        return padded.clamp(min=0), (padded < 0).to(self.device)

    def _vectors(self, ids: Tensor) -> Tensor:
        return torch.from_numpy(self.words[ids.numpy()]).to(self.device)

    def _flags(self, rows: list[list[bool]]) -> Tensor:
        return torch.from_numpy(np.array(rows)).to(self.device)


def _surprise(scores: Tensor, right: Tensor) -> Tensor:
    """The summed negative log of the probability that each row gives to its right columns together."""
    return (scores.logsumexp(1) - scores.masked_fill(~right, _NEVER).logsumexp(1)).sum()
