"""The smallest text-to-SQL model: T5-small in int8 on ONNX Runtime, greedy and with its cache.

It is not fine-tuned, so it is only timed.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from kbqa.reply import Reply
from peers.contenders import Ask

MODEL = "google-t5/t5-small"
ENCODER_FILE, DECODER_FILE, TOKENISER_FILE = "encoder.onnx", "decoder.onnx", "tokenizer.json"
LAYERS, HEADS, HEAD_WIDTH = 6, 8, 64
_MAX_TOKENS, _BUCKETS, _FAR = 512, 32, 128
_CHECK = "translate English to German: The house is small.", "Das Haus ist klein."


class T5:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._encoder, self._decoder = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in (ENCODER_FILE, DECODER_FILE)
        )
        self._names = [each.name for each in self._decoder.get_inputs()]
        self.tokeniser = Tokenizer.from_file(str(folder / TOKENISER_FILE))
        self.tokeniser.enable_truncation(_MAX_TOKENS)
        ahead = np.arange(_MAX_TOKENS) - np.arange(_MAX_TOKENS)[:, None]
        self._around = _buckets(abs(ahead), _BUCKETS // 2) + (ahead > 0) * (_BUCKETS // 2)
        self._behind = _buckets(abs(ahead), _BUCKETS)

    def generate(self, text: str, count: int) -> list[int]:
        ids = np.array(self.tokeniser.encode(text).ids)
        read = self._encoder.run(None, {"ids": ids, "buckets": self._around[: len(ids), : len(ids)]})
        last, past = np.array([0]), [np.zeros((HEADS, 0, HEAD_WIDTH), np.float32)] * (2 * LAYERS)
        written = []
        for step in range(count):
            inputs = last, self._behind[step : step + 1, : step + 1], *read, *past
            last, *past = self._decoder.run(None, dict(zip(self._names, inputs, strict=True)))
            written.append(last.item())
        return written


def _buckets(distances: np.ndarray, count: int) -> np.ndarray:
    """Half of them hold one distance each, and the others grow logarithmically."""
    exact = count // 2
    far = exact + np.log(np.maximum(distances, 1) / exact) / np.log(_FAR / exact) * (count - exact)
    return np.where(distances < exact, distances, np.minimum(far.astype(np.int64), count - 1))


def build(folder: Path) -> None:
    from peers.t5_network import export

    export(hf_hub_download(MODEL, "model.safetensors"), folder)
    shutil.copy(hf_hub_download(MODEL, TOKENISER_FILE), folder)
    model, (text, wanted) = T5(folder), _CHECK
    if (written := model.tokeniser.decode(model.generate(text, 6))) != wanted:
        raise RuntimeError(f"The exported T5 does not compute as the published one. It wrote: {written}")


def start(folder: Path, tasks: Mapping[str, tuple[str, str]]) -> Ask:
    """`tasks` has the schema and the gold SQL of each question."""
    model, nothing = T5(folder), Reply.declined("", "Only its time is wanted.")
    lengths = {question: len(model.tokeniser.encode(sql).ids) for question, (_, sql) in tasks.items()}

    def ask(question: str) -> Reply:
        model.generate(f"{question} | {tasks[question][0]}", lengths[question])
        return nothing

    return ask
