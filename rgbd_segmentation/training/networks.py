"""The networks, in PyTorch. A pixel of a U-Net's input is a 2x2 block of the frame."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from .loop import is_fast_at_half

_ENDS = 32  # channels after the input and before the head; the finest level is narrow, for speed
_STEPS, _ZERO = 24, 128  # cues travel as bytes, with so many steps to a unit


class UNet(nn.Module):
    """`widths` are each level's channels, and `residuals` the levels that have one more block.

    Each head is a name and a number of channels. `pixel_heads` have the frame's size,
    `block_heads` the input's, and `coarse_heads` half of that.
    """

    def __init__(
        self,
        inputs: int,
        widths: Sequence[int],
        *,
        residuals: Sequence[int] = (),
        pixel_heads: Mapping[str, int],
        block_heads: Mapping[str, int] = {},
        coarse_heads: Mapping[str, int] = {},
    ) -> None:
        super().__init__()
        self.pixel_heads, self.coarse_heads, self.levels = pixel_heads, coarse_heads, len(widths)
        self.fine_heads = {name: 4 * size for name, size in pixel_heads.items()} | dict(block_heads)
        self.layers = nn.ModuleDict()
        for level, (before, width) in enumerate(pairwise([inputs, *widths])):
            middle = width if level else _ENDS
            self._add(f"down{level}a", 3 if level else 1, before, middle)
            self._add(f"down{level}b", 3, middle, width)
            if level in residuals:
                self._add(f"residual{level}a", 3, width, width)
                self._add(f"residual{level}b", 3, width, width, gain=0)
            if level:
                self._add(f"narrow{level - 1}", 1, width, before, gain=1)
                self._add(f"up{level - 1}", 3, before, before if level > 1 else _ENDS, gain=1)
        self._add("head", 1, _ENDS, sum(self.fine_heads.values()), gain=0.1)
        self._add("wide_head", 1, widths[1], sum(self.fine_heads.values()), gain=0.1)
        if coarse_heads:
            self._add("coarse_head", 1, widths[1], sum(coarse_heads.values()), gain=0.1)

    def forward(self, source: Tensor) -> dict[str, Tensor]:
        layers, skips, result = self.layers, [], source
        for level in range(self.levels):
            result = functional.avg_pool2d(result, 2, ceil_mode=True) if level else result
            result = layers[f"down{level}b"](layers[f"down{level}a"](result).relu()).relu()
            if f"residual{level}a" in layers:
                inner = layers[f"residual{level}a"](result).relu()
                result = result + layers[f"residual{level}b"](inner)
            skips.append(result)
        for level in reversed(range(self.levels - 1)):
            coarse, narrowed = result, layers[f"narrow{level}"](result)
            result = layers[f"up{level}"](_add_doubled(skips[level], narrowed)).relu()
        heads = _add_doubled(layers["head"](result), layers["wide_head"](coarse))
        outputs = _named(heads, self.fine_heads)
        outputs |= {name: functional.pixel_shuffle(outputs[name], 2) for name in self.pixel_heads}
        if self.coarse_heads:
            outputs |= _named(layers["coarse_head"](coarse), self.coarse_heads)
        return outputs

    def on_bytes(self, cues: Tensor) -> dict[str, Tensor]:
        """The outputs for a batch `as_bytes`, in half precision where that is fast."""
        values = cues.to(torch.float32, memory_format=torch.channels_last)
        with torch.autocast(cues.device.type, torch.bfloat16, is_fast_at_half(cues.device.type)):
            outputs = self((values - _ZERO) / _STEPS)
        return {name: output.float() for name, output in outputs.items()}

    def start_from(self, graph: onnx.ModelProto) -> None:
        """Takes the weights of a network that was exported from one like this."""
        stored = {
            tensor.name.rpartition("/")[2]: onnx.numpy_helper.to_array(tensor)
            for tensor in graph.graph.initializer
        }

        def restored(name: str) -> Tensor:
            if name in stored:
                return torch.tensor(stored[name])
            scale = stored[f"{name}_scale" if "weight" in name else f"{name}_quantized_scale"]
            return torch.tensor((stored[f"{name}_quantized"].T * scale).T)

        self.load_state_dict({name: restored(name) for name in self.state_dict()})

    def _add(self, name: str, size: int, before: int, after: int, gain: float = 2.0) -> None:
        layer = self.layers[name] = nn.Conv2d(before, after, size, padding=size // 2)
        nn.init.normal_(layer.weight, std=(gain / (size * size * before)) ** 0.5)
        nn.init.zeros_(layer.bias)


class Perceptron(nn.Module):
    """From rows like the `samples` to one logit each. Columns in `without` are never seen."""

    centre: Tensor
    scale: Tensor

    def __init__(
        self, samples: Tensor, widths: Sequence[int], output: str, without: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.output = output
        self.register_buffer("centre", samples.mean(0))
        self.register_buffer("scale", 1 / (samples.std(0) + 1e-6))
        self.scale[list(without)] = 0
        sizes = pairwise([samples.shape[1], *widths])
        self.hidden = nn.Sequential(*(nn.Sequential(nn.Linear(*s), nn.ReLU()) for s in sizes))
        self.head = nn.Linear(widths[-1], 1)

    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        return {self.output: self.head(self.hidden((rows - self.centre) * self.scale))}


def as_bytes(cues: np.ndarray) -> np.ndarray:
    """A quarter of the size, for the way from the workers to the device."""
    return cv2.convertScaleAbs(cues.reshape(len(cues), -1), None, _STEPS, _ZERO).reshape(cues.shape)


def _add_doubled(fine: Tensor, coarse: Tensor) -> Tensor:
    return fine + functional.interpolate(coarse, size=fine.shape[2:])


def _named(channels: Tensor, sizes: Mapping[str, int]) -> dict[str, Tensor]:
    return dict(zip(sizes, channels.split(list(sizes.values()), dim=1), strict=True))
