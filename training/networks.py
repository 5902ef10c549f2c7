"""The networks, in PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Head:
    """An output. A `full` one has the frame's size, which is twice the input's."""

    channels: int
    full: bool = False


class UNet(nn.Module):
    """From (N, `inputs`, H, W) of any size to an output for each of the `heads`, by name."""

    def __init__(
        self, inputs: int, widths: Sequence[int], heads: Mapping[str, Head], stem: int = 32
    ) -> None:
        super().__init__()
        self.heads = dict(heads)
        self.sizes = [head.channels * (4 if head.full else 1) for head in heads.values()]
        levels = list(pairwise(widths))
        self.first = nn.Sequential(_layer(inputs, stem, 1), _layer(stem, widths[0]))
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b), _layer(b, b)) for a, b in levels)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in levels)
        self.up = nn.ModuleList(_layer(a, a) for a, _ in levels)
        # The finest level is narrow, to save time, so the one below it has a head too.
        self.head, self.coarse_head = (nn.Conv2d(w, sum(self.sizes), 1) for w in widths[:2])

    def forward(self, cues: Tensor) -> dict[str, Tensor]:
        skips = [self.first(cues)]
        for down in self.down:
            skips.append(down(functional.avg_pool2d(functional.pad(skips[-1], (0, 1, 0, 1)), 2)))
        result = coarse = skips.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            coarse, result = result, up(_add_upsampled(skips.pop(), narrow(result)))
        outputs = _add_upsampled(self.head(result), self.coarse_head(coarse)).split(self.sizes, 1)
        return {
            name: functional.pixel_shuffle(output, 2) if head.full else output
            for (name, head), output in zip(self.heads.items(), outputs, strict=True)
        }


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


def _layer(inputs: int, outputs: int, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU())


def _add_upsampled(fine: Tensor, coarse: Tensor) -> Tensor:
    return torch.add(fine, functional.interpolate(coarse, size=fine.shape[2:]))
