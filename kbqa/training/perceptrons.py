"""Fits the small networks that weigh readings."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from kbqa.models.perceptron import Perceptron

_MEMBERS = 4
_HIDDEN = 24
_STEPS = 400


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
