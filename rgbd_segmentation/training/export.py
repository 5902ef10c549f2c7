"""From a PyTorch network to one that the package runs."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from ..models.network import Network, provider_of


def export(network: nn.Module, name: str, shape: tuple[int, ...]) -> Network:
    """`network` in ONNX, with its input called `name`, checked against PyTorch at `shape`.

    Every axis but the second, which holds the channels, may later have any size.
    """
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        expected = network.eval()(values)
    axes = dict(zip((0, 2, 3), ("batch", "height", "width")[: len(shape) - 1], strict=False))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is absent
    program = torch.onnx.export(
        network,
        (torch.cat([values, values]),),  # an axis of length 1 would become fixed
        input_names=[name],
        output_names=list(expected),
        dynamic_shapes=(axes,),
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
        if node.op_type == "AveragePool":  # the same as ceil_mode, which has no fast layout
            pool: dict[str, Any] = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, 1, 1]}
            node.CopyFrom(onnx.helper.make_node(node.op_type, node.input, node.output, **pool))
    exported = Network(graph, None, f"the exported `{name}`", provider_of("cpu"))
    for output, found in exported(values.numpy()).items():
        np.testing.assert_allclose(found, expected[output], rtol=1e-3, atol=1e-3, err_msg=output)
    return exported


def quantized(network: Network, inputs: Iterable[np.ndarray]) -> Network:
    """A U-Net with its hidden layers in bytes, scaled for typical `inputs`, which is faster."""
    graph = network.graph.graph
    feeds = ({graph.input[0].name: values[None]} for values in inputs)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    # The heads share no scale, and steps in the border map would be false basins.
    heads, reached = [], {tensor.name for tensor in graph.initializer if "head." in tensor.name}
    for node in graph.node:
        if reached.intersection(node.input):
            heads.append(node.name)
            reached.update(node.output)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        onnx.save(network.graph, path)
        quantization.quant_pre_process(path, path, skip_optimization=True, skip_symbolic_shape=True)
        quantization.quantize_static(
            path,
            path,
            Reader(),
            op_types_to_quantize=["Conv", "Relu", "Add", "AveragePool", "Resize"],
            nodes_to_exclude=heads,
            per_channel=True,
            reduce_range=True,  # sums of 8-bit weights overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
        return Network(onnx.load(path), None, network.source, network.provider)
