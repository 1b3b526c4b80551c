"""The parser: a transformer over a question and its items, and a decoder that points at them.

Attention is biased by how two tokens relate, as in RAT-SQL (Wang et al., ACL 2020).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa.embedding.text_encoder import Dense, TextEncoder
from kbqa.models.parser_inputs import EDGES, FLAG_KINDS, KEYWORDS, LABELS, SLOTS, Status
from kbqa.seq2seq.decoder import AttentionDecoder

WIDTH, HIDDEN, _HEADS, _GLANCES = 384, 256, 12, 4
_INNER = 1536
_WITHIN_QUESTION = 2 * EDGES
"""Edges from here on join two pieces. Below it, those from EDGES on are the others, read backwards."""
_BIAS_SCALE = 8.0
"""The biases must grow to several nats, at the encoder's slow rate of learning."""


class ParserEncoder(nn.Module):
    def __init__(self, layers: int = 6, dropout: float = 0.1) -> None:
        super().__init__()
        self.text = TextEncoder(WIDTH, layers, _INNER)
        self.flags = nn.Parameter(torch.randn(FLAG_KINDS, WIDTH) * 0.01)
        self.context = Dense((LABELS - 1) * WIDTH + 2 * EDGES + 1, WIDTH)
        self.biases = nn.Parameter(torch.zeros(layers, _WITHIN_QUESTION + 2, _HEADS))
        self.memory = Dense(WIDTH, HIDDEN)
        self.dropout = nn.Dropout(dropout)
        with torch.no_grad():
            self.context.weight.mul_(0.1)
            # At first the question is read by itself, as in pretraining, and items look at what names them.
            self.biases[:, :_WITHIN_QUESTION] = torch.randn(layers, _WITHIN_QUESTION, _HEADS) / _BIAS_SCALE
            self.biases[:, [0, EDGES]] = -3 / _BIAS_SCALE

    def forward(
        self, labels: Tensor, flags: Tensor, edges: Tensor, places: Tensor, present: Tensor
    ) -> Tensor:
        """`labels` are mean word vectors, [texts, tokens, LABELS, WIDTH]. `edges` join each two tokens.

        `places` counts the question's pieces from 1, and is 0 for an item.
        """
        is_piece, own = (places > 0).to(labels.dtype), labels[:, :, 0]
        within = is_piece[:, :, None] * is_piece[:, None, :]
        across = (is_piece[:, :, None] - is_piece[:, None, :]).abs() * present[:, None, :]
        unit = functional.normalize(own, dim=-1)
        cosines = (unit @ unit.transpose(1, 2)) * across
        backwards = edges.transpose(1, 2)
        kinds = torch.where(within > 0, _WITHIN_QUESTION, torch.where(edges > 0, edges, backwards + EDGES))
        each_kind = torch.arange(_WITHIN_QUESTION + 1, device=kinds.device)[:, None, None]
        is_kind = (kinds[:, None] == each_kind).to(labels.dtype)
        has_edge = (is_kind[:, :-1] * present[:, None, None, :]).amax(3).transpose(1, 2)
        context = torch.cat(
            [labels[:, :, 1:].flatten(2), has_edge * 0.3, cosines.amax(2, keepdim=True)], dim=-1
        )
        marks = (functional.embedding(flags, self.flags) * (flags > 0)[..., None]).sum(2)
        positions = functional.embedding((places - 1).clamp(min=0), self.text.positions) * is_piece[..., None]
        states = self.text.norm(own + positions + marks + self.context(context))
        for layer, barriers in zip(self.text.layers, self._barriers(is_kind, cosines, present), strict=True):
            states = layer(self.dropout(states), barriers)
        memory: Tensor = self.memory(self.dropout(states))
        return memory

    def _barriers(self, is_kind: Tensor, cosines: Tensor, present: Tensor) -> tuple[Tensor, ...]:
        """[texts, heads, tokens, tokens] for each layer, from one product that needs no transposing."""
        pairs = torch.cat([is_kind, cosines[:, None].to(is_kind.dtype)], dim=1)
        weights = self.biases.transpose(1, 2).flatten(0, 1) * _BIAS_SCALE
        barriers = torch.unflatten(weights @ pairs.flatten(2), 2, cosines.shape[1:])
        return torch.split(barriers + (present[:, None, None, :] - 1) * 1e4, _HEADS, dim=1)


class ParserDecoder(nn.Module):
    def __init__(self, dropout: float = 0.2) -> None:
        super().__init__()
        self.keywords = nn.Parameter(torch.randn(KEYWORDS + 1, HIDDEN) * 0.5)
        self.slots = nn.Parameter(torch.randn(SLOTS, HIDDEN) * 0.1)
        self.pointed = Dense(HIDDEN, 2 * HIDDEN)
        self.decoder = AttentionDecoder(2 * HIDDEN, HIDDEN, HIDDEN, _GLANCES)
        self.scores = Dense(HIDDEN, KEYWORDS + 2 * len(Status) + 2 * HIDDEN)
        self.dropout = nn.Dropout(dropout)

    def start(self, memory: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The first state, the attention's keys, and what each action is read as. The last is the start."""
        keywords = self.keywords.expand(memory.shape[0], -1, -1)
        pointed = self.pointed(memory).reshape(memory.shape[0], -1, HIDDEN)
        actions = torch.cat([keywords[:, :-1], pointed.to(keywords.dtype), keywords[:, -1:]], dim=1)
        return *self.decoder.start(memory, present), actions

    def step(
        self, last: Tensor, slots: Tensor, state: Tensor, output: Tensor, covered: Tensor, *read: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`read` is the memory, its keys and its presence. Gives the next state, output and coverage."""
        inputs = self.dropout(torch.cat([last + functional.embedding(slots, self.slots), output], dim=1))
        state, output, attention = self.decoder(inputs, state, covered, *read)
        return state, output, covered + attention.mean(1)

    def log_chances(self, outputs: Tensor, memory: Tensor, statuses: Tensor) -> Tensor:
        """[texts, steps, actions], from outputs of [texts, steps, HIDDEN]."""
        keywords, by_status, queries = self.scores(self.dropout(outputs)).split(
            [KEYWORDS, 2 * len(Status), 2 * HIDDEN], -1
        )
        ways = [each @ memory.transpose(1, 2) for each in queries.split(HIDDEN, -1)]
        pointers = torch.stack(ways, dim=3).flatten(2) * HIDDEN**-0.25
        way = torch.arange(pointers.shape[2], device=pointers.device) % 2
        pointers = pointers + by_status.gather(2, 2 * statuses[:, :, KEYWORDS:] + way)
        scores = torch.cat([keywords, pointers], dim=2).float()
        return scores.masked_fill(statuses == 0, -1e4).log_softmax(2)


class ParserNetwork(nn.Module):
    def __init__(self, layers: int = 6) -> None:
        super().__init__()
        self.encoder, self.decoder = ParserEncoder(layers), ParserDecoder()

    def forward(self, inputs: tuple[Tensor, ...], actions: Tensor, slots: Tensor, statuses: Tensor) -> Tensor:
        """The log chances at each step, after these actions."""
        memory, present = self.encoder(*inputs), inputs[-1]
        state, keys, readings = self.decoder.start(memory, present)
        before = functional.pad(actions[:, :-1], (1, 0), value=readings.shape[1] - 1)
        lasts = readings.gather(1, before[..., None].expand(-1, -1, HIDDEN))
        output, covered, outputs = torch.zeros_like(state), torch.zeros_like(present), []
        for last, slot in zip(lasts.unbind(1), slots.unbind(1), strict=True):
            state, output, covered = self.decoder.step(
                last, slot, state, output, covered, memory, keys, present
            )
            outputs.append(output)
        return self.decoder.log_chances(torch.stack(outputs, dim=1), memory, statuses)


class ExportedEncoder(nn.Module):
    """For one question."""

    def __init__(self, network: ParserNetwork) -> None:
        super().__init__()
        self.encoder, self.decoder = network.encoder, network.decoder

    def forward(self, labels: Tensor, flags: Tensor, edges: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        present = torch.ones_like(places, dtype=labels.dtype)
        memory = self.encoder(labels, flags, edges, places, present)
        return memory, *self.decoder.start(memory, present)


class ExportedDecoder(nn.Module):
    """One step of a whole beam."""

    def __init__(self, network: ParserNetwork) -> None:
        super().__init__()
        self.decoder = network.decoder

    def forward(
        self,
        last: Tensor,
        slots: Tensor,
        statuses: Tensor,
        state: Tensor,
        output: Tensor,
        covered: Tensor,
        memory: Tensor,
        keys: Tensor,
    ) -> tuple[Tensor, ...]:
        present = torch.ones_like(covered)
        state, output, covered = self.decoder.step(last, slots, state, output, covered, memory, keys, present)
        return self.decoder.log_chances(output[None], memory, statuses[None])[0], state, output, covered
