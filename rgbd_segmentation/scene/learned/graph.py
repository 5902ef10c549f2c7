"""The region adjacency graph. Everything that it holds is a sum, so merging is adding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...core.compiled import kernel
from ...core.frame import Frame
from ...core.labels import contour_pairs, pooled_contours
from ...models.cues import CUES, sigmoid

# Columns of a region's sums. The cues are the network's inputs, in its order.
SIZE = 0
COLOR, HOLES, NORMAL, NEARNESS, RELIEF = 1, 4, 5, 8, 9
EMBEDDING, EMBEDDING_SIZE = 1 + CUES, 12
EMBEDDING_SQUARE = EMBEDDING + EMBEDDING_SIZE
BORDERNESS = EMBEDDING_SQUARE + 1
VOID = BORDERNESS + 1
OBJECTNESS, KINDS = VOID + 1, VOID + 2  # the chances of an object, and of each background
PLANE = KINDS + 4  # over measured pixels: 1, x, y, w, xx, xy, yy, xw, yw, ww; w is 1 / depth
PLACE = PLANE + 10  # over all pixels: x, y, xx + yy
VOTE = PLACE + 3  # the same of the centres that pixels vote for; and the log of the voted radius
REGION_COLUMNS = VOTE + 4

# Columns of a contour's sums.
LENGTH, BORDER, STRONG, FAINT, COLOR_STEP, DEPTH_STEP, BEND, CONCAVITY, GAPS, DRIFT = range(10)
CONTOUR_COLUMNS = 10
USUAL_RADIUS, LEAST_SPREAD = 16, 4  # pixels at 320x240; square pixels
_REACH = 2  # steps are measured this far beyond the contour, clear of blur
_F = np.float32


@dataclass
class Maps:
    """What the network says of a frame's `cues`.

    `border` and `objectness` are (H, W) logits. `embedding` has planes of half that size, and
    `kinds` has logits at a quarter of it. There, `votes` has the way (x, y) to the centre of each
    cell's region in radii, and the log of that radius over `USUAL_RADIUS`.
    """

    frame: Frame
    cues: np.ndarray
    border: np.ndarray
    objectness: np.ndarray
    embedding: np.ndarray
    kinds: np.ndarray
    votes: np.ndarray


@dataclass
class Graph:
    """`regions` (R, REGION_COLUMNS); `ends` (C, 2) and `contours` (C, CONTOUR_COLUMNS)."""

    regions: np.ndarray
    ends: np.ndarray
    contours: np.ndarray

    @classmethod
    def of(cls, parts: np.ndarray, maps: Maps) -> Graph:
        """The graph of the superpixels `parts`."""
        frame, cues = maps.frame, maps.cues
        border, pairs = sigmoid(maps.border), contour_pairs(parts)
        pieces = _contour_pieces(pairs, border, frame.filled, cues, maps.embedding)
        said = border, sigmoid(maps.objectness), softmax(maps.kinds, axis=0), _centres(maps.votes)
        regions = _region_sums(parts, frame.depth, frame.voids, cues, maps.embedding, *said)
        return cls(regions, *pooled_contours(pairs, pieces, parts.ravel()))

    def merged(self, region_of: np.ndarray) -> Graph:
        return Graph(
            pooled_rows(self.regions, region_of),
            *pooled_contours(self.ends, self.contours, region_of),
        )


def _centres(votes: np.ndarray) -> np.ndarray:
    """Planes in the order of the VOTE columns."""
    logs = votes[2].clip(-3, 3) + np.log(USUAL_RADIUS)
    x, y = 4 * np.indices(logs.shape)[::-1] + 1.5 + votes[:2] * np.exp(logs)
    return np.stack([x, y, x * x + y * y, logs])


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
    depth: np.ndarray,
    voids: np.ndarray,
    cues: np.ndarray,
    embedding: np.ndarray,
    border: np.ndarray,
    objectness: np.ndarray,
    kinds: np.ndarray,
    centres: np.ndarray,
) -> np.ndarray:
    """Works in runs of one part's pixels. A run's sum is a difference of the row's running sums."""
    height, width = parts.shape
    sums = np.zeros((parts.max() + 1, REGION_COLUMNS))
    left, right = np.zeros((2, width // 2 + 1, CUES), _F)  # of each block's two pixels
    blocks = np.zeros((width // 2 + 1, EMBEDDING_SIZE + 1), _F)
    for y in range(height):
        first = y % 2 * 2 * CUES
        _run_along(cues, first, y // 2, CUES, left)
        _run_along(cues, first + CUES, y // 2, CUES, right)
        if y % 2 == 0:
            _run_along(embedding, 0, y // 2, EMBEDDING_SIZE, blocks)
        v, end = y / height - 0.5, 0
        while end < width:
            start, part = end, np.uintp(parts[y, end])
            n = u = w = uu = uw = ww = borderness = chance = void = 0.0
            while end < width and parts[y, end] == parts[y, start]:
                x = np.uintp(end)
                borderness, chance = borderness + border[y, x], chance + objectness[y, x]
                void += voids[y, x]
                if depth[y, x] > 0:
                    at, inverse = end / height - 0.5, 1.0 / depth[y, x]
                    n, u, w = n + 1, u + at, w + inverse
                    uu, uw, ww = uu + at * at, uw + at * inverse, ww + inverse * inverse
                end += 1
            a, b = np.uintp(start + 1 >> 1), np.uintp(end + 1 >> 1)
            c, d = np.uintp(start >> 1), np.uintp(end >> 1)
            for k in range(CUES):
                sums[part, COLOR + k] += left[b, k] - left[a, k] + (right[d, k] - right[c, k])
            for k in range(EMBEDDING_SIZE + 1):
                sums[part, EMBEDDING + k] += (
                    blocks[b, k] - blocks[a, k] + (blocks[d, k] - blocks[c, k])
                )
            length, middle = float(end - start), (start + end - 1) / 2
            for k in range(4):
                sums[part, KINDS + k] += (length - chance) * kinds[k, y >> 2, start + end >> 3]
            for cell in range(start >> 2, end + 3 >> 2):
                inside = min(end, 4 * cell + 4) - max(start, 4 * cell)
                for k in range(4):
                    sums[part, VOTE + k] += inside * centres[k, y >> 2, np.uintp(cell)]
            sums[part, SIZE] += length
            for k, value in enumerate((borderness, void, chance)):
                sums[part, BORDERNESS + k] += value
            for k, value in enumerate((n, u, n * v, w, uu, u * v, n * v * v, uw, v * w, ww)):
                sums[part, PLANE + k] += value
            for k, value in enumerate((middle, float(y), middle**2 + length**2 / 12 + y * y)):
                sums[part, PLACE + k] += length * value
    return sums


@kernel
def _run_along(planes: np.ndarray, first: int, row: int, count: int, sums: np.ndarray) -> None:
    """Running sums along a row of `count` planes. A further column gets those of their squares."""
    for x in range(planes.shape[2]):
        square = _F(0)
        for k in range(count):
            value = planes[np.uintp(first + k), np.uintp(row), x]
            sums[x + 1, k], square = sums[x, k] + value, square + value * value
        if sums.shape[1] > count:
            sums[x + 1, count] = sums[x, count] + square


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
    flat, axes, steps = cues.ravel(), embedding.reshape(len(embedding), -1), np.empty(CUES, _F)
    area, stride = axes.shape[1], CUES * axes.shape[1]
    for index in range(len(pairs)):
        y = int(np.intp(np.uint32(pairs[index, 0]) // np.uint32(width)))
        x, across = pairs[index, 0] - y * width, int(pairs[index, 1] == pairs[index, 0] + 1)
        down = 1 - across
        chance = max(border[y, x], border[y + down, x + across])
        y0, x0 = max(y - _REACH * down, 0), max(x - _REACH * across, 0)
        y1, x1 = min(y + (_REACH + 1) * down, height - 1), min(x + (_REACH + 1) * across, width - 1)
        a, b = (y0 >> 1) * (width >> 1) + (x0 >> 1), (y1 >> 1) * (width >> 1) + (x1 >> 1)
        drift = _F(0)
        for k in range(EMBEDDING_SIZE):
            drift += (axes[k, np.uintp(a)] - axes[k, np.uintp(b)]) ** 2
        a, b = a + ((y0 & 1) * 2 + (x0 & 1)) * stride, b + ((y1 & 1) * 2 + (x1 & 1)) * stride
        for k in range(NEARNESS - 1):
            steps[k + 1] = flat[np.uintp(a + k * area)] - flat[np.uintp(b + k * area)]
        step = abs(depth[y0, x0] - depth[y1, x1])

        pieces[index, LENGTH], pieces[index, BORDER] = 1, chance
        pieces[index, STRONG], pieces[index, FAINT] = chance > 0.6, chance < 0.2
        for column, cue in ((COLOR_STEP, COLOR), (BEND, NORMAL)):
            pieces[index, column] = np.sqrt(
                steps[cue] ** 2 + steps[cue + 1] ** 2 + steps[cue + 2] ** 2
            )
        pieces[index, GAPS], pieces[index, CONCAVITY] = abs(steps[HOLES]), steps[NORMAL + down]
        pieces[index, DEPTH_STEP] = step / (step + _F(0.05) * depth[y0, x0])
        pieces[index, DRIFT] = np.sqrt(drift)
    return pieces
