"""The torch definition of the path decoder. Answering runs its ONNX export."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.composing.choices import ACTION_TRAITS, DRAFT_TRAITS
from kbqa.composing.lexicon import CODE_SCALE
from kbqa.composing.likeness import LIKENESSES, PATH_TRAITS
from kbqa.composing.moves import Move
from kbqa.composing.wording import MENTION_TRAITS, WORD_TRAITS
from kbqa.embedding.text_encoder import Dense
from kbqa.models.decoder_runtime import HEADS, HIDDEN
from kbqa.models.networks import WORD_WIDTH
from kbqa.seq2seq.decoder import AttentionDecoder
from kbqa.seq2seq.encoder import BiGruEncoder

MEMORY = 192
_NARROW, _PATH, _SCORING = 80, 40, 64
_UNIT_SCALE = WORD_WIDTH**0.5
_MOVES = len(Move)
_ASKED = [_MOVES, ACTION_TRAITS, _SCORING, _PATH, _SCORING, _PATH]
"""What a draft asks of its options: moves' scores, traits' weights, and each pointer's bias and query."""
NEVER = -1e4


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
    """What stays the same through the steps of some questions of one length.

    The first two have a row for each question. The others have one for each mention or path of any of them.
    """

    memory: Tensor
    keys: Tensor
    mentions: Tensor
    spans: Tensor
    mention_traits: Tensor
    paths: Tensor
    path_traits: Tensor
    likeness: Tensor


class Pointer(nn.Module):
    """Scores each move by an option's path, or by its mention."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.hidden, self.scores = Dense(2 * _PATH + inputs, _SCORING), Dense(_SCORING, _MOVES)

    def forward(self, row: Tensor, bias: Tensor, query: Tensor, vector: Tensor, *traits: Tensor) -> Tensor:
        """Row 0 stands for none, and scores nothing."""
        hidden = self.hidden(torch.cat([vector, query * vector, *traits], dim=1)) + bias
        scores: Tensor = self.scores(hidden.relu())
        return scores.where(row[:, None] > 0, 0.0)


class PathDecoder(nn.Module):
    """Scores the actions on offer. An action's score adds those of its move, its path and its mention.

    ONNX Runtime spends more time between these small layers than in them, so they are kept few.
    """

    def __init__(self) -> None:
        super().__init__()
        self.reader = Reader()
        self.decoder = AttentionDecoder(HIDDEN, MEMORY, HIDDEN, HEADS)
        self.embed_path, self.embed_mention = Dense(2 * WORD_WIDTH, _PATH), Dense(MEMORY, _PATH)
        self.moves = nn.Parameter(torch.randn(_MOVES, HIDDEN) * 0.3)
        self.emit = Dense(2 * _PATH + DRAFT_TRAITS + MEMORY, HIDDEN)
        self.covers = Dense(LIKENESSES + HEADS, 1)
        self.ask = Dense(HIDDEN, sum(_ASKED))
        self.trait_weights = nn.Parameter(torch.zeros(ACTION_TRAITS, _MOVES))
        self.by_path = Pointer(PATH_TRAITS + (HEADS + 2) * LIKENESSES)
        self.by_mention = Pointer(MENTION_TRAITS + HEADS + 1)

    def read(self, words: Tensor, spans: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The first state, and the first three of the `Scene`."""
        memory = self.reader(words)
        state, keys = self.decoder.start(memory, torch.ones_like(memory[..., 0]))
        mentions = self.embed_mention(spans @ memory / spans.sum(2, keepdim=True).clamp(min=1))
        return state, memory, keys, mentions.flatten(0, 1)

    def embedded(self, vectors: Tensor) -> Tensor:
        """The `paths` of the `Scene`."""
        paths = self.embed_path(vectors.float() * (_UNIT_SCALE / CODE_SCALE)).tanh()
        return functional.dropout(paths, 0.2, self.training)

    def step(
        self,
        scene: Scene,
        state: Tensor,
        covered: Tensor,
        attention: Tensor,
        last: Tensor,
        draft_traits: Tensor,
        options: Tensor,
        traits: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The log chances of each option's moves; and each draft's new state, coverage and attention.

        `last` holds each draft's last move, path and mention. `options` are the rows of `Choices`.
        """
        move, path, mention = last[:, 0], last[:, 1], last[:, 2]
        covered = covered.maximum(self._used(scene, attention, path, mention))
        left = (1 - covered)[:, None]
        unread = (left @ scene.memory).flatten(1) / 4
        parts = [_rows(scene.paths, path), _rows(scene.mentions, mention), draft_traits, unread]
        emitted = _rows(self.moves, move) + self.emit(torch.cat(parts, dim=1))
        state, output, attention = self.decoder(
            emitted, state, 4 * covered, scene.memory, scene.keys, torch.ones(1, device=state.device)
        )
        asked = self.ask(functional.dropout(output, 0.1, self.training))
        draft, looks = options[:, 3], torch.cat([attention, left / 3], dim=1)
        logits = self._logits(scene, _rows(asked, draft), _rows(looks, draft), options, traits)
        return logits - _rows(log_totals(logits, draft, state.shape[0]), draft), state, covered, attention

    def step_of_beam(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Takes one question's `Scene`, with its paths not yet embedded, and then the rest for `step`."""
        scene, rest = Scene(*inputs[: len(Scene._fields)]), inputs[len(Scene._fields) :]
        return self.step(scene._replace(paths=self.embedded(scene.paths)), *rest)

    def _used(self, scene: Scene, attention: Tensor, path: Tensor, mention: Tensor) -> Tensor:
        """The words that the last action accounts for: its mention, and those read that fit its path."""
        fits = torch.cat([_rows(scene.likeness, path), attention.transpose(1, 2)], dim=2)
        gate: Tensor = self.covers(fits).flatten(1).sigmoid()
        return (gate * (3 * attention.sum(1)).tanh()).maximum(_rows(scene.spans, mention))

    def _logits(self, scene: Scene, asked: Tensor, looks: Tensor, options: Tensor, traits: Tensor) -> Tensor:
        """All but the scene have a row for each option. `looks` are weights on the question's words."""
        moves, path, mention = options[:, :1], options[:, 1], options[:, 2]
        by_move, weights, *queries = torch.split(asked, _ASKED, dim=1)
        likeness, span = _rows(scene.likeness, path), _rows(scene.spans, mention)
        of_path = _rows(scene.paths, path), _rows(scene.path_traits, path), likeness.amax(1)
        of_mention = _rows(scene.mentions, mention), _rows(scene.mention_traits, mention)
        by_path = self.by_path(path, *queries[:2], *of_path, 2 * (looks @ likeness).flatten(1))
        by_mention = self.by_mention(mention, *queries[2:], *of_mention, (looks @ span[..., None]).flatten(1))
        by_traits = traits @ self.trait_weights + (weights * traits).sum(1, keepdim=True)
        logits: Tensor = by_move + by_traits + 2 * (by_path + by_mention)
        is_allowed = moves & torch.tensor([1 << move for move in Move], device=moves.device) > 0
        return logits.where(is_allowed, NEVER)


def _rows(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows)


def log_totals(scores: Tensor, draft: Tensor, drafts: int) -> Tensor:
    """[drafts, 1]: the log of the summed exponentials of each draft's rows."""
    is_own = torch.arange(drafts, device=draft.device)[:, None] == draft
    return scores.logsumexp(1).where(is_own, NEVER).logsumexp(1, keepdim=True)
