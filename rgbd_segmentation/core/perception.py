"""What passes between the tracker, which remembers, and the segmenter, which perceives."""

from dataclasses import dataclass, field

import numpy as np

from .labels import Partition
from .prompts import Prompt

Saliency = tuple[np.ndarray, float]  # the mean and variance of a filtered saliency map


@dataclass(frozen=True)
class Prompts:
    """What to look for in a frame.

    `regions` asks for a partition. `previous` is the last frame's regions, moved to this one, at
    any size. `object` asks for a mask, and an empty prompt means the foreground object.
    `saliency` is what the last `Seen` held.
    """

    regions: bool = False
    previous: np.ndarray | None = None
    object: Prompt | None = None
    saliency: Saliency | None = None


@dataclass(frozen=True)
class Seen:
    """The answer to `Prompts`. A method gives `saliency` if that is its own way through a video."""

    regions: Partition | None = None
    mask: np.ndarray | None = None
    saliency: Saliency | None = None
    seconds: dict[str, float] = field(default_factory=dict)
