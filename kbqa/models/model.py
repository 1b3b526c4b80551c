"""A whole model: CFO's networks, the parser, and the small networks that weigh what those propose."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kbqa.models.early_exit import EarlyExit
from kbqa.models.parser_runtime import ParserModel
from kbqa.models.perceptron import Perceptron
from kbqa.models.runtime import FORMAT_VERSION, Networks

SHIPPED = Path(__file__).parent / "shipped"
FACT_RANKER_FILE, RANKER_FILE = "fact-ranker.npz", "ranker.npz"


class Model(NamedTuple):
    networks: Networks
    fact_ranker: Perceptron
    """Orders the one-fact readings. The first becomes a candidate."""
    parser: ParserModel
    ranker: Perceptron
    """Scores the candidates against giving no answer."""
    early_exit: EarlyExit
    """Says how sure the first one-fact reading is by itself. A sure one needs no parser."""


def load_model(folder: Path | None = None) -> Model:
    if folder is None:
        return _shipped()
    networks = Networks(folder)
    networks.load_the_rest()
    if networks.manifest.format_version < FORMAT_VERSION:
        logging.getLogger("kbqa").warning(
            f"The model in {folder} is older than the parser. Its networks are in use, with the shipped "
            "parser and rankers. Run `kbqa train-model` again to fit those to it."
        )
        return _shipped()._replace(networks=networks)
    fact_ranker, ranker = (Perceptron.load(folder / name) for name in (FACT_RANKER_FILE, RANKER_FILE))
    return Model(networks, fact_ranker, ParserModel(folder, networks.words), ranker, EarlyExit(folder))


@lru_cache(maxsize=1)
def _shipped() -> Model:
    """One copy serves all knowledge bases of a process."""
    return load_model(SHIPPED)
