"""From named arrays to ONNX: format 1 files, which are `.npz`, and the depth regression."""

import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import onnx
from onnx import helper

from .vetting import check_size

Weights = Mapping[str, np.ndarray]

OPSET, _IR_VERSION = 18, 8
_LEVELS = 5


def read_arrays(file: Path, content: bytes) -> Weights:
    """The arrays of an `.npz`. No room is made for one before its size is known to be true."""
    weights = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(file, sum(entry.file_size for entry in archive.infolist()))
            for entry in archive.infolist():
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError(f"{entry.filename} is not packed as NumPy packs")
                with archive.open(entry) as packed:
                    stream = io.BytesIO(packed.read(entry.file_size))
                np.lib.format.read_magic(stream)
                shape, _, kind = np.lib.format.read_array_header_1_0(stream)
                if math.prod(shape) * max(kind.itemsize, 1) > entry.file_size:
                    raise ValueError(f"{entry.filename} claims more than it holds")
                stream.seek(0)
                weights[Path(entry.filename).stem] = np.lib.format.read_array(stream)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, TokenError) as cause:
        raise ValueError(cause) from cause
    return weights


def networks_of(kind: str, weights: Weights) -> list[onnx.ModelProto]:
    if kind == "depth":
        return [_regression(weights)]
    if kind == "object":
        return [_unet(weights, "view", 43, "mask")]
    return [_unet(weights, "cues", 40, "border"), _perceptron(weights)]


class _Builder:
    def __init__(self, source: str, shape: list[Any]) -> None:
        self._graph = helper.make_graph([], source, [_value(source, shape)], [])

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Adds a node and returns its output's name. An input is such a name, or a constant."""
        names = [v if isinstance(v, str) else self._constant(np.asarray(v)) for v in inputs]
        name = name or f"{operator}{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._graph.initializer)}"
        array = array.astype(np.float32) if array.dtype == float else array
        self._graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        # Half precision only keeps the file small.
        return self("Cast", name, to=onnx.TensorProto.FLOAT) if array.dtype == np.float16 else name

    def network(self, **outputs: list[Any]) -> onnx.ModelProto:
        self._graph.output.extend(_value(*output) for output in outputs.items())
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)


def _value(name: str, shape: list[Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _unet(weights: Weights, source: str, channels: int, logits: str) -> onnx.ModelProto:
    add = _Builder(source, ["batch", channels, "height", "width"])

    def layer(name: str, below: str, relu: bool = True) -> str:
        filters, bias = weights[name].transpose(3, 2, 0, 1), weights[f"{name}_bias"]
        result = add("Conv", below, filters, bias, pads=[filters.shape[2] // 2] * 4)
        return add("Relu", result) if relu else result

    def add_doubled(fine: str, coarse: str) -> str:
        how: dict[str, Any] = {
            "coordinate_transformation_mode": "asymmetric",
            "nearest_mode": "floor",
        }
        return add("Add", fine, add("Resize", coarse, "", "", add("Shape", fine), **how))

    skips = [layer("down0b", layer("down0a", source))]
    for level in range(1, _LEVELS):
        pool: dict[str, Any] = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, 1, 1]}
        below = add("AveragePool", skips[-1], count_include_pad=1, **pool)
        skips.append(layer(f"down{level}b", layer(f"down{level}a", below)))
    result = skips.pop()
    for level in reversed(range(len(skips))):
        coarse, narrowed = result, layer(f"narrow{level}", result, relu=False)
        result = layer(f"up{level}", add_doubled(skips[level], narrowed))
    heads = add_doubled(layer("head", result, False), layer("coarse_head", coarse, False))
    add("DepthToSpace", add("Slice", heads, [0], [4], [1]), name=logits, blocksize=2)
    outputs = {logits: ["batch", 1, "rows", "columns"]}
    if logits == "border":
        add("Slice", heads, [4], [16], [1], name="embedding")
        outputs["embedding"] = ["batch", 12, "height", "width"]
    return add.network(**outputs)


def _perceptron(weights: Weights) -> onnx.ModelProto:
    add, rows = _Builder("evidence", ["contours", 51]), "evidence"
    rows = add("Slice", rows, [0], [37], [1])  # format 1 knows no objectness or votes
    for name in ("merge0", "merge1"):
        rows = add("Relu", add("Gemm", rows, weights[name], weights[f"{name}_bias"]))
    add("Gemm", rows, weights["merge_head"], weights["merge_head_bias"], name="merge")
    return add.network(merge=["contours", 1])


def _regression(weights: Weights) -> onnx.ModelProto:
    add, cells = _Builder("features", [30, 40, 193]), weights["cell_weights"]
    cues = add("Div", add("Sub", "features", weights["centre"]), weights["spread"])
    local = add("Slice", cues, [0], cells.shape[-1:], [2])
    of_row, of_cell = (
        add("ReduceSum", add("Mul", *factors), [2], keepdims=0)
        for factors in ((cues, np.expand_dims(weights["row_weights"], 1)), (local, cells))
    )
    nearest, farthest = weights["limits"]
    add("Clip", add("Add", of_row, of_cell), nearest, farthest, name="depth")
    return add.network(depth=[30, 40])
