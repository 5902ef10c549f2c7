"""What passes between the tracker, which remembers, and the segmenter, which perceives."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from .labels import Partition
from .prompts import Prompt

Saliency = tuple[np.ndarray, float]  # the mean and variance of a filtered saliency map

# What the scene network tells apart in the background, in its order. The first three are planes.
FLOOR, WALL, SUPPORT, OTHER = range(4)
KIND_NAMES = ("floor", "wall", "support")


@dataclass(frozen=True)
class Plane:
    """`normal @ p == offset` in the optical frame. The normal faces the camera."""

    kind: int
    normal: np.ndarray
    offset: float


@dataclass(frozen=True)
class Detections:
    """A frame's objects, best first, and its planes.

    `object_of` and `plane_of` have, for each part of `partition`, a number from 1, or 0 for none.
    """

    partition: Partition
    object_of: np.ndarray
    scores: np.ndarray
    plane_of: np.ndarray
    planes: list[Plane]

    def without(self, pixels: np.ndarray) -> Self:
        """Leaves out the objects that lie mostly on `pixels`, a mask of the partition's size."""
        objects, count = self.object_of.take(self.partition.parts), len(self.scores) + 1
        sizes, out = (
            np.bincount(own, minlength=count) for own in (objects.ravel(), objects[pixels])
        )
        kept = (2 * out < sizes)[1:]
        numbers = np.append(0, np.cumsum(kept) * kept)
        return replace(self, object_of=numbers[self.object_of], scores=self.scores[kept])

    def without_planes(self, pixels: np.ndarray) -> Self:
        """Leaves out the planes that have no measured pixel outside `pixels`."""
        frame, parts = self.partition.frame, self.partition.parts
        left = self.plane_of.take(parts[frame.valid & ~pixels])
        kept = np.bincount(left, minlength=len(self.planes) + 1)[1:] > 0
        numbers = np.append(0, np.cumsum(kept) * kept)
        return replace(self, plane_of=numbers[self.plane_of], planes=[*compress(self.planes, kept)])


@dataclass(frozen=True)
class Prompts:
    """What to look for in a frame.

    `regions` asks for a partition. `previous` is the last frame's regions, moved to this one, at
    any size. `object` asks for a mask, and an empty prompt means the foreground object.
    `saliency` is what the last `Seen` held. `detections` asks for all objects and planes.
    """

    regions: bool = False
    previous: np.ndarray | None = None
    object: Prompt | None = None
    saliency: Saliency | None = None
    detections: bool = False


@dataclass(frozen=True)
class Seen:
    """The answer to `Prompts`. A method gives `saliency` if that is its own way through a video.

    A `doubtful` mask may hold several objects, or none.
    """

    regions: Partition | None = None
    mask: np.ndarray | None = None
    saliency: Saliency | None = None
    detections: Detections | None = None
    doubtful: bool = False
    seconds: dict[str, float] = field(default_factory=dict)
