"""Least-squares NURBS surfaces over image regions (paper, section 5). All weights are one."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg.lapack import dpbsv

from ..compiled import kernel

_MOST_CONTROL_POINTS, _LEAST_CONTROL_POINTS = 20, 3
_DAMPING = 1e-7  # holds the control points that no pixel of the region supports


def fit_error(points: np.ndarray, inside: np.ndarray, image_shape: tuple[int, int]) -> float:
    """The summed squared distance from a region's points to the surface fitted to them.

    `points` (H, W, 3) and `inside` (H, W) cover the region's bounding box.
    """
    down, across = (
        basis(extent, control_points(extent, whole))
        for extent, whole in zip(inside.shape, image_shape, strict=True)
    )
    bands, right, energy = _normal_equations(np.ascontiguousarray(points), inside, *down, *across)
    _, control, _ = dpbsv(bands.T, right, lower=1, overwrite_ab=1)
    return max(energy - np.vdot(control, right + _DAMPING * control), 0.0)


def control_points(extent: int, whole: int) -> int:
    return max(round(_MOST_CONTROL_POINTS * extent / whole), _LEAST_CONTROL_POINTS)


@lru_cache(maxsize=1024)
def basis(extent: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `extent` pixels, its first non-zero basis function and the non-zero values.

    The spline is cubic, or quadratic with three control points. Knots are spread so that each span
    holds equally many pixels.
    """
    degree = min(count - 1, 3)
    spans = np.linspace(-0.5, extent - 0.5, count - degree + 1)
    design = BSpline.design_matrix(np.arange(extent), np.pad(spans, degree, mode="edge"), degree)
    return design.indices[:: degree + 1].astype(np.intp), design.data.reshape(extent, degree + 1)


@kernel
def _normal_equations(
    points: np.ndarray,
    inside: np.ndarray,
    first_v: np.ndarray,
    basis_v: np.ndarray,
    first_u: np.ndarray,
    basis_u: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The banded matrix (row i holds entries i, i + 1, ...), the right side, and the energy.

    The basis is a tensor product, so each image row is summed in u before v is applied.
    """
    order_v, order_u = basis_v.shape[1], basis_u.shape[1]
    count_v, count_u = first_v[-1] + order_v, first_u[-1] + order_u
    bands = np.zeros((count_v * count_u, (order_v - 1) * count_u + order_u))
    right = np.zeros((count_v * count_u, 3))
    gram, moments = np.empty((count_u, 7)), np.empty((count_u, 3))
    origin = points[len(points) // 2, points.shape[1] // 2]
    energy = 0.0
    for y in range(inside.shape[0]):
        gram.fill(0)
        moments.fill(0)
        for x in range(inside.shape[1]):
            if inside[y, x]:
                for axis in range(3):
                    value = float(points[y, x, axis]) - origin[axis]
                    energy += value * value
                    for i in range(order_u):
                        moments[first_u[x] + i, axis] += basis_u[x, i] * value
                for i in range(order_u):
                    for j in range(order_u):
                        gram[first_u[x] + i, 3 + j - i] += basis_u[x, i] * basis_u[x, j]
        for u in range(count_u):
            for i in range(order_v if gram[u, 3] else 0):
                unknown = (first_v[y] + i) * count_u + u
                for axis in range(3):
                    right[unknown, axis] += basis_v[y, i] * moments[u, axis]
                for j in range(i, order_v):
                    weight = basis_v[y, i] * basis_v[y, j]
                    for step in range(0 if j == i else 1 - order_u, order_u):
                        bands[unknown, (j - i) * count_u + step] += weight * gram[u, 3 + step]
    for unknown in range(len(bands)):
        bands[unknown, 0] += _DAMPING
    return bands, right, energy
