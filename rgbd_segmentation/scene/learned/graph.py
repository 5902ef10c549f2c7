"""The region adjacency graph. Everything that it holds is a sum, so merging is adding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.compiled import kernel
from ...core.frame import Frame
from ...core.labels import contour_pairs, pooled_contours
from ...models.cues import CUES

# Columns of a region's sums. The cues are the network's inputs, in its order.
SIZE = 0
COLOR, HOLES, NORMAL, NEARNESS, RELIEF = 1, 4, 5, 8, 9
EMBEDDING, EMBEDDING_SIZE = 1 + CUES, 12
BORDERNESS = EMBEDDING + EMBEDDING_SIZE
VOID = BORDERNESS + 1
PLANE = VOID + 1  # over measured pixels: 1, x, y, w, xx, xy, yy, xw, yw, ww; w is 1 / depth
REGION_COLUMNS = PLANE + 10

# Columns of a contour's sums.
LENGTH, BORDER, STRONG, FAINT, COLOR_STEP, DEPTH_STEP, BEND, CONCAVITY, GAPS, DRIFT = range(10)
CONTOUR_COLUMNS = 10
_REACH = 2  # steps are measured this far beyond the contour, clear of blur
_F = np.float32


@dataclass
class Graph:
    """`regions` (R, REGION_COLUMNS); `ends` (C, 2) and `contours` (C, CONTOUR_COLUMNS)."""

    regions: np.ndarray
    ends: np.ndarray
    contours: np.ndarray

    @classmethod
    def of(
        cls,
        frame: Frame,
        parts: np.ndarray,
        cues: np.ndarray,
        border: np.ndarray,
        embedding: np.ndarray,
    ) -> Graph:
        """The graph of the superpixels `parts`, given the network's input and outputs.

        `border` (H, W) holds chances. `cues` and `embedding` are planes of half that size.
        """
        pairs = contour_pairs(parts)
        pieces = _contour_pieces(pairs, border, frame.filled, cues, embedding)
        regions = _region_sums(parts, border, frame.depth, cues, embedding)
        regions[:, VOID] = np.bincount(parts[frame.voids], minlength=len(regions))
        return cls(regions, *pooled_contours(pairs, pieces, parts.ravel()))

    def merged(self, region_of: np.ndarray) -> Graph:
        return Graph(
            pooled_rows(self.regions, region_of),
            *pooled_contours(self.ends, self.contours, region_of),
        )


@kernel
def pooled_rows(rows: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    pooled = np.zeros((group_of.max() + 1, rows.shape[1]))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            pooled[group_of[row], column] += rows[row, column]
    return pooled


@kernel
def _region_sums(
    parts: np.ndarray,
    border: np.ndarray,
    depth: np.ndarray,
    cues: np.ndarray,
    embedding: np.ndarray,
) -> np.ndarray:
    height, width = parts.shape
    sums = np.zeros((parts.max() + 1, REGION_COLUMNS))
    for y in range(height):
        row = np.uintp(y // 2)
        first, v, end = np.uintp(y % 2 * 2 * CUES), y / height - 0.5, 0
        while end < width:  # a run of one part's pixels
            start, total = end, sums[parts[y, end]]
            n = u = w = uu = uw = ww = borderness = 0.0
            while end < width and parts[y, end] == parts[y, start]:
                x = np.uintp(end)
                block, offset = x >> np.uintp(1), first + (x & np.uintp(1)) * np.uintp(CUES)
                for cue in range(CUES):
                    total[COLOR + cue] += cues[offset + np.uintp(cue), row, block]
                for axis in range(EMBEDDING_SIZE):
                    total[EMBEDDING + axis] += embedding[axis, row, block]
                borderness += border[y, x]
                if depth[y, x] > 0:
                    at, inverse = end / height - 0.5, 1.0 / depth[y, x]
                    n, u, w = n + 1, u + at, w + inverse
                    uu, uw, ww = uu + at * at, uw + at * inverse, ww + inverse * inverse
                end += 1
            total[SIZE] += end - start
            total[BORDERNESS] += borderness
            for k, moment in enumerate((n, u, n * v, w, uu, u * v, n * v * v, uw, v * w, ww)):
                total[PLANE + k] += moment
    return sums


@kernel
def _contour_pieces(
    pairs: np.ndarray,
    border: np.ndarray,
    depth: np.ndarray,
    cues: np.ndarray,
    embedding: np.ndarray,
) -> np.ndarray:
    height, width = border.shape
    pieces = np.empty((len(pairs), CONTOUR_COLUMNS), np.float32)
    for index in range(len(pairs)):
        piece, (y, x) = pieces[index], divmod(pairs[index, 0], width)
        across = int(pairs[index, 1] == pairs[index, 0] + 1)
        down = 1 - across
        chance = max(border[y, x], border[y + down, x + across])
        piece[LENGTH], piece[BORDER] = 1, chance
        piece[STRONG], piece[FAINT] = chance > 0.6, chance < 0.2

        y0, x0 = max(y - _REACH * down, 0), max(x - _REACH * across, 0)
        y1, x1 = min(y + (_REACH + 1) * down, height - 1), min(x + (_REACH + 1) * across, width - 1)
        a = cues[(y0 % 2 * 2 + x0 % 2) * CUES :, y0 // 2, x0 // 2]
        b = cues[(y1 % 2 * 2 + x1 % 2) * CUES :, y1 // 2, x1 // 2]
        piece[COLOR_STEP] = distance(a, b, COLOR - 1, 3)
        piece[BEND] = distance(a, b, NORMAL - 1, 3)
        piece[GAPS] = abs(a[HOLES - 1] - b[HOLES - 1])
        piece[CONCAVITY] = a[NORMAL - 1 + down] - b[NORMAL - 1 + down]
        step = abs(depth[y0, x0] - depth[y1, x1])
        piece[DEPTH_STEP] = step / (step + _F(0.05) * depth[y0, x0])
        piece[DRIFT] = distance(
            embedding[:, y0 // 2, x0 // 2], embedding[:, y1 // 2, x1 // 2], 0, EMBEDDING_SIZE
        )
    return pieces


@kernel
def distance(a: np.ndarray, b: np.ndarray, first: int, count: int) -> float:
    """The Euclidean distance between `count` entries of two vectors."""
    square = _F(0)
    for k in range(first, first + count):
        square += (a[np.uintp(k)] - b[np.uintp(k)]) ** 2
    return np.sqrt(square)
