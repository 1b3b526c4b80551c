"""Fits the ranker of one-fact readings."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from kbqa.models.perceptron import Perceptron
from kbqa.parsing.one_fact.features import PRIORS
from kbqa.training.perceptrons import fit_perceptron
from kbqa.training.trials import Trial

_NEVER = -1e4
_WEIGHTS = {"webquestions": 2.0}
"""Real search queries are few, and unlike the rest."""


def fit_fact_ranker(trials: Iterable[Trial], seed: int) -> Perceptron:
    """Maximises the probability of the right readings among each question's."""
    kept = [
        (trial.features.matrix, trial.right, _WEIGHTS.get(trial.source, 1.0))
        for trial in trials
        if any(trial.right) and not all(trial.right)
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
