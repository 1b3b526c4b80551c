"""What `kbqa train` learned for one graph, as it is kept in the knowledge base."""

import io
import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError
from kbqa.models.runtime import Networks
from kbqa.store.protocol import Snapshot

ATTACHMENT = "adaptation"
FORMAT_VERSION = 2


class Adaptation(NamedTuple):
    shifts: Mapping[str, Floats]
    """The vector to add to the meaning of each path that had examples, by the path's name."""


def pack(adaptation: Adaptation, networks: Networks) -> bytes:
    shifts = adaptation.shifts
    content = io.BytesIO()
    np.savez_compressed(
        content,
        allow_pickle=False,
        format_version=FORMAT_VERSION,
        networks=networks.manifest.fingerprint,
        paths=list(shifts),
        shifts=np.array(list(shifts.values())),
    )
    return content.getvalue()


def stored_adaptation(graph: Snapshot, networks: Networks) -> Adaptation:
    content = graph.attachment(ATTACHMENT)
    if content is None:
        return Adaptation({})
    with np.load(io.BytesIO(content)) as arrays:
        if arrays["format_version"] > FORMAT_VERSION:
            raise ModelError("This knowledge base was trained by a newer kbqa. Upgrade kbqa.")
        if arrays["format_version"] < FORMAT_VERSION or arrays["networks"] != networks.manifest.fingerprint:
            logging.getLogger("kbqa").warning(
                "This knowledge base was trained with another model, so that training is not in use. "
                "Run `kbqa train` again."
            )
            return Adaptation({})
        return Adaptation(dict(zip(arrays["paths"].tolist(), arrays["shifts"], strict=True)))
