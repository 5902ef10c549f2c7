"""What is known about each contour and its two regions, as one row of numbers."""

import numpy as np

from ...core.compiled import kernel
from . import graph as g

# Each kind of evidence, and its columns in a row.
KINDS = {
    "size and shape": range(6),
    "border map": range(6, 13),
    "embedding": range(13, 15),
    "colour": range(15, 19),
    "depth and normals": range(19, 32),
    "surface fit": range(32, 37),
    "objectness and kind": range(37, 43),
    "votes": range(43, 51),
}
COLUMNS = 51
BEND, TILT = 20, 23
_NOISE = 1e-7  # the relative variance of inverse depth below which a fit counts as exact


def evidence(graph: g.Graph) -> np.ndarray:
    """(contours, COLUMNS) float32. Of the two regions, the smaller one always comes first."""
    return _evidence(graph.regions, graph.ends, graph.contours)


@kernel
def _evidence(regions: np.ndarray, ends: np.ndarray, contours: np.ndarray) -> np.ndarray:
    perimeters, outlines = np.zeros(len(regions)), np.zeros(len(regions))
    for contour in range(len(ends)):
        for region in ends[contour]:
            perimeters[region] += contours[contour, g.LENGTH]
            outlines[region] += contours[contour, g.BORDER]
    means = np.empty((len(regions), g.PLANE), np.float32)
    logs = np.empty((len(regions), 2))
    errors, wholes = np.empty(len(regions)), wholeness(regions)
    for region in range(len(regions)):
        sums = regions[region]
        for column in range(g.PLANE):
            means[region, column] = sums[column] / sums[g.SIZE]
        errors[region] = _plane_error(sums, sums) / 2
        logs[region, 0] = np.log(sums[g.SIZE])
        logs[region, 1] = np.log(errors[region] / (sums[g.PLANE] + 1) + _NOISE)

    rows = np.empty((len(ends), COLUMNS), np.float32)
    for contour in range(len(ends)):
        small, large = ends[contour, 0], ends[contour, 1]
        if regions[small, g.SIZE] > regions[large, g.SIZE]:
            small, large = large, small
        a, b, line = means[small], means[large], contours[contour]
        length = line[g.LENGTH]
        known = regions[small, g.PLANE] + 1
        added = max(_plane_error(regions[small], regions[large]) - errors[small] - errors[large], 0)
        row = rows[contour]

        row[0] = logs[small, 0]
        row[1] = logs[large, 0]
        row[2] = np.log(length)
        row[3] = length / perimeters[small]
        row[4] = length / perimeters[large]
        row[5] = np.sqrt(regions[small, g.SIZE]) / (perimeters[small] + 4)

        row[6] = np.sqrt(line[g.BORDER] / length)
        row[7] = line[g.STRONG] / length
        row[8] = line[g.FAINT] / length
        row[9] = outlines[small] / perimeters[small]
        row[10] = outlines[large] / perimeters[large]
        row[11] = a[g.BORDERNESS]
        row[12] = b[g.BORDERNESS]

        row[13] = np.sqrt(line[g.DRIFT] / length)
        row[14] = np.sqrt(_distance(a, b, g.EMBEDDING, g.EMBEDDING_SIZE))

        row[15] = np.sqrt(line[g.COLOR_STEP] / length)
        row[16] = np.sqrt(_distance(a, b, g.COLOR, 1))
        row[17] = np.sqrt(_distance(a, b, g.COLOR + 1, 2))
        row[18] = a[g.COLOR] + b[g.COLOR]

        row[19] = line[g.DEPTH_STEP] / length
        row[20] = line[g.BEND] / length
        row[21] = line[g.CONCAVITY] / length
        row[22] = line[g.GAPS] / length
        row[23] = _distance(a, b, g.NORMAL, 3)
        row[24] = a[g.NORMAL + 1]
        row[25] = b[g.NORMAL + 1]
        row[26] = a[g.NEARNESS] - b[g.NEARNESS]
        row[27] = b[g.NEARNESS]
        row[28] = a[g.RELIEF + 1]
        row[29] = b[g.RELIEF + 1]
        row[30] = a[g.HOLES]
        row[31] = b[g.HOLES]

        row[32] = logs[small, 1]
        row[33] = logs[large, 1]
        row[34] = np.log(added / known + _NOISE)
        row[35] = added / (added + errors[small] + errors[large] + _NOISE)
        row[36] = added / (added + errors[small] + _NOISE * known)

        row[37] = a[g.OBJECTNESS]
        row[38] = b[g.OBJECTNESS]
        row[39] = abs(a[g.OBJECTNESS] - b[g.OBJECTNESS])
        row[40] = _distance(a, b, g.KINDS, 4)
        row[41] = a[g.KINDS] + a[g.KINDS + 1]
        row[42] = b[g.KINDS] + b[g.KINDS + 1]

        row[43], row[44] = wholes[small, 0], wholes[small, 1]
        row[45], row[46] = wholes[large, 0], wholes[large, 1]
        row[47], row[48], _ = _whole(regions[small], regions[large])
        share = regions[small, g.SIZE] / regions[large, g.SIZE]
        x = regions[small, g.VOTE] - share * regions[large, g.VOTE]
        y = regions[small, g.VOTE + 1] - share * regions[large, g.VOTE + 1]
        apart = np.sqrt(x * x + y * y) / regions[small, g.SIZE]
        row[49] = apart / (apart + min(wholes[small, 3], wholes[large, 3]))
        row[50] = (wholes[small, 3] - wholes[large, 3]) / (wholes[small, 3] + wholes[large, 3])
    return rows


@kernel
def wholeness(regions: np.ndarray) -> np.ndarray:
    """For each region: `_whole`, and the radius that its pixels vote for."""
    result = np.empty((len(regions), 4))
    for region in range(len(regions)):
        sums = regions[region]
        result[region, 0], result[region, 1], result[region, 2] = _whole(sums, sums)
        result[region, 3] = np.exp(sums[g.VOTE + 3] / sums[g.SIZE])
    return result


@kernel
def _whole(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float]:
    """How two regions together differ from the one that their pixels vote for.

    That is how far off its centre is, how much larger it is, and how much the votes scatter.
    """
    n = a[g.SIZE] + b[g.SIZE]
    x, y = (a[g.PLACE] + b[g.PLACE]) / n, (a[g.PLACE + 1] + b[g.PLACE + 1]) / n
    u, v = (a[g.VOTE] + b[g.VOTE]) / n, (a[g.VOTE + 1] + b[g.VOTE + 1]) / n
    own = np.sqrt(max((a[g.PLACE + 2] + b[g.PLACE + 2]) / n - x * x - y * y, 0) + g.LEAST_SPREAD)
    scatter = np.sqrt(max((a[g.VOTE + 2] + b[g.VOTE + 2]) / n - u * u - v * v, 0))
    radius, off = np.exp((a[g.VOTE + 3] + b[g.VOTE + 3]) / n), np.sqrt((u - x) ** 2 + (v - y) ** 2)
    return off / (off + radius), (radius - own) / (radius + own), scatter / (scatter + radius)


@kernel
def _plane_error(a: np.ndarray, b: np.ndarray) -> float:
    """The summed squared relative error of one plane, in inverse depth, through two regions."""
    n, x, y, w = a[g.PLANE] + b[g.PLANE], _both(a, b, 1), _both(a, b, 2), _both(a, b, 3)
    if n < 1:
        return 0.0
    xx, yy = _both(a, b, 4) - x * x / n + 1e-9, _both(a, b, 6) - y * y / n + 1e-9
    xy, xw, yw = _both(a, b, 5) - x * y / n, _both(a, b, 7) - x * w / n, _both(a, b, 8) - y * w / n
    explained = (xw * xw * yy - 2 * xw * yw * xy + yw * yw * xx) / (xx * yy - xy * xy)
    return max(_both(a, b, 9) - w * w / n - explained, 0.0) * (n / w) ** 2


@kernel
def _both(a: np.ndarray, b: np.ndarray, moment: int) -> float:
    return a[g.PLANE + moment] + b[g.PLANE + moment]


@kernel
def _distance(a: np.ndarray, b: np.ndarray, first: int, count: int) -> float:
    """The Euclidean distance between `count` entries of two vectors."""
    square = np.float32(0)
    for k in range(first, first + count):
        square += (a[np.uintp(k)] - b[np.uintp(k)]) ** 2
    return np.sqrt(square)
