"""What `kbqa train` learned for one graph, as it is kept in the knowledge base."""

import io
import json
import logging
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.errors import ModelError
from kbqa.models.model import SHIPPED
from kbqa.models.parser_runtime import DECODER_FILE, ENCODER_FILE
from kbqa.models.runtime import FORMAT_VERSION as MODEL_FORMAT
from kbqa.models.runtime import Networks
from kbqa.store.protocol import Snapshot

ATTACHMENT = "adaptation"
FORMAT_VERSION = 3
_OLDEST_FORMAT = 2
_PATH_DECODER = "decoder-stepper.onnx"
"""Format 2 has it if there were examples beyond one fact."""
_OTHER_MODEL = "This knowledge base was trained with another model, so that training is not in use."
_OTHER_PARSER = (
    "This knowledge base was trained with another parser. What it learned about relations is in use, "
    "but what it learned about questions beyond one fact cannot be carried over."
)


class Adaptation(NamedTuple):
    shifts: Mapping[str, Floats]
    """The vector to add to the meaning of each path that had examples, by the path's name."""
    aliases: Mapping[str, Sequence[str]] = {}
    """What the examples call each relation, by its id. Only the parser and the ranker read these."""
    decoder: bytes = b""
    """In place of the parser's own, if there were examples beyond one fact."""
    defers: bool = False
    """Whether it reads only the questions that the plain model would decline, and so can lose no answer."""


def parser_folder(networks: Networks) -> Path:
    """A model that is older than the parser runs with the shipped one."""
    return networks.folder if networks.manifest.format_version == MODEL_FORMAT else SHIPPED


@lru_cache(maxsize=4)
def parser_fingerprint(networks: Networks) -> str:
    files = (parser_folder(networks) / name for name in (ENCODER_FILE, DECODER_FILE))
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def pack(adaptation: Adaptation, networks: Networks, examples: bytes) -> bytes:
    shifts, aliases, decoder, defers = adaptation
    parts = {"aliases": json.dumps(aliases).encode(), "decoder": decoder, "examples": examples}
    content = io.BytesIO()
    np.savez_compressed(
        content,
        allow_pickle=False,
        format_version=FORMAT_VERSION,
        networks=networks.manifest.fingerprint,
        parser=parser_fingerprint(networks),
        defers=defers,
        paths=list(shifts),
        shifts=np.array(list(shifts.values())),
        **{name: np.frombuffer(part, np.uint8) for name, part in parts.items()},
    )
    return content.getvalue()


def stored_adaptation(graph: Snapshot, networks: Networks) -> Adaptation:
    """The part that fits this model."""
    content = graph.attachment(ATTACHMENT)
    if content is None:
        return Adaptation({})
    arrays = _unpacked(content)
    if arrays["format_version"] < _OLDEST_FORMAT or arrays["networks"] != networks.manifest.fingerprint:
        _warn_once(_OTHER_MODEL, "examples" in arrays, zlib.crc32(content))
        return Adaptation({})
    shifts = dict(zip(arrays["paths"].tolist(), arrays["shifts"], strict=True))
    aliases, decoder = json.loads(_part(arrays, "aliases") or "{}"), _part(arrays, "decoder")
    defers = bool(arrays.get("defers", False))
    if _PATH_DECODER in arrays or (decoder and arrays["parser"] != parser_fingerprint(networks)):
        _warn_once(_OTHER_PARSER, "examples" in arrays, zlib.crc32(content))
        return Adaptation(shifts, aliases, defers=defers)
    return Adaptation(shifts, aliases, decoder, defers)


def stored_examples(graph: Snapshot) -> bytes:
    """Empty if there are none."""
    content = graph.attachment(ATTACHMENT)
    return _part(_unpacked(content), "examples") if content else b""


def _unpacked(content: bytes) -> Mapping[str, Any]:
    arrays: Mapping[str, Any] = np.load(io.BytesIO(content))
    if arrays["format_version"] > FORMAT_VERSION:
        raise ModelError("This knowledge base was trained by a newer kbqa. Upgrade kbqa.")
    return arrays


def _part(arrays: Mapping[str, Any], name: str) -> bytes:
    return bytes(arrays.get(name, b""))


@cache
def _warn_once(problem: str, has_examples: bool, _checksum: int) -> None:
    """For each adaptation, though it is read again after every write to the graph."""
    mend = (
        "Run `kbqa train` with no file to learn from the stored examples again."
        if has_examples
        else "Run `kbqa train QUESTIONS` again with your examples."
    )
    logging.getLogger("kbqa").warning(f"{problem} {mend}")
