"""The planes of a scene: its floor, its walls, and what things stand on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.compiled import kernel
from ..core.labels import Partition
from ..core.perception import FLOOR, OTHER, SUPPORT, WALL, Plane

_LEAST_SHARE = 0.008  # of the image, for a plane
_LEAST_PART = 20  # pixels; the mean of fewer is too rough to fit a plane to
_MOST_PLANES, _SEEDS = 6, 12  # of each orientation; tries for each
_SAME_FACE, _LEVEL, _UPRIGHT = np.cos(np.radians((35, 20, 68)))
_NEAR = 2.5  # times a part's tolerance
_STEP, _TABLE = 0.12, 0.35  # metres: how far a floor may bend, and the height of a low table


class _Fit(NamedTuple):
    normal: np.ndarray
    offset: float
    parts: np.ndarray


@dataclass
class _Parts:
    """Each superpixel's measured size, mean point and mean normal, and its tolerance in metres."""

    sizes: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    tolerances: np.ndarray

    def misfits(self, normal: np.ndarray, offset: float) -> np.ndarray:
        return np.where(
            self.sizes > 0, abs(self.points @ normal - offset) / self.tolerances, np.inf
        )


def find_planes(
    partition: Partition, kinds: np.ndarray, background: np.ndarray
) -> tuple[list[Plane], np.ndarray]:
    """The planes, and each superpixel's plane counting from 1, or 0.

    For each superpixel, `kinds` has its chances of FLOOR, WALL, SUPPORT and
    OTHER, and `background` whether it is no object.
    """
    frame, parts, regions = partition.frame, partition.parts, partition.groups
    if frame.estimated:
        return [], np.zeros(len(regions), np.intp)
    sums = _sums(parts, frame.depth, frame.camera.rays(frame.shape), frame.normals, len(regions))
    points = sums[:, 1:4] / np.maximum(sums[:, :1], 1)
    normals = sums[:, 4:7] / (np.linalg.norm(sums[:, 4:7], axis=1, keepdims=True) + 1e-9)
    own = _Parts(sums[:, 0], points, normals, 0.005 + 0.008 * points[:, 2] ** 2)
    level = background & (kinds[:, FLOOR] + kinds[:, SUPPORT] > kinds[:, [WALL, OTHER]].max(axis=1))
    walls = background & ~level & (kinds[:, WALL] > kinds[:, OTHER])
    least, up = _LEAST_SHARE * parts.size, None if frame.pose is None else frame.pose[2, :3]
    if up is None and (first := _fitted(own, level, least, 1)):
        up = first[0].normal
    planes = [Plane(WALL, *fit[:2]) for fit in _fitted(own, walls, least, _MOST_PLANES)]
    if up is not None:
        level |= background & (normals @ up > _LEVEL) & (own.sizes >= _LEAST_PART)
        walls &= ~level
        flat = [fit for fit in _fitted(own, level, least, _MOST_PLANES) if fit.normal @ up > _LEVEL]
        planes = _named(flat, own, kinds) + [p for p in planes if abs(p.normal @ up) < _UPRIGHT]
    unsure = background & (own.sizes < np.maximum(0.8 * sums[:, 7], 2 * _LEAST_PART))
    plane_of = _assigned(planes, own, level, walls, unsure, regions, kinds)
    used = np.bincount(plane_of, minlength=len(planes) + 1)[1:] > 0
    numbers = np.append(0, np.cumsum(used))
    return [plane for plane, kept in zip(planes, used, strict=True) if kept], numbers[plane_of]


def _fitted(parts: _Parts, pool: np.ndarray, least: float, most: int) -> list[_Fit]:
    """The largest planes in `pool`, largest first."""
    planes: list[_Fit] = []
    left = np.flatnonzero(pool & (parts.sizes >= _LEAST_PART))
    while len(planes) < most and parts.sizes[left].sum() >= least:
        sizes, points, normals, tolerances = (
            values[left] for values in (parts.sizes, parts.points, parts.normals, parts.tolerances)
        )
        seeds = np.searchsorted(np.cumsum(sizes), (np.arange(_SEEDS) + 0.5) * sizes.sum() / _SEEDS)
        normal, offset, inside = _best_plane(sizes, points, normals, tolerances, seeds)
        if sizes[inside].sum() < least or offset >= 0:
            break
        planes.append(_Fit(normal, offset, left[inside]))
        left = left[~inside & (abs(points @ normal - offset) > _NEAR * tolerances)]
    return planes


def _named(flat: list[_Fit], parts: _Parts, kinds: np.ndarray) -> list[Plane]:
    """The largest plane that looks like a floor is it, unless another lies well below it."""
    if not flat:
        return []
    heights = np.array([np.median(parts.points[fit.parts] @ flat[0].normal) for fit in flat])
    votes = np.array([parts.sizes[fit.parts] @ kinds[fit.parts] for fit in flat])
    # What lies well below a table is likelier to be the floor.
    odds = np.where(heights < heights.max() - _TABLE, 4, 1) * (heights < heights.min() + _TABLE)
    floors = odds * votes[:, FLOOR] > votes[:, SUPPORT] + votes[:, OTHER] / 2
    floors &= abs(heights - heights[floors.argmax()]) < _STEP
    return [
        Plane(FLOOR if floor else SUPPORT, fit.normal, fit.offset)
        for index, (fit, floor) in enumerate(zip(flat, floors, strict=True))
        if not floor or index == floors.argmax()
    ]


def _assigned(
    planes: list[Plane],
    parts: _Parts,
    level: np.ndarray,
    walls: np.ndarray,
    unsure: np.ndarray,
    regions: np.ndarray,
    kinds: np.ndarray,
) -> np.ndarray:
    costs = [np.ones(len(regions))]
    for plane in planes:
        # Far floors bend and shine, so what looks like floor may stray further.
        slack = _NEAR * (1 + 2 * kinds[:, FLOOR] * (plane.kind == FLOOR))
        alike = walls if plane.kind == WALL else level
        costs.append(np.where(alike, parts.misfits(plane.normal, plane.offset) / slack, np.inf))
    plane_of = np.argmin(costs, axis=0)
    # What has little depth, as beside an outline, goes with most of its region.
    votes = np.zeros((regions.max() + 1, len(costs)))
    np.add.at(votes, (regions, plane_of), parts.sizes)
    return np.where(unsure & (plane_of == 0), votes.argmax(axis=1)[regions], plane_of)


@kernel
def _best_plane(
    sizes: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    tolerances: np.ndarray,
    seeds: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray]:
    """Grows a plane from each seed by least squares, and returns the largest with its inliers."""
    best, most = (np.zeros(3), 0.0, np.zeros(len(sizes), np.bool_)), 0.0
    for seed in seeds:
        if best[2][seed]:
            continue
        normal, centre, inside = normals[seed].copy(), points[seed].copy(), best[2].copy()
        for _ in range(5):
            offset, weight, total = _dot(normal, centre), 1e-9, 0.0
            mean, facing, scatter = np.zeros(3), np.zeros(3), np.zeros((3, 3))
            for part in range(len(sizes)):
                inside[part] = (
                    abs(_dot(normal, points[part]) - offset) < tolerances[part]
                    and _dot(normal, normals[part]) > _SAME_FACE
                )
                if inside[part]:
                    share = sizes[part] / tolerances[part]
                    weight, total = weight + share, total + sizes[part]
                    for i in range(3):
                        mean[i] += share * (points[part, i] - centre[i])
                        facing[i] += share * normals[part, i]
                        for j in range(3):
                            scatter[i, j] += (
                                share
                                * (points[part, i] - centre[i])
                                * (points[part, j] - centre[j])
                            )
            # The parts' own normals decide where their points lie along a line.
            for i, j in np.ndindex(3, 3):
                scatter[i, j] -= (mean[i] * mean[j] + 3e-4 * facing[i] * facing[j]) / weight
            axis = np.linalg.eigh(scatter)[1][:, 0]
            sign = 1.0 if _dot(axis, facing) > 0 else -1.0
            for i in range(3):
                normal[i], centre[i] = sign * axis[i], centre[i] + mean[i] / weight
        if total > most:
            best, most = (normal, _dot(normal, centre), inside), total
    return best


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _sums(
    parts: np.ndarray, depth: np.ndarray, rays: np.ndarray, normals: np.ndarray, count: int
) -> np.ndarray:
    """For each part, its measured pixels' number, points and normals; and its size.

    Every other pixel is enough.
    """
    sums = np.zeros((count, 8))
    for y in range(parts.shape[0]):
        for x in range(y % 2, parts.shape[1], 2):
            part, z = np.uintp(parts[y, x]), depth[y, x]
            sums[part, 7] += 1
            if z > 0:
                sums[part, 0] += 1
                for axis in range(3):
                    sums[part, 1 + axis] += rays[y, x, axis] * z
                    sums[part, 4 + axis] += normals[axis, y, x]
    return 2 * sums
