"""The matrix product behind every layer, and the fast 3x3 convolution that is built on it."""

import numpy as np

from ..core.compiled import Scalar, kernel
from .tiles import COLUMNS, ROWS, add_outer, start, store

NO_FLOOR = -np.inf
BAND = 4  # output rows that are computed together
# Winograd's F(4, 3), as in Lavin and Gray 2016: this turns three filter rows into six.
_SPREAD = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_F = np.float32


@kernel
def strided_product(
    left: np.ndarray,
    strides: tuple[int, int, int],
    right: np.ndarray,
    bias: np.ndarray,
    floor: float,
    result: np.ndarray,
) -> None:
    """result[i] = max(floor, bias + sum over j, k of left[dot(strides, (i, j, k))] * right[j, k]).

    `result` has at least `ROWS` rows.
    """
    rows, columns = result.shape
    for tile in range(0, rows, ROWS):
        i = min(tile, rows - ROWS)
        for column in range(0, columns, COLUMNS):
            sums = start(bias, column)
            for j in range(right.shape[0]):
                at, index = i * strides[0] + j * strides[1], j * right.shape[1] * columns + column
                for _ in range(right.shape[1]):
                    sums = add_outer(sums, left, at, strides[0], right, index)
                    at, index = at + strides[2], index + columns
            store(sums, result, i * columns + column, columns, floor)


def spread_filters(weights: np.ndarray) -> np.ndarray:
    """(3, 3, in, out) weights in the form that `convolve_bands` takes."""
    spread = _mixed(_SPREAD.astype(_F), weights.reshape(3, -1))
    return spread.reshape(6, 1, -1, weights.shape[3])


@kernel
def _mixed(shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    mixed = np.empty((len(shares), rows.shape[1]), _F)
    for k in range(len(shares)):
        a, b, c, row = shares[k, 0], shares[k, 1], shares[k, 2], mixed[k]
        for i in range(len(row)):
            row[i] = a * rows[0, i] + b * rows[1, i] + c * rows[2, i]
    return mixed


@kernel
def convolve_bands(
    source: np.ndarray,
    filters: np.ndarray,
    bias: np.ndarray,
    floor: float,
    first: int,
    stop: int,
    result: np.ndarray,
) -> None:
    """Fills the inside of `result` in the bands from `first` to before `stop`.

    Each band of four rows takes six one-row convolutions, in place of twelve.
    """
    (height, width, inputs), outputs = source.shape, len(bias)
    rows, results = source.reshape(height, -1), result.reshape(height, -1)
    mixed, sums = np.empty((6, width * inputs), _F), np.empty((6, width - 2, outputs), _F)
    no_bias, beyond = np.zeros_like(bias), np.empty(width * outputs, _F)
    for top in range(BAND * first, BAND * stop, BAND):
        _mix_rows(rows, top, mixed)
        for k in range(6):  # each output row holds the second sum once, so that one takes the bias
            own = bias if k == 1 else no_bias
            strided_product(mixed[k], (inputs, 0, 1), filters[k], own, NO_FLOOR, sums[k])
        for k in range(BAND):
            row = results[top + 1 + k] if top + k < height - 2 else beyond
            _unmix_row(sums.reshape(6, -1), k, _F(floor), row[outputs:-outputs])


@kernel
def _mix_rows(rows: np.ndarray, top: int, mixed: np.ndarray) -> None:
    last = len(rows) - 1  # the rim, which is zero
    a, b, c = rows[top], rows[top + 1], rows[top + 2]
    d, e, f = rows[min(top + 3, last)], rows[min(top + 4, last)], rows[min(top + 5, last)]
    first, second = mixed[0], mixed[5]
    for i in range(len(a)):
        first[i] = _F(4) * a[i] - _F(5) * c[i] + e[i]
        second[i] = _F(4) * b[i] - _F(5) * d[i] + f[i]
    for k, inner, outer in ((1, _F(4), _F(1)), (3, _F(1), _F(2))):
        first, second = mixed[k], mixed[k + 1]
        for i in range(len(a)):
            even, odd = e[i] - inner * c[i], outer * (d[i] - inner * b[i])
            first[i], second[i] = even + odd, even - odd


@kernel
def _unmix_row(sums: np.ndarray, k: int, floor: Scalar, row: np.ndarray) -> None:
    sign, scale, edge = _F(1 - 2 * (k & 1)), _F(1 << k), _F(k in (0, 3))
    a, b, c, d, outer = sums[1], sums[2], sums[3], sums[4], sums[5 if k else 0]
    for i in range(len(row)):
        total = a[i] + sign * b[i] + scale * (c[i] + sign * d[i]) + edge * outer[i]
        row[i] = total if total > floor else floor
