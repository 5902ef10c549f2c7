"""Network layers on *maps*: float32 arrays of (height + 2, width + 2, channels) with a zero rim.

The rim is the convolution's padding. Keeping it between layers saves a copy for each, and lets a
convolution treat the whole map as one long row.
"""

import numpy as np

from ..core.compiled import kernel
from ..core.parallel import both
from .products import BAND, NO_FLOOR, convolve_bands, spread_filters, strided_product
from .tiles import ROWS

_WORTH_SHARING = 20e6  # multiplications
_WORTH_BANDS = 16  # pixels across


def convolve(
    source: np.ndarray, weights: np.ndarray, bias: np.ndarray, *, relu: bool, threads: int = 1
) -> np.ndarray:
    """Correlate a map with `weights` of (k, k, in, out), where k is 1 or 3 and 16 divides out."""
    height, width, inputs = source.shape
    size, outputs, floor = len(weights), len(bias), 0.0 if relu else NO_FLOOR
    result = np.empty((height, width, outputs), np.float32)
    if size == 3 and width - 2 >= _WORTH_BANDS:
        filters, count = spread_filters(weights), -((2 - height) // BAND)

        def compute(start: int, stop: int) -> None:
            convolve_bands(source, filters, bias, floor, start, stop, result)
    else:
        pixels = result.reshape(-1, outputs)[width + 1 : -width - 1]
        filters, count = weights.reshape(size, -1, outputs), len(pixels)

        def compute(start: int, stop: int) -> None:
            left = source.reshape(-1)[(start + (width + 1) * (size == 1)) * inputs :]
            steps = (inputs, width * inputs, 1)
            strided_product(left, steps, filters, bias, floor, pixels[start:stop])

    if height * width * weights.size < _WORTH_SHARING or threads < 2:
        compute(0, count)
    else:
        middle = count * 11 // 20  # the helper starts a little later
        both(lambda: compute(0, middle), lambda: compute(middle, count), threads)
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
def clear_rim(source: np.ndarray) -> None:
    source[0].fill(0)
    source[-1].fill(0)
    for row in source:
        row[0].fill(0)
        row[-1].fill(0)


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
    """Adds `coarse` to `fine` in place, with each of its pixels repeated 2x2."""
    for y in range(1, fine.shape[0] - 1):
        for x in range(1, fine.shape[1] - 1):
            pixel, below = fine[y, x], coarse[(y + 1) // 2, (x + 1) // 2]
            for c in range(len(pixel)):
                pixel[c] += below[c]
    return fine
