"""Which measured pixels of a mask really lie on its object."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..core.compiled import kernel
from ..core.frame import Frame
from ..core.labels import find, join
from ..core.transforms import transformed

_RIM = 1 / 160  # of the longer side: how far depth and colour may disagree about an outline
# Of the distance. A box that reaches down to the ground does not need the steep sides.
_RIM_STEP, _FREE_RIM_STEP = 0.02, 0.04
_STRAY_SHARE = 0.1  # of the largest piece
_LEAST_MEASURED = 0.12  # of a mask; fewer points are what spilled over its outline
_F = np.float32


@dataclass(frozen=True)
class Clouds:
    """Each label's optical `points` (N, 3) and flat `pixels`, from its entry in `starts` on."""

    frame: Frame
    points: np.ndarray
    pixels: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, frame: Frame, labels: np.ndarray, count: int) -> Self:
        """`labels` are below `count`, and 0 has no points."""
        return cls(frame, *_gathered(labels, count, frame.depth, frame.camera.rays(frame.shape)))

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    def points_of(self, label: int) -> np.ndarray:
        return self.points[self.starts[label] : self.starts[label + 1]]


def solid_labels(frame: Frame, labels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """`labels` (uint16), less holes, flying pixels and whatever lies behind or below each object.

    `ground` has, for each label, the plane under it as a normal and an offset, or zeros.
    """
    if frame.estimated:
        return np.zeros_like(labels)
    square = _rim(frame.shape)
    inner = cv2.erode(labels, square) == cv2.dilate(labels, square)
    farthest = cv2.dilate(frame.depth * (inner & (labels > 0)), square)
    rays = frame.camera.rays(frame.shape)
    solid, sizes = _off_the_ground(labels, frame.depth, rays, farthest, ground.astype(_F))
    _keep_main_pieces(solid, frame.depth, inner, sizes, frame.camera.fx)
    return solid


def without_contacts(labels: np.ndarray) -> np.ndarray:
    """Clears the strips where labels meet, whose pixels may be either's. Thin ones stay whole."""
    square = _rim(labels.shape)
    # Subtracting 1 turns the background into the largest label.
    mixed = cv2.dilate(labels, square) > cv2.erode(labels - np.uint16(1), square) + np.uint16(1)
    sizes = np.bincount(labels.ravel())
    thick = 2 * np.bincount(labels[mixed], minlength=len(sizes)) < sizes
    return labels * ~(mixed & thick.take(labels))


def _rim(shape: tuple[int, ...]) -> np.ndarray:
    return np.ones((2 * max(round(_RIM * max(shape)), 1) + 1,) * 2, np.uint8)


def posed(frame: Frame, points: np.ndarray) -> np.ndarray:
    """Optical points (N, 3) in the frame's fixed frame, if it has one."""
    return points if frame.pose is None else transformed(points, frame.pose)


@kernel
def _off_the_ground(
    labels: np.ndarray,
    depth: np.ndarray,
    rays: np.ndarray,
    farthest: np.ndarray,
    ground: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Clears what lies behind an outline or on the ground. Also gives each label's first size."""
    height, width = labels.shape
    solid, lows, count = np.zeros_like(labels), np.empty(labels.size, np.int32), 0
    sizes, lead = np.zeros(len(ground), np.intp), np.zeros(len(ground), np.intp)
    for y in range(height):
        for x in range(width):
            label, z = labels[y, x], depth[y, x]
            if not label:
                continue
            sizes[label] += 1
            offset = ground[label, 3]
            if z <= 0 or 0 < farthest[y, x] * (1 + (_RIM_STEP if offset else _FREE_RIM_STEP)) < z:
                continue
            slope = ground[label, 0] * rays[y, x, 0] + ground[label, 1] * rays[y, x, 1]
            low = offset != 0 and (slope + ground[label, 2]) * z - offset < 0.002 + 0.003 * z * z
            solid[y, x], lows[count] = label, y * width + x
            count, lead[label] = count + low, lead[label] + 3 * low - 2
    flat = solid.ravel()
    for pixel in lows[:count]:
        if lead[flat[pixel]] < 0:  # a flat thing is all on the ground, and stays
            flat[pixel] = 0
    return solid, sizes


@kernel
def _keep_main_pieces(
    solid: np.ndarray, depth: np.ndarray, inner: np.ndarray, sizes: np.ndarray, focal: float
) -> None:
    """Steps in depth cut each label into pieces. Slight and distant ones are cleared."""
    width, flat, depths = solid.shape[1], solid.ravel(), depth.ravel()
    pixels: np.ndarray = np.flatnonzero(flat)
    parents: np.ndarray = np.arange(flat.size, dtype=np.int32)
    for pixel in pixels:
        step = depths[pixel] * (0.015 + 0.006 * depths[pixel])
        for other in (pixel - 1 if pixel % width else -1, pixel - width):
            if (
                other >= 0
                and flat[other] == flat[pixel]
                and abs(depths[other] - depths[pixel]) < step
            ):
                join(parents, pixel, other)
    weights, nearest = np.zeros(flat.size, _F), np.full(flat.size, np.inf, _F)
    best, counts = np.full(len(sizes), -1), np.zeros(len(sizes), np.intp)
    for pixel in pixels:
        piece, label = find(parents, pixel), flat[pixel]
        parents[pixel], nearest[piece] = piece, min(nearest[piece], depths[pixel])
        weights[piece] += 1 if inner.flat[pixel] else 0.1
        counts[label] += 1
        if best[label] < 0 or weights[piece] > weights[best[label]]:
            best[label] = piece
    for pixel in pixels:
        piece, label = parents[pixel], flat[pixel]
        reach = nearest[best[label]] * (1 + 2 * np.sqrt(sizes[label]) / focal)
        if (
            weights[piece] < _STRAY_SHARE * weights[best[label]]
            or nearest[piece] > reach
            or counts[label] < _LEAST_MEASURED * sizes[label]
        ):
            flat[pixel] = 0


@kernel
def _gathered(
    labels: np.ndarray, count: int, depth: np.ndarray, rays: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(count + 1, np.intp)
    flat, depths, directions = labels.ravel(), depth.ravel(), rays.reshape(-1, 3)
    found = np.flatnonzero(flat)
    for pixel in found:
        starts[flat[pixel] + 1] += 1
    starts = np.cumsum(starts)
    ends, points, pixels = starts.copy(), np.empty((len(found), 3), _F), np.empty_like(found)
    for pixel in found:
        place = ends[flat[pixel]]
        for axis in range(3):
            points[place, axis] = directions[pixel, axis] * depths[pixel]
        pixels[place], ends[flat[pixel]] = pixel, place + 1
    return points, pixels, starts
