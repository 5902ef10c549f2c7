"""The objects and surfaces of one frame, as a program gets them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ..core.frame import HALF_VGA, Frame, resize_nearest
from ..core.labels import Partition
from ..core.perception import KIND_NAMES, Detections
from .boxes import Boxes, OrientedBox, boxes_of
from .points import Clouds, posed, solid_labels, without_contacts
from .supports import find_supports, outline_of


class _Source(Protocol):
    def mask_of(self, index: int) -> np.ndarray: ...

    def points_of(self, index: int) -> np.ndarray: ...

    def pixels_of(self, index: int) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Object:
    """One whole thing. `score` is the chance that it is real, and `support` a surface's id.

    `box` is None where it has no measured depth.
    """

    id: int
    score: float
    box: OrientedBox | None
    support: int | None
    _source: _Source = field(repr=False)
    _index: int = field(repr=False)

    @cached_property
    def mask(self) -> np.ndarray:
        """(H, W) bool."""
        return self._source.mask_of(self._index)

    def points(self) -> np.ndarray:
        """(N, 3) float32 measured points, without flying pixels or background."""
        return self._source.points_of(self._index)

    def pixels(self) -> np.ndarray:
        """(N,): the flat index in the image of each of `points`. Empty if it is not in view."""
        return self._source.pixels_of(self._index)


@dataclass(frozen=True, eq=False)
class Surface:
    """The plane `normal @ p == offset`, whose normal faces the camera.

    `kind` is "floor", "wall" or "support". `outline` (N, 3) is the convex hull of what is seen.
    """

    id: int
    kind: str
    normal: np.ndarray
    offset: float
    outline: np.ndarray
    _inventory: "Inventory" = field(repr=False)

    @cached_property
    def mask(self) -> np.ndarray:
        """(H, W) bool."""
        return self._inventory.surface_labels == self.id


class Inventory:
    """Turns detections into objects and surfaces. Each image is made when it is first asked for,
    so that many objects cost little more than a few.

    `object_ids` and `surface_ids` give each detection and each plane its id, after a first 0.
    """

    def __init__(
        self, frame: Frame, found: Detections, object_ids: np.ndarray, surface_ids: np.ndarray
    ) -> None:
        self.frame, self._found = frame, found
        self._object_ids, self._surface_ids = object_ids, surface_ids

    @cached_property
    def indices(self) -> np.ndarray:
        """(H, W) uint16: each pixel's detection, counting from 1, or 0."""
        index_of = np.zeros(self._object_ids.max() + 1, np.uint16)
        index_of[self._object_ids] = np.arange(len(self._object_ids))
        return index_of.take(self.object_labels)

    @cached_property
    def object_labels(self) -> np.ndarray:
        return self._labels(self._object_ids[self._found.object_of])

    @cached_property
    def surface_labels(self) -> np.ndarray:
        return self._labels(self._surface_ids[self._found.plane_of])

    @cached_property
    def clouds(self) -> Clouds:
        ground = self._supports[1]
        solid = solid_labels(self.frame, self.indices, ground)
        solid *= self.frame.measured & (without_contacts(self.indices) > 0)
        return Clouds.of(self.frame, solid, len(ground))

    def mask_of(self, index: int) -> np.ndarray:
        """One detection's pixels. Alone, it needs only its own outline to be upsampled."""
        if "object_labels" in vars(self):
            return self.object_labels == int(self._object_ids[index])
        return self._labels(self._found.object_of == index) > 0

    def points_of(self, index: int) -> np.ndarray:
        return posed(self.frame, self.clouds.points_of(index).copy())

    def pixels_of(self, index: int) -> np.ndarray:
        return self.clouds.pixels[slice(*self.clouds.starts[index : index + 2])].copy()

    def surfaces(self) -> list[Surface]:
        pose, surfaces = np.eye(4) if self.frame.pose is None else self.frame.pose, []
        for plane, outline, number in zip(
            self._found.planes, self._outlines, self._surface_ids[1:].tolist(), strict=True
        ):
            normal = pose[:3, :3] @ plane.normal
            offset, outline = float(plane.offset + normal @ pose[:3, 3]), posed(self.frame, outline)
            surfaces.append(Surface(number, KIND_NAMES[plane.kind], normal, offset, outline, self))
        return surfaces

    def objects(self, earlier: Boxes) -> list[Object]:
        """Best first. The axes of their boxes follow the `earlier` ones, which are by id."""
        ids, (supports, ground, clouds) = self._object_ids.tolist(), self._supports
        boxes = boxes_of(clouds, ground * (supports > 0)[:, None], [earlier.get(n) for n in ids])
        surfaces = self._surface_ids[supports].tolist()
        return [
            Object(ids[index], score, boxes[index], surfaces[index] or None, self, index)
            for index, score in enumerate(self._found.scores.tolist(), 1)
        ]

    def box_of(self, what: int | np.ndarray, earlier: OrientedBox | None) -> OrientedBox | None:
        """The box of one detection, or of any mask, which may stand on a surface or an object."""
        if isinstance(what, int):
            index, (supports, ground, clouds) = what, self._supports
        else:
            labels, index = self._small_indices(), len(self._object_ids)
            own = resize_nearest(what, labels.shape)
            sizes, shared = (np.bincount(v, minlength=index) for v in (labels.ravel(), labels[own]))
            labels[(2 * shared > sizes).take(labels)] = 0
            labels[own] = index
            supports, ground, clouds = self._standing(labels, index + 1)
        alone = replace(clouds, starts=clouds.starts[index : index + 2])
        return boxes_of(alone, ground[[index]] * (supports[index] > 0), [earlier])[0]

    def whole_regions(self, regions: Partition, ids: np.ndarray) -> list[tuple[int, int]]:
        """Each detection that is exactly one of the `regions`, and the id that its parts have."""
        if regions.parts is not self._found.partition.parts:
            return []
        indices, numbers = np.unique([self._found.object_of, ids], axis=1)
        alone = (np.bincount(indices)[indices] == 1) & (np.bincount(numbers)[numbers] == 1)
        return np.column_stack([indices, numbers])[alone & (indices > 0)].tolist()

    def _small_indices(self) -> np.ndarray:
        """Supports and boxes need no finer image than the partition's."""
        small = self.frame.at_most(HALF_VGA)
        parts = resize_nearest(self._found.partition.parts, small.shape)
        return _off_the_robot(self._found.object_of.astype(np.uint16).take(parts), small)

    def _labels(self, label_of_part: np.ndarray) -> np.ndarray:
        return _off_the_robot(self._found.partition.labels(label_of_part, self.frame), self.frame)

    @cached_property
    def _outlines(self) -> list[np.ndarray]:
        partition = self._found.partition
        planes = self._found.plane_of.astype(np.uint8).take(partition.parts)
        planes = _off_the_robot(planes, partition.frame)
        return [
            outline_of(partition.frame, plane, planes == number)
            for number, plane in enumerate(self._found.planes, 1)
        ]

    @cached_property
    def _supports(self) -> tuple[np.ndarray, np.ndarray, Clouds]:
        return self._standing(self._small_indices(), len(self._object_ids))

    def _standing(self, labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, Clouds]:
        small = self.frame.at_most(HALF_VGA)
        return find_supports(small, labels, count, self._found.planes, self._outlines)


def _off_the_robot(labels: np.ndarray, frame: Frame) -> np.ndarray:
    return labels if frame.ignored is None else labels * ~frame.ignored
