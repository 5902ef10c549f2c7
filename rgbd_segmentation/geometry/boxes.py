"""Oriented boxes around the measured points of regions and objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.compiled import Scalar, kernel
from ..core.frame import HALF_VGA, Frame, resize_nearest
from .points import Clouds, solid_labels

LEAST_POINTS = 12
_MOST_POINTS, _MOST_TURNED, _MOST_NORMALS, _SEEDS = 1000, 400, 128, 12
_TRIM = 0.004  # the share of points that may lie beyond each face, as noise
_SAME_FACE = np.cos(np.radians(25))
_STEADINESS = 1.02  # last frame's axes stay while their box is at most this much larger
_TURNS = Rotation.create_group("O").as_matrix()  # the 24 ways to name a box's axes


@dataclass(frozen=True)
class OrientedBox:
    """In metres, in the optical frame or the pose's. The columns of `axes` are its x, y and z."""

    centre: np.ndarray
    axes: np.ndarray
    size: np.ndarray

    @property
    def quaternion(self) -> np.ndarray:
        """The rotation as x, y, z, w."""
        return Rotation.from_matrix(self.axes).as_quat(canonical=True)


type Boxes = Mapping[int, OrientedBox]


def fit_boxes(frame: Frame, labels: np.ndarray, earlier: Boxes) -> dict[int, OrientedBox]:
    """A box for each label above 0 that has measured points. Axes follow the `earlier` boxes'."""
    small = frame.at_most(HALF_VGA)
    ids, labels = np.unique(resize_nearest(labels, small.shape), return_inverse=True)
    ids, labels = np.union1d(0, ids), (labels.reshape(small.shape) + (ids[0] > 0)).astype(np.uint16)
    clouds = Clouds.of(small, solid_labels(small, labels, np.zeros((len(ids), 4))), len(ids))
    boxes = boxes_of(clouds, np.zeros((len(ids), 4)), [earlier.get(n) for n in ids.tolist()])
    return {label: box for label, box in zip(ids.tolist(), boxes, strict=True) if box}


def boxes_of(
    clouds: Clouds, ground: np.ndarray, earlier: Sequence[OrientedBox | None]
) -> list[OrientedBox | None]:
    """Each label's box. Where `ground` gives it a plane, it is upright and reaches down to that.

    Otherwise the largest face gives one axis. Principal axes would not do: a camera sees only some
    faces, and those pull them askew.
    """
    pose = np.eye(4) if clouds.frame.pose is None else clouds.frame.pose
    stands = ground[:, 3] != 0
    ups = ground[:, :3].copy()
    # Normals are dear, and only what stands on nothing needs them.
    normals = clouds.frame.normals if clouds.counts[~stands].any() else np.zeros((3, 2), "f4")
    _fill_in_faces(ups, normals.reshape(3, -1), clouds.pixels, clouds.starts)
    before = pose[:3, :3].T @ np.array([box.axes if box else np.eye(3) for box in earlier])
    axes = tightest_axes(clouds, ups)
    low, high = extents(clouds, axes)
    if any(earlier):
        steady = np.where(stands[:, None, None], _stood_up(before, ups), before)
        steady_low, steady_high = extents(clouds, steady)
        growth = ((steady_high - steady_low + 0.01) / (high - low + 0.01)).prod(axis=1)
        kept = (growth <= _STEADINESS) & [box is not None for box in earlier]
        axes[kept], low[kept], high[kept] = steady[kept], steady_low[kept], steady_high[kept]
    low[stands, 2] = ground[stands, 3]
    high = np.maximum(high, low)
    likeness = (axes.swapaxes(1, 2) @ before).reshape(-1, 9) @ _TURNS.reshape(-1, 9).T
    turns, axes = _TURNS[likeness.argmax(axis=1)], pose[:3, :3] @ axes
    centres = np.einsum("kij,kj->ki", axes, (low + high) / 2) + pose[:3, 3]
    sizes = np.einsum("ki,kij->kj", high - low, abs(turns))
    return [
        OrientedBox(*box) if count >= LEAST_POINTS else None
        for count, *box in zip(clouds.counts, centres, axes @ turns, sizes, strict=True)
    ]


def tightest_axes(clouds: Clouds, ups: np.ndarray) -> np.ndarray:
    """(labels, 3, 3): z is the label's `up`, and x and y give the smallest rectangle."""
    axes = _stood_up(np.tile(np.eye(3), (len(ups), 1, 1)), np.ascontiguousarray(ups))
    _turn_tightest(clouds.points, clouds.starts, axes)
    return axes


def extents(clouds: Clouds, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each label's points reach along its axes, down and up."""
    return _extents(clouds.points, clouds.starts, np.array(axes, order="C"))


@kernel
def _stood_up(axes: np.ndarray, ups: np.ndarray) -> np.ndarray:
    """Axes whose z is `ups`, and whose x is the most level of `axes`, levelled."""
    stood = np.empty_like(axes)
    for label in range(len(ups)):
        own, up, level, rise = axes[label], ups[label], 0, 2.0
        for axis in range(3):
            along = own[0, axis] * up[0] + own[1, axis] * up[1] + own[2, axis] * up[2]
            level, rise = (axis, along) if abs(along) < abs(rise) else (level, rise)
        for k in range(3):
            stood[label, k, 0] = (own[k, level] - rise * up[k]) / np.sqrt(1 - rise * rise)
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            stood[label, k, 1] = up[i] * stood[label, j, 0] - up[j] * stood[label, i, 0]
            stood[label, k, 2] = up[k]
    return stood


@kernel
def _spread(start: int, stop: int, most: int) -> np.ndarray:
    """At most so many indices, at golden-ratio steps, which no image width can line up with."""
    indices = np.arange(start, min(stop, start + most))
    for k in range(most if stop - start > most else 0):
        indices[k] = start + int(k * 0.6180339887 % 1 * (stop - start))
    return indices


@kernel
def _along(points: np.ndarray, indices: np.ndarray, axes: np.ndarray) -> np.ndarray:
    along = np.empty((3, len(indices)), np.float32)
    for k in range(len(indices)):
        x, y, z = points[indices[k], 0], points[indices[k], 1], points[indices[k], 2]
        for axis in range(3):
            along[axis, k] = x * axes[0, axis] + y * axes[1, axis] + z * axes[2, axis]
    return along


@kernel
def _fill_in_faces(
    ups: np.ndarray, normals: np.ndarray, pixels: np.ndarray, starts: np.ndarray
) -> None:
    """Gives each label whose `up` is zero the normal of its largest face."""
    for label in range(len(ups)):
        if ups[label, 0] or ups[label, 1] or ups[label, 2]:
            continue
        own, most = pixels[_spread(starts[label], starts[label + 1], _MOST_NORMALS)], 0
        ups[label, 2] = -1
        for attempt in range(_SEEDS + 3 if len(own) else 0):
            seed = own[min(attempt, _SEEDS - 1) * len(own) // _SEEDS]
            a, b, c = normals[0, seed], normals[1, seed], normals[2, seed]
            if attempt >= _SEEDS:
                a, b, c, most = ups[label, 0], ups[label, 1], ups[label, 2], 0
            x, y, z, count = 0.0, 0.0, 0.0, 0
            for n in own:
                if a * normals[0, n] + b * normals[1, n] + c * normals[2, n] > _SAME_FACE:
                    x, y, z = x + normals[0, n], y + normals[1, n], z + normals[2, n]
                    count += 1
            if count > most:
                length, most = np.sqrt(x * x + y * y + z * z), count
                ups[label, 0], ups[label, 1], ups[label, 2] = x / length, y / length, z / length


@kernel
def _turn_tightest(points: np.ndarray, starts: np.ndarray, axes: np.ndarray) -> None:
    for label in range(len(axes)):
        along = _along(points, _spread(starts[label], starts[label + 1], _MOST_TURNED), axes[label])
        best, least = 0.0, np.float32(np.inf)
        for step, reach in ((np.radians(9), 5), (np.radians(2), 3), (np.radians(0.5), 2)):
            for angle in best + step * np.arange(-reach, reach + 1):
                cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
                left = near = np.float32(1e9)
                right = far = np.float32(-1e9)
                for k in range(along.shape[1]):
                    x, y = (
                        cos * along[0, k] + sin * along[1, k],
                        cos * along[1, k] - sin * along[0, k],
                    )
                    left, right, near, far = min(left, x), max(right, x), min(near, y), max(far, y)
                area = (right - left) * (far - near)
                if area < least:
                    best, least = angle, area
        for row in axes[label]:
            row[0], row[1] = (
                np.cos(best) * row[0] + np.sin(best) * row[1],
                np.cos(best) * row[1] - np.sin(best) * row[0],
            )


@kernel
def _extents(
    points: np.ndarray, starts: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.zeros((len(axes), 3)), np.zeros((len(axes), 3))
    for label in range(len(axes)):
        along = _along(points, _spread(starts[label], starts[label + 1], _MOST_POINTS), axes[label])
        beyond = int(_TRIM * along.shape[1])
        for axis in range(3 if along.size else 0):
            low[label, axis] = -_largest(along[axis], np.float32(-1), beyond)
            high[label, axis] = _largest(along[axis], np.float32(1), beyond)
    return low, high


@kernel
def _largest(values: np.ndarray, sign: Scalar, skipped: int) -> float:
    """The largest of `sign * values`, after the `skipped` largest."""
    top = np.full(skipped + 1, -np.inf)
    for value in values:
        rank = skipped
        if sign * value > top[rank]:
            while rank and sign * value > top[rank - 1]:
                top[rank], rank = top[rank - 1], rank - 1
            top[rank] = sign * value
    return top[skipped]
