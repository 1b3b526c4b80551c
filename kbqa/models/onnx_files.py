"""Torch networks to ONNX files and back. Each weight keeps its torch name, so the files are the only copy."""

import logging
import re
import warnings
from inspect import signature
from io import BytesIO
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from kbqa.models.inputs import neighbours
from kbqa.models.networks import WORD_WIDTH

_LARGE = 10_000


def export(network: nn.Module, path: Path) -> None:
    """For a network that reads a text's word vectors, and perhaps their roles."""
    examples = {
        "vectors": torch.zeros(1, 5, WORD_WIDTH),
        "roles": torch.zeros(1, 5, dtype=torch.int64),
        "neighbours": torch.from_numpy(neighbours(5)),
    }
    inputs = {name: examples[name] for name in signature(network.forward).parameters}
    axes = {name: {0: "slots" if name == "neighbours" else "texts", 1: "pieces"} for name in inputs}
    export_traced(network, inputs, axes, path)


def export_traced(
    network: nn.Module, inputs: dict[str, Tensor], axes: dict[str, dict[int, str]], path: Path
) -> None:
    """Dense weights are stored in 8 bits: a quarter of the size, and about four times the speed."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full = Path(folder) / "full.onnx"
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            full,
            input_names=list(inputs),
            dynamic_axes=axes,
            do_constant_folding=False,
            opset_version=20,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # the quantiser's advice on preprocessing does not apply
        # Without reduce_range, processors that lack VNNI overflow in their 8-bit products.
        quantize_dynamic(
            full,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        logging.disable(logging.NOTSET)
    halve_tables(path)


def halve_tables(path: Path) -> None:
    """Store the other large weights in 16 bits. The runtime widens them once, as it loads the file."""
    model = onnx.load(path)
    graph = model.graph
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and prod(tensor.dims) >= _LARGE:
            name, widened = tensor.name, f"{tensor.name}_widened"
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name))
            for node in graph.node:
                node.input[:] = [widened if each == name else each for each in node.input]
            graph.node.insert(0, onnx.helper.make_node("Cast", [name], [widened], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def rebuild(network: nn.Module, path: Path | BytesIO) -> None:
    """Fill a network of the same shape with the weights of an exported one."""
    stored = stored_weights(path)
    network.load_state_dict({name: stored[name] for name in network.state_dict()})


def stored_weights(path: Path | BytesIO) -> dict[str, Tensor]:
    # The exporter numbers a weight that has the name of an input, as `roles` does.
    stored = {
        re.sub(r"\.\d+$", "", tensor.name): numpy_helper.to_array(tensor)
        for tensor in onnx.load(path).graph.initializer
    }
    for name in [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]:
        stored[name] = stored[f"{name}_quantized"] * stored[f"{name}_scale"]
    return {name: torch.tensor(np.float32(array)) for name, array in stored.items()}
