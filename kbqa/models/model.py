"""A whole model: the networks, the ranker over their scores, and the calibrator."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kbqa.models.perceptron import Perceptron
from kbqa.models.runtime import Networks

SHIPPED = Path(__file__).parent / "shipped"


class Model(NamedTuple):
    networks: Networks
    ranker: Perceptron
    calibrator: Perceptron


def load_model(folder: Path | None = None) -> Model:
    if folder is None:
        return _shipped()
    return Model(
        Networks(folder), Perceptron.load(folder / "ranker.npz"), Perceptron.load(folder / "calibrator.npz")
    )


@lru_cache(maxsize=1)
def _shipped() -> Model:
    """One copy serves all knowledge bases of a process."""
    return load_model(SHIPPED)
