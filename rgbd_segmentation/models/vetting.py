"""What a user's model file must pass before a frame depends on it."""

import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx

from ..errors import ModelError
from .network import Dimensions, Network

FAILURES = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)
MOST_BYTES = 128_000_000  # of a file, and of its arrays when unpacked
_MOST_VALUES = 250_000_000  # in all layers together, for the example input
_NESTED = {
    onnx.AttributeProto.GRAPH,
    onnx.AttributeProto.GRAPHS,
    onnx.AttributeProto.TENSORS,
    onnx.AttributeProto.SPARSE_TENSOR,
    onnx.AttributeProto.SPARSE_TENSORS,
}


def check_size(file: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise ModelError(
            f"{file} claims {size // 10**6} MB, and a model may have {MOST_BYTES // 10**6} MB"
        )


def check_graph(model: onnx.ModelProto) -> None:
    """Raises unless the graph is plain layers, which end, and which read no other file."""
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    nested = any(attribute.type in _NESTED for attribute in attributes)
    if nested or model.functions or model.graph.sparse_initializer:
        raise ValueError("loops, branches, functions and sparse tensors are not allowed")
    tensors = [*model.graph.initializer, *(attribute.t for attribute in attributes)]
    if any(map(onnx.external_data_helper.uses_external_data, tensors)):
        raise ValueError("its weights must be in the file itself, not in external data")
    onnx.checker.check_model(model)


def try_out(network: Network, shape: Dimensions) -> None:
    """Runs the network once, unless its layers would fill the memory."""
    sized = deepcopy(network.graph)
    for tensor in sized.graph.initializer:
        if not np.isfinite(onnx.numpy_helper.to_array(tensor)).all():
            raise network.refusal("it holds NaN or infinity")
    del sized.graph.value_info[:]
    source = sized.graph.input[0]
    source.type.CopyFrom(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, shape))
    for output in sized.graph.output:
        output.type.tensor_type.ClearField("shape")
    graph = onnx.shape_inference.infer_shapes(sized, data_prop=True).graph
    shapes = (value.type.tensor_type.shape for value in (*graph.value_info, *graph.output))
    if sum(math.prod(max(d.dim_value, 1) for d in own.dim) for own in shapes) > _MOST_VALUES:
        raise network.refusal(f"its layers hold over {_MOST_VALUES // 10**6} million values")
    if not all(np.isfinite(array).all() for array in network(np.ones(shape, "f4")).values()):
        raise network.refusal("it gives NaN or infinity")
