"""From a PyTorch network to one that the package runs."""

from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from rgbd_segmentation.models.network import Network, provider_of


def export(network: nn.Module, name: str, shape: tuple[int, ...]) -> Network:
    """`network` in ONNX, with its input called `name`, checked against PyTorch at `shape`.

    Every axis but the second, which holds the channels, may later have any size.
    """
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        expected = network.eval()(values)
    axes = dict(zip((0, 2, 3), ("batch", "height", "width")[: len(shape) - 1], strict=False))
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
        if (
            node.op_type == "AveragePool"
        ):  # the same as ceil_mode, for which there is no fast layout
            pool: dict[str, Any] = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, 1, 1]}
            node.CopyFrom(onnx.helper.make_node(node.op_type, node.input, node.output, **pool))
    exported = Network(graph, None, f"the exported `{name}`", provider_of("cpu"))
    for output, found in exported(values.numpy()).items():
        np.testing.assert_allclose(found, expected[output], rtol=1e-3, atol=1e-3, err_msg=output)
    return exported
