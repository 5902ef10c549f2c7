"""Least-squares NURBS surfaces over image regions (paper, section 5). All weights are one."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg.lapack import dpbsv

from ...core.compiled import kernel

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
    products, right = np.zeros((count_v, order_v, count_u * 7)), np.zeros((count_v, count_u * 3))
    gram, moments = np.empty(count_u * 7), np.empty(count_u * 3)
    origin, energy = points[len(points) // 2, points.shape[1] // 2], 0.0
    running = _running_products(basis_u)
    for y in range(inside.shape[0]):
        energy += _sum_row(points[y], inside[y], origin, first_u, basis_u, running, gram, moments)
        for i in range(order_v):
            _add_scaled(right[first_v[y] + i], basis_v[y, i], moments)
            for j in range(i, order_v):
                _add_scaled(products[first_v[y] + i, j - i], basis_v[y, i] * basis_v[y, j], gram)
    bands = np.zeros((count_v * count_u, (order_v - 1) * count_u + order_u))
    for v, u in np.ndindex(count_v, count_u):
        row = bands[v * count_u + u]
        row[0] = _DAMPING
        for down in range(order_v):
            for across in range(1 - order_u if down else 0, order_u):
                row[down * count_u + across] += products[v, down, 7 * u + 3 + across]
    return bands, right.reshape(-1, 3), energy


@kernel
def _running_products(basis: np.ndarray) -> np.ndarray:
    """[x, i, j]: the sum, over the pixels before x, of their i-th times their j-th basis value."""
    extent, order = basis.shape
    sums = np.zeros((extent + 1, order, order))
    for x, i, j in np.ndindex(extent, order, order):
        sums[x + 1, i, j] = sums[x, i, j] + basis[x, i] * basis[x, j]
    return sums


@kernel
def _sum_row(
    points: np.ndarray,
    inside: np.ndarray,
    origin: np.ndarray,
    first: np.ndarray,
    basis: np.ndarray,
    running: np.ndarray,
    gram: np.ndarray,
    moments: np.ndarray,
) -> float:
    """Fills `gram` (7 diagonals) and `moments` (3 axes) for each control point; returns the energy.

    It works in runs of pixels that share their basis functions.
    """
    gram.fill(0)
    moments.fill(0)
    energy, end = 0.0, 0
    while end < len(inside):
        start, end = end, end + 1
        if not inside[start]:
            continue
        while end < len(inside) and inside[end] and first[end] == first[start]:
            end += 1
        for i in range(basis.shape[1]):
            control, a, b, c = first[start] + i, 0.0, 0.0, 0.0
            for x in range(np.uintp(start), np.uintp(end)):
                across, down = (
                    np.float64(points[x, 0] - origin[0]),
                    np.float64(points[x, 1] - origin[1]),
                )
                ahead, share = np.float64(points[x, 2] - origin[2]), basis[x, i]
                a, b, c = a + share * across, b + share * down, c + share * ahead
                energy += share * (across * across + down * down + ahead * ahead)  # shares sum to 1
            for axis, total in enumerate((a, b, c)):
                moments[3 * control + axis] += total
            for j in range(basis.shape[1]):
                gram[7 * control + 3 + j - i] += running[end, i, j] - running[start, i, j]
    return energy


@kernel
def _add_scaled(total: np.ndarray, scale: float, values: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += scale * values[k]
