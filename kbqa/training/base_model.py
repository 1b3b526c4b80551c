"""The pretrained encoder that training starts from."""

from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from kbqa.embedding.tokeniser import Tokeniser
from kbqa.embedding.word_vectors import WordVectors
from kbqa.errors import ModelError

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class BaseModel(NamedTuple):
    tokeniser: Tokeniser
    words: WordVectors
    weights: dict[str, Tensor]


def download() -> BaseModel:
    try:
        tokeniser, weights = (hf_hub_download(NAME, file) for file in ("tokenizer.json", "model.safetensors"))
    except OSError as error:
        raise ModelError(
            f"Cannot download {NAME} from huggingface.co: {error}. Check the network."
        ) from error
    tensors = load_file(weights)
    table = tensors["embeddings.word_embeddings.weight"].numpy()
    return BaseModel(Tokeniser(Path(tokeniser)), WordVectors.quantised(table), tensors)
