"""What the networks and the rankers read of a few questions, as recorded when a model was fitted.

Where the code no longer gives the same, the model has to be fitted again.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbqa.knowledge_base import KnowledgeBase
from kbqa.training import annotated
from kbqa.training.corpora import Loader

PROBES_FILE = "probes.npz"
_QUESTIONS = {
    "bike_shop": ("Where does Cy Dunn live?", "How many repairs cost more than 20 in 2024?"),
    "poets_lineage": ("Who has the most children?",),
}


def probes(model: Path, load: Loader) -> dict[str, NDArray[Any]]:
    """By the part that reads them, and the question."""
    found: dict[str, NDArray[Any]] = {}
    for domain, questions in _QUESTIONS.items():
        with TemporaryDirectory() as scratch, KnowledgeBase(scratch, model) as kb:
            load(kb, *annotated.graph_files(annotated.FOLDER / domain))
            with kb.store.snapshot() as graph:
                answerer = kb.answerer(graph)
                for text in questions:
                    search = answerer.search(text, graph)
                    parsed = answerer.candidates(search, answerer.one_fact(search))
                    found |= {
                        f"parser, {name}: {text}": own for name, own in parsed.parse.encoded._asdict().items()
                    }
                    found[f"rankers: {text}"] = parsed.rows()[0]
    return found


def record_probes(model: Path, load: Loader) -> None:
    np.savez_compressed(model / PROBES_FILE, allow_pickle=False, **probes(model, load))
