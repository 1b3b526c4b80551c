"""Fits the ranker, and then the calibrator on the ranker's choices."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa.models.perceptron import Perceptron
from kbqa.parsing.one_fact.features import PRIORS
from kbqa.parsing.one_fact.ranking import rank
from kbqa.training.trials import Trial

_MEMBERS = 4
_HIDDEN = 24
_STEPS = 400
_NEVER = -1e4
_WEIGHTS = {"webquestions": 2.0}
"""Real search queries are few, and unlike the rest."""


def fit_ranker(trials: Iterable[Trial], seed: int) -> Perceptron:
    """Maximises the probability of the right readings among each question's."""
    kept = [
        (trial.features.matrix, trial.right, _WEIGHTS.get(trial.source, 1.0))
        for trial in trials
        if trial.teaches_ranking and any(trial.right) and not all(trial.right)
    ]
    rows = torch.from_numpy(np.concatenate([matrix for matrix, _, _ in kept]))
    right = torch.tensor([each for _, flags, _ in kept for each in flags])
    owner = torch.repeat_interleave(torch.tensor([len(flags) for _, flags, _ in kept]))
    weights = torch.tensor([weight for _, _, weight in kept])

    def loss(scores: Tensor) -> Tensor:
        top = torch.full((len(kept),), _NEVER).scatter_reduce(0, owner, scores.detach(), "amax")
        shares = (scores - top[owner]).exp()
        everything, rightly = (
            torch.zeros(len(kept)).index_add(0, owner, s) for s in (shares, shares * right)
        )
        return (weights * (everything / (rightly + 1e-9)).log()).sum() / weights.sum()

    # The priors stay out of the hidden layer, so that they add to the score as p(subject | ...) does.
    return fit_perceptron(rows, loss, seed, linear_only=PRIORS, decay=4e-4)


def fit_calibrator(trials: Iterable[Trial], ranker: Perceptron, seed: int) -> Perceptron:
    """Estimates the chance that the first reading is right, unanswerable questions included."""
    rows, targets = [], []
    for trial in trials:
        readings, doubts = rank(trial.readings, trial.features, ranker)
        if not doubts.are_decisive:
            rows.append(doubts.row)
            targets.append(float(trial.is_right(readings[0][1])))
    target = torch.tensor(targets)

    def loss(logits: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, target)

    return fit_perceptron(torch.from_numpy(np.array(rows, np.float32)), loss, seed, linear_only=0, decay=5e-4)


def fit_perceptron(
    rows: Tensor, loss: Callable[[Tensor], Tensor], seed: int, linear_only: int, decay: float
) -> Perceptron:
    """Several small networks are fitted apart, and averaged into one wide one."""
    torch.manual_seed(seed)
    width = rows.shape[1]
    visible = (torch.arange(width) < width - linear_only).float()[:, None]
    members = []
    for _ in range(_MEMBERS):
        linear, bias, hidden_bias = torch.zeros(width), torch.zeros(()), torch.zeros(_HIDDEN)
        hidden, output = torch.randn(width, _HIDDEN) * 0.1 * visible, torch.randn(_HIDDEN) * 0.1
        parameters = [each.requires_grad_() for each in (linear, hidden, hidden_bias, output, bias)]
        optimiser = torch.optim.Adam(parameters)
        for step in range(_STEPS):
            optimiser.param_groups[0]["lr"] = 0.04 * (1 - step / _STEPS)
            scores = rows @ linear + (rows @ (hidden * visible) + hidden_bias).relu() @ output + bias
            penalty = 0.05 * linear.square().sum() + hidden.square().sum() + output.square().sum()
            optimiser.zero_grad()
            torch.autograd.backward(loss(scores) + decay * penalty)
            optimiser.step()
        members.append(Perceptron(*(each.detach().numpy() for each in parameters)))
    return Perceptron(
        linear=np.mean([each.linear for each in members], axis=0),
        hidden=_flushed(np.concatenate([each.hidden for each in members], axis=1)),
        hidden_bias=_flushed(np.concatenate([each.hidden_bias for each in members])),
        output=_flushed(np.concatenate([each.output for each in members]) / _MEMBERS),
        bias=np.mean([each.bias for each in members], axis=0),
    )


def _flushed(weights: np.ndarray) -> np.ndarray:
    """Dead units decay to denormal numbers, which are slow to multiply."""
    return np.where(np.abs(weights) < 1e-6, 0, weights).astype(np.float32)
