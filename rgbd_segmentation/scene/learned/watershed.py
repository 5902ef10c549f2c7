"""Superpixels as the basins of a border map."""

import cv2
import numpy as np

from ...core.compiled import kernel
from ...core.labels import join, numbered_trees

_FLAT = np.float32(-3.0)  # below this logit there is no border, and basins would only follow noise
_CELL = 16  # flat ground is still cut into cells, so that one gap cannot join two regions
_VOID_BORDER = 4.0
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_CREASE_WEIGHT = np.float32(8.0)


def superpixels(
    border_logits: np.ndarray, normals: np.ndarray, voids: np.ndarray, objects: np.ndarray
) -> np.ndarray:
    """(H, W) int32 labels from 0. They also follow creases and the outlines of voids.

    None crosses the outline of `objects`, as a thin thing is all border and has no basin.
    """
    landscape = _landscape(border_logits, normals)
    if voids.any():
        outline = cv2.morphologyEx(voids.view(np.uint8), cv2.MORPH_GRADIENT, _CROSS)
        landscape[outline > 0] = _VOID_BORDER
    # Ripples would double their number.
    return _basins(cv2.GaussianBlur(landscape, (3, 3), 0.7), objects)


@kernel
def _landscape(logits: np.ndarray, normals: np.ndarray) -> np.ndarray:
    height, width = logits.shape
    landscape = logits.copy()
    bend = np.empty(max(width - 4, 0), np.float32)
    for y in range(2, height - 2):
        bend.fill(0)
        for plane in normals:
            above, below, left, right = plane[y - 2, 2:], plane[y + 2, 2:], plane[y], plane[y, 4:]
            for x in range(len(bend)):
                bend[x] += (above[x] - below[x]) ** 2 + (left[x] - right[x]) ** 2
        row = landscape[y, 2:]
        for x in range(len(bend)):
            # Rises from flat ground at a bend of 35 degrees, and never outweighs a real border.
            crease = _FLAT + _CREASE_WEIGHT * (
                bend[x] / (bend[x] + np.float32(1)) - np.float32(0.27)
            )
            row[x] = max(row[x], np.float32(0.4) * crease + np.float32(0.6) * _FLAT)
    return landscape


@kernel
def _basins(landscape: np.ndarray, sides: np.ndarray) -> np.ndarray:
    height, width = landscape.shape
    parents = np.arange(landscape.size, dtype=np.int32)
    for y in range(height):
        for x in range(width):
            pixel, lowest, side = y * width + x, landscape[y, x], sides[y, x]
            if lowest <= _FLAT:
                if x % _CELL and landscape[y, x - 1] <= _FLAT and sides[y, x - 1] == side:
                    join(parents, pixel, pixel - 1)
                    if (
                        y % _CELL
                        and landscape[y - 1, x - 1] <= _FLAT
                        and sides[y - 1, x - 1] == side
                    ):
                        continue  # the pixel above is already joined through the corner
                if y % _CELL and landscape[y - 1, x] <= _FLAT and sides[y - 1, x] == side:
                    join(parents, pixel, pixel - width)
                continue
            drain = pixel
            for down, across in ((0, -1), (-1, 0), (0, 1), (1, 0)):
                row, column = min(max(y + down, 0), height - 1), min(max(x + across, 0), width - 1)
                lower = (landscape[row, column] < lowest) & (sides[row, column] == side)
                drain = row * width + column if lower else drain
                lowest = landscape[row, column] if lower else lowest
            join(parents, pixel, drain)
    return numbered_trees(parents).reshape(height, width)
