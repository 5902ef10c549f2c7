"""The networks, in PyTorch. A pixel of a U-Net's input is a 2x2 block of the frame."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_STEM = 32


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
        finest: int,
        residuals: Sequence[int] = (),
        pixel_heads: Mapping[str, int],
        block_heads: Mapping[str, int] = {},
        coarse_heads: Mapping[str, int] = {},
    ) -> None:
        super().__init__()
        self.pixel_heads, self.block_heads = pixel_heads, block_heads
        self.coarse_heads, self.levels = coarse_heads, len(widths)
        self.layers = nn.ModuleDict()
        for level, width in enumerate(widths):
            middle = width if level else _STEM
            self._add(
                f"down{level}a", 3 if level else 1, widths[level - 1] if level else inputs, middle
            )
            self._add(f"down{level}b", 3, middle, width)
            if level in residuals:
                self._add(f"residual{level}a", 3, width, width)
                self._add(f"residual{level}b", 3, width, width, gain=0)
            if level + 1 < len(widths):
                self._add(f"narrow{level}", 1, widths[level + 1], width, gain=1)
                self._add(f"up{level}", 3, width, width if level else finest, gain=1)
        outputs = sum(block_heads.values()) + 4 * sum(pixel_heads.values())
        self._add("head", 1, finest, outputs, gain=0.1)
        self._add("coarse_head", 1, widths[1], outputs, gain=0.1)
        if coarse_heads:
            self._add("class_head", 1, widths[1], sum(coarse_heads.values()), gain=0.1)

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
        # The finest level is narrow, to save time, so the one below it has its own say.
        heads = _add_doubled(layers["head"](result), layers["coarse_head"](coarse))
        sizes = {name: 4 * size for name, size in self.pixel_heads.items()} | dict(self.block_heads)
        outputs = dict(zip(sizes, heads.split(list(sizes.values()), dim=1), strict=True))
        outputs |= {name: functional.pixel_shuffle(outputs[name], 2) for name in self.pixel_heads}
        if self.coarse_heads:
            classes = layers["class_head"](coarse).split(list(self.coarse_heads.values()), dim=1)
            outputs |= dict(zip(self.coarse_heads, classes, strict=True))
        return outputs

    @torch.no_grad()
    def start_from(self, model: Path, head_rows: Sequence[int]) -> None:
        """Takes over the layers of a format 1 file, which may be narrower than these.

        Its first outputs go to `head_rows`. New channels start with no say in the old ones.
        """
        with np.load(model) as old:
            for name in self.layers.keys() & old.keys():
                layer, bias = self.layers[name], torch.tensor(old[f"{name}_bias"]).float()
                filters = torch.tensor(old[name]).float().permute(3, 2, 0, 1)
                rows = list(head_rows if "head" in name else range(len(bias)))
                layer.weight[rows] = 0
                layer.weight[rows, : filters.shape[1]] = filters[: len(rows)]
                layer.bias[rows] = bias[: len(rows)]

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


def _add_doubled(fine: Tensor, coarse: Tensor) -> Tensor:
    return fine + functional.interpolate(coarse, size=fine.shape[2:])
