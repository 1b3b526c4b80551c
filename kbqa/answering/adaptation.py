"""What `kbqa train` learned for one graph, as it is kept in the knowledge base."""

import io
import logging
from collections.abc import Mapping

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError
from kbqa.models.runtime import Networks
from kbqa.store.protocol import Snapshot

ATTACHMENT = "adaptation"
FORMAT_VERSION = 1


def pack(shifts: Mapping[str, Floats], networks: Networks) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(
        content,
        format_version=FORMAT_VERSION,
        networks=networks.manifest.fingerprint,
        paths=list(shifts),
        shifts=np.stack(list(shifts.values())),
    )
    return content.getvalue()


def stored_shifts(graph: Snapshot, networks: Networks) -> dict[str, Floats]:
    """The vector to add to the meaning of each path that had examples, by the path's name."""
    content = graph.attachment(ATTACHMENT)
    if content is None:
        return {}
    with np.load(io.BytesIO(content)) as arrays:
        if arrays["format_version"] > FORMAT_VERSION:
            raise ModelError("This knowledge base was trained by a newer kbqa. Upgrade kbqa.")
        if arrays["networks"] != networks.manifest.fingerprint:
            logging.getLogger("kbqa").warning(
                "This knowledge base was trained with another model, so that training is not in use. "
                "Run `kbqa train` again."
            )
            return {}
        return dict(zip(arrays["paths"].tolist(), arrays["shifts"], strict=True))
