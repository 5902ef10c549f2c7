"""What each object stands on."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..core.compiled import kernel
from ..core.frame import QUARTER_VGA, Frame, resize_nearest
from ..core.perception import WALL, Plane
from .boxes import LEAST_POINTS, extents, tightest_axes
from .points import Clouds, solid_labels

_CONTACT = 0.015  # metres at a distance of 1 m
_MARGIN = 0.04  # of the distance: how far beyond a surface's visible part an object may stand
_GRAZING = 0.02  # the least cosine at which a ray still meets a plane at a usable place


def outline_of(frame: Frame, plane: Plane, mask: np.ndarray) -> np.ndarray:
    """(N, 3) optical points on `plane`: the convex hull of what `mask` shows of it."""
    pixels = (mask & frame.valid).view(np.uint8)
    contours = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    columns, rows = cv2.convexHull(np.concatenate(contours))[:, 0].T
    return _met(plane, frame.camera.rays(frame.shape)[rows, columns])


def find_supports(
    frame: Frame,
    labels: np.ndarray,
    count: int,
    planes: Sequence[Plane],
    outlines: Sequence[np.ndarray],
) -> tuple[np.ndarray, np.ndarray, Clouds]:
    """For each label below `count`: the plane that it stands on, counting from 1, or 0; the plane
    that lies under it, as a row for `solid_labels`; and its points."""
    table = np.array([(0, 0, 0, 0), *((*plane.normal, plane.offset) for plane in planes)], float)
    tiny = frame.at_most(QUARTER_VGA)
    rough = solid_labels(tiny, resize_nearest(labels, tiny.shape), np.zeros((count, 4)))
    rays = frame.camera.rays(frame.shape).reshape(-1, 3)[_last_pixels(labels, count)]
    under = _planes_under(Clouds.of(tiny, rough, count), rays, planes, outlines)
    clouds = Clouds.of(frame, solid_labels(frame, labels, table[under]), count)
    return under * ~_raised(clouds, table[under]), table[under], clouds


def _met(plane: Plane, rays: np.ndarray) -> np.ndarray:
    return rays * (plane.offset / np.minimum(rays @ plane.normal, -_GRAZING))[:, None]


def _planes_under(
    clouds: Clouds, rays: np.ndarray, planes: Sequence[Plane], outlines: Sequence[np.ndarray]
) -> np.ndarray:
    """The highest level plane below each object, or with no depth, the first that its ray meets."""
    count = len(rays)
    axes = np.broadcast_to(np.eye(3), (count, 3, 3))
    low, high = extents(clouds, axes)
    centres, measured = (low + high) / 2, clouds.counts >= LEAST_POINTS
    costs = [np.full(count, 1e3)]
    for plane, outline in zip(planes, outlines, strict=True):
        if plane.kind == WALL:
            costs.append(np.full(count, np.inf))
            continue
        feet = np.where(measured[:, None], centres, _met(plane, rays))
        heights = feet @ plane.normal - plane.offset
        margins = _MARGIN * feet[:, 2] + np.linalg.norm(high - low, axis=1) / 2
        over = _inside(outline, plane, feet, margins) & (heights > -_CONTACT * feet[:, 2])
        costs.append(np.where(over, np.where(measured, heights, feet[:, 2]), np.inf))
    return np.argmin(costs, axis=0) * (np.arange(count) > 0)


@kernel
def _last_pixels(labels: np.ndarray, count: int) -> np.ndarray:
    pixels = np.zeros(count, np.intp)
    for pixel, label in enumerate(labels.ravel()):
        pixels[label] = pixel
    return pixels


def _inside(
    outline: np.ndarray, plane: Plane, points: np.ndarray, margins: np.ndarray
) -> np.ndarray:
    x, y, z = plane.normal
    edges = np.concatenate([outline[1:], outline[:1]]) - outline
    inward = edges @ np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])  # `np.cross` is slow
    inward /= np.linalg.norm(inward, axis=1, keepdims=True) + 1e-12
    inward *= np.sign(((outline.mean(axis=0) - outline) * inward).sum(axis=1, keepdims=True))
    return (points @ inward.T - (outline * inward).sum(axis=1)).min(axis=1) > -margins


def _raised(clouds: Clouds, ground: np.ndarray) -> np.ndarray:
    """Which objects lie on another, or hang in the air.

    A camera above an object sees none of its sides, so a gap below its points is not enough.
    """
    own = np.flatnonzero((ground[:, 3] != 0) & (clouds.counts >= LEAST_POINTS))
    raised = np.zeros(len(ground), bool)
    if not len(own):
        return raised
    axes = tightest_axes(clouds, np.where(ground[:, 3:] != 0, ground[:, :3], (0, 0, -1)))
    low, high, axes, floor = (v[own] for v in (*extents(clouds, axes), axes, ground[:, 3]))
    centres = np.einsum("kij,kj->ki", axes, (low + high) / 2)
    gaps, contact = low[:, 2] - floor, _CONTACT * np.maximum(centres[:, 2], 0.5)
    # Entry [a, b] is for the middle of a's underside, in the axes of b.
    feet = centres - axes[..., 2] * (high - low)[:, 2:] / 2
    places = (feet @ axes.transpose(1, 0, 2).reshape(3, -1)).reshape(len(own), -1, 3)
    above = ((places > low - 0.005) & (places < high + 0.005))[..., :2].all(axis=2)
    above &= (high[:, 2] - floor > contact / 2) & (
        high[:, 2] < high[:, None, 2] - contact[:, None] / 3
    )
    beneath = feet - axes[..., 2] * gaps[:, None] / 2
    columns, rows = np.rint(clouds.frame.camera.project(beneath)).clip(0, 1e5).astype(int).T
    height, width = clouds.frame.shape
    seen = clouds.frame.depth[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    hanging = (gaps > 2 * contact) & (seen > beneath[:, 2] + contact)
    raised[own] = hanging | (above.any(axis=1) & (gaps > contact / 2))
    return raised
