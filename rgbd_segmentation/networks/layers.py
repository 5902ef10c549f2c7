"""Network layers on *maps*: float32 arrays of (height + 2, width + 2, channels) with a zero rim.

The rim is the convolution's padding. Keeping it between layers saves a copy for each, and lets a
convolution treat the whole map as one long row.
"""

import numpy as np

from ..compiled import kernel
from ..parallel import both
from .tiles import COLUMNS, ROWS, add_outer, start, store

NO_FLOOR = -np.inf
_WORTH_SHARING = 12e6  # multiplications


def convolve(
    source: np.ndarray, weights: np.ndarray, bias: np.ndarray, *, relu: bool, threads: int = 1
) -> np.ndarray:
    """Correlate a map with `weights` of (k, k, in, out), where k is 1 or 3 and 16 divides out."""
    height, width, inputs = source.shape
    size, outputs = weights.shape[0], weights.shape[3]
    result = np.empty((height, width, outputs), np.float32)
    first = width + 1
    corner = (first - (size // 2) * (width + 1)) * inputs
    pixels = result.reshape(-1, outputs)[first:-first]

    def compute(start: int, stop: int) -> None:
        strided_product(
            source.reshape(-1)[corner + start * inputs :],
            (inputs, width * inputs, 1),
            weights.reshape(size, size * inputs, outputs),
            bias,
            0.0 if relu else NO_FLOOR,
            pixels[start:stop],
        )

    if len(pixels) * weights.size < _WORTH_SHARING or threads < 2:
        compute(0, len(pixels))
    else:
        middle = len(pixels) * 11 // 20  # the helper starts a little later
        both(lambda: compute(0, middle), lambda: compute(middle, len(pixels)), threads)
    clear_rim(result)
    return result


def dense(rows: np.ndarray, weights: np.ndarray, bias: np.ndarray, *, relu: bool) -> np.ndarray:
    """`rows @ weights + bias` for float32 rows, where 16 divides the number of outputs."""
    count = len(rows)
    if count < ROWS:
        rows = np.resize(rows, (ROWS, rows.shape[1]))
    result = np.empty((len(rows), len(bias)), np.float32)
    floor = 0.0 if relu else NO_FLOOR
    strided_product(rows.reshape(-1), (rows.shape[1], 0, 1), weights[None], bias, floor, result)
    return result[:count]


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


def clear_rim(source: np.ndarray) -> None:
    source[0] = source[-1] = source[:, 0] = source[:, -1] = 0


@kernel
def halve(source: np.ndarray) -> np.ndarray:
    """Mean of each 2x2 block. An odd last row or column pairs with the rim."""
    height, width, channels = source.shape
    result = np.zeros(((height - 1) // 2 + 2, (width - 1) // 2 + 2, channels), np.float32)
    for y in range(1, result.shape[0] - 1):
        for x in range(1, result.shape[1] - 1):
            for c in range(channels):
                upper = source[2 * y - 1, 2 * x - 1, c] + source[2 * y - 1, 2 * x, c]
                lower = source[2 * y, 2 * x - 1, c] + source[2 * y, 2 * x, c]
                result[y, x, c] = np.float32(0.25) * (upper + lower)
    return result


@kernel
def add_doubled(fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """`fine` plus `coarse` with each of its pixels repeated 2x2."""
    result = np.zeros_like(fine)
    for y in range(1, fine.shape[0] - 1):
        for x in range(1, fine.shape[1] - 1):
            for c in range(fine.shape[2]):
                result[y, x, c] = fine[y, x, c] + coarse[(y + 1) // 2, (x + 1) // 2, c]
    return result
