"""Filling missing depth from the nearest measurement."""

import numpy as np

from .compiled import kernel

_FAR = 1 << 20


def fill_nearest(image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """A copy of `image` (H, W) in which each invalid pixel has its nearest valid pixel's value.

    Distance is Euclidean and exact. With no valid pixel, the copy is unchanged.
    """
    filled = np.array(image, order="C")
    if valid.any():
        holes, sources = _nearest_valid(np.ascontiguousarray(valid))
        pixels = filled.reshape(-1)
        pixels[holes] = pixels[sources]
    return filled


@kernel
def _nearest_valid(valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of the holes, and of the valid pixel nearest to each.

    This is Felzenszwalb and Huttenlocher's distance transform, run only across gaps: nothing
    beyond the valid pixels at a gap's two ends can be nearer than they are.
    """
    height, width = valid.shape
    nearest_row = _nearest_in_column(valid)
    holes, sources = np.empty(valid.size, np.intp), np.empty(valid.size, np.intp)
    columns, costs, starts = np.empty(width, np.intp), np.empty(width), np.empty(width)
    count = 0
    for y in range(height):
        end = 0
        while end < width:
            first = end
            while end < width and not valid[y, end]:
                end += 1
            if end > first:
                # The lower envelope of one parabola for each column.
                top = -1
                for x in range(max(first - 1, 0), min(end + 1, width)):
                    cost = float(nearest_row[y, x] - y) ** 2 + x * x
                    start = -1.0
                    while top >= 0:
                        start = (cost - costs[top]) / (2 * (x - columns[top]))
                        if start > starts[top]:
                            break
                        top -= 1
                    top += 1
                    columns[top], costs[top], starts[top] = x, cost, start
                for x in range(end - 1, first - 1, -1):
                    while top > 0 and starts[top] > x:
                        top -= 1
                    holes[count] = y * width + x
                    sources[count] = nearest_row[y, columns[top]] * width + columns[top]
                    count += 1
            end += 1
    return holes[:count], sources[:count]


@kernel
def _nearest_in_column(valid: np.ndarray) -> np.ndarray:
    height, width = valid.shape
    rows = np.empty((height, width), np.int32)
    for x in range(width):
        rows[0, x] = 0 if valid[0, x] else -_FAR
    for y in range(1, height):
        above, here = rows[y - 1], rows[y]
        for x in range(width):
            here[x] = y if valid[y, x] else above[x]
    for y in range(height - 2, -1, -1):
        below, here = rows[y + 1], rows[y]
        for x in range(width):
            here[x] = below[x] if abs(below[x] - y) < y - here[x] else here[x]
    return rows
