"""The torch definition of the path decoder. Answering runs its ONNX export."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.composing.choices import ACTION_TRAITS, DRAFT_TRAITS
from kbqa.composing.moves import Move
from kbqa.composing.wording import LIKENESSES, MENTION_TRAITS, PATH_TRAITS, WORD_TRAITS
from kbqa.embedding.text_encoder import Dense
from kbqa.models.decoder_runtime import HEADS, HIDDEN
from kbqa.models.networks import WORD_WIDTH
from kbqa.seq2seq.decoder import AttentionDecoder
from kbqa.seq2seq.encoder import BiGruEncoder

MEMORY = 192
_NARROW, _PATH, _SCORING = 80, 40, 64
_UNIT_SCALE = WORD_WIDTH**0.5
_MOVES = len(Move)


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.states, self.plain = Dense(WORD_WIDTH, _NARROW // 2), Dense(WORD_WIDTH, _NARROW)
        self.traits = Dense(WORD_TRAITS, _NARROW // 2)
        self.encoder = BiGruEncoder(2 * _NARROW, narrowed=96, hidden=MEMORY // 2, layers=1, dropout=0.1)

    def forward(self, words: Tensor) -> Tensor:
        states, plain, traits = torch.split(words, [WORD_WIDTH, WORD_WIDTH, WORD_TRAITS], dim=2)
        if self.training:
            # Hiding whole content words keeps the decoder from learning the training relations by heart.
            is_content = 1 - traits[..., 6:7].maximum(traits[..., 10:12].amax(2, keepdim=True))
            shown = 1 - is_content * (torch.rand_like(is_content) < 0.1)
            states, plain = states * shown, plain * shown
        parts = [self.states(states * _UNIT_SCALE), self.plain(plain * _UNIT_SCALE), self.traits(4 * traits)]
        memory: Tensor = self.encoder(torch.cat(parts, dim=2))
        return memory.float()


class Scene(NamedTuple):
    """What stays the same through a question's steps."""

    memory: Tensor
    keys: Tensor
    present: Tensor
    paths: Tensor
    path_bias: Tensor
    likeness: Tensor
    spans: Tensor
    mentions: Tensor
    mention_bias: Tensor


class Stepper(nn.Module):
    """Scores the actions on offer. An action's score adds those of its move, its path and its mention."""

    def __init__(self) -> None:
        super().__init__()
        self.decoder = AttentionDecoder(HIDDEN, MEMORY, HIDDEN, HEADS)
        self.embed_path, self.embed_mention = Dense(2 * WORD_WIDTH, _PATH), Dense(MEMORY, _PATH)
        self.moves = nn.Parameter(torch.randn(_MOVES, HIDDEN) * 0.3)
        self.emit = Dense(2 * _PATH + DRAFT_TRAITS + MEMORY, HIDDEN)
        self.move_scores = Dense(HIDDEN, _MOVES)
        self.path_bias = Dense(_PATH + PATH_TRAITS + LIKENESSES, _SCORING)
        self.path_query = Dense(HIDDEN, _SCORING + _PATH)
        self.path_fit = Dense(_PATH + (HEADS + 1) * LIKENESSES, _SCORING)
        self.path_scores = Dense(_SCORING, _MOVES)
        self.mention_bias = Dense(_PATH + MENTION_TRAITS, _SCORING)
        self.mention_query = Dense(HIDDEN, _SCORING + _PATH)
        self.mention_fit = Dense(_PATH + HEADS + 1, _SCORING)
        self.mention_scores = Dense(_SCORING, _MOVES)
        self.trait_weights = nn.Parameter(torch.zeros(_MOVES, ACTION_TRAITS))
        self.trait_query = Dense(HIDDEN, ACTION_TRAITS)
        self.covers = Dense(LIKENESSES + HEADS, 1)

    def begin(
        self,
        memory: Tensor,
        vectors: Tensor,
        path_traits: Tensor,
        likeness: Tensor,
        spans: Tensor,
        mention_traits: Tensor,
    ) -> tuple[Scene, Tensor]:
        """With the first state."""
        present = torch.ones_like(memory[..., 0])
        state, keys = self.decoder.start(memory, present)
        paths = functional.dropout(self.embed_path(vectors * _UNIT_SCALE).tanh(), 0.2, self.training)
        path_bias = self.path_bias(torch.cat([paths, path_traits, likeness.amax(2)], dim=2))
        mentions = self.embed_mention(spans @ memory / spans.sum(2, keepdim=True).clamp(min=1))
        mention_bias = self.mention_bias(torch.cat([mentions, mention_traits], dim=2))
        return Scene(memory, keys, present, paths, path_bias, likeness, spans, mentions, mention_bias), state

    def step(
        self,
        scene: Scene,
        state: Tensor,
        covered: Tensor,
        attention: Tensor,
        last: Tensor,
        draft_traits: Tensor,
        actions: Tensor,
        traits: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The actions' logits; and the new state, coverage and attention. `last` is the action just taken."""
        covered = covered.maximum(self._used(scene, attention, last))
        left = (1 - covered) * scene.present
        unread = (left[..., None] * scene.memory).sum(1) / 4
        parts = [_row(scene.paths, last[:, 1]), _row(scene.mentions, last[:, 2]), draft_traits, unread]
        emitted = functional.embedding(last[:, 0], self.moves) + self.emit(torch.cat(parts, dim=1))
        state, output, attention = self.decoder(
            emitted, state, 4 * covered, scene.memory, scene.keys, scene.present
        )
        output = functional.dropout(output, 0.1, self.training)
        move, path, mention = actions.unbind(2)
        weights = functional.embedding(move, self.trait_weights) + self.trait_query(output)[:, None]
        by_path = self._path_scores(scene, output, attention, left).gather(1, path * _MOVES + move)
        by_mention = self._mention_scores(scene, output, attention, left).gather(1, mention * _MOVES + move)
        logits = self.move_scores(output).gather(1, move) + (weights * traits).sum(2)
        return logits + by_path * (path > 0) + by_mention * (mention > 0), state, covered, attention

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One step for a whole beam: the inputs of `begin` for its one question, then those of `step`."""
        state, covered, attention, last, *rest = inputs[6:]
        scene, first = self.begin(*inputs[:6])
        scene = Scene(*(each.expand(state.shape[0], *[-1] * (each.dim() - 1)) for each in scene))
        return self.step(scene, torch.where(last[:, :1] == 0, first, state), covered, attention, last, *rest)

    def _used(self, scene: Scene, attention: Tensor, last: Tensor) -> Tensor:
        """The words that the last action accounts for: its mention, and those read that fit its path."""
        fits = _row(scene.likeness.flatten(2), last[:, 1]).reshape(last.shape[0], -1, LIKENESSES)
        gate: Tensor = (
            self.covers(torch.cat([fits, attention.transpose(1, 2)], dim=2))[..., 0].float().sigmoid()
        )
        return (gate * (3 * attention.sum(1)).tanh()).maximum(_row(scene.spans, last[:, 2]))

    def _path_scores(self, scene: Scene, output: Tensor, attention: Tensor, left: Tensor) -> Tensor:
        bias, query = self.path_query(output)[:, None].split([_SCORING, _PATH], dim=2)
        looks = torch.cat([attention, left[:, None] / 3], dim=1)
        fits = torch.einsum("bhw,bpwk->bphk", looks, scene.likeness).flatten(2)
        hidden = scene.path_bias + bias + self.path_fit(torch.cat([query * scene.paths, 2 * fits], dim=2))
        scores: Tensor = self.path_scores(hidden.relu())
        return 2 * scores.flatten(1)

    def _mention_scores(self, scene: Scene, output: Tensor, attention: Tensor, left: Tensor) -> Tensor:
        bias, query = self.mention_query(output)[:, None].split([_SCORING, _PATH], dim=2)
        looks = scene.spans @ torch.cat([attention, left[:, None] / 3], dim=1).transpose(1, 2)
        hidden = (
            scene.mention_bias + bias + self.mention_fit(torch.cat([query * scene.mentions, looks], dim=2))
        )
        scores: Tensor = self.mention_scores(hidden.relu())
        return 2 * scores.flatten(1)


class PathDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader, self.stepper = Reader(), Stepper()


def _row(table: Tensor, rows: Tensor) -> Tensor:
    return table.gather(1, rows[:, None, None].expand(-1, 1, table.shape[2]))[:, 0]
