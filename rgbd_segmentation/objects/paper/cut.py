"""The minimum cut of the paper's energy (Eqs. 1 and 2), over the pixels that are still open."""

import cv2
import maxflow
import numpy as np

from ...core.compiled import kernel

_INTENSITY_SPREAD = 10.0  # sigma of Eq. 2
_CONSTANT_SHARE = 0.1  # the smoothness prior, relative to Eq. 2's largest value
_COSTS = _CONSTANT_SHARE + np.exp(-(np.arange(256) ** 2) / (2 * _INTENSITY_SPREAD**2))


def minimum_cut(
    color: np.ndarray, mask: np.ndarray, pixels: np.ndarray, odds: np.ndarray, smoothness: float
) -> np.ndarray:
    """A copy of `mask` (H, W) in which the cut has decided `pixels` (flat indices).

    `odds` is, for each of them, the cost of background less the cost of object. Neighbours whose
    labels differ cost `smoothness`, and less where their intensities differ too.
    """
    result = np.array(mask, order="C")
    if len(pixels):
        intensity = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
        odds = odds.astype(float)
        first, second, costs = _links(intensity, result, pixels, smoothness * _COSTS, odds)
        graph = maxflow.GraphFloat(len(pixels), len(costs))
        nodes = graph.add_nodes(len(pixels))
        if len(costs):
            graph.add_edges(first, second, costs, costs)
        graph.add_grid_tedges(nodes, np.maximum(-odds, 0), np.maximum(odds, 0))
        graph.maxflow()
        result.reshape(-1)[pixels] = graph.get_grid_segments(nodes)
    return result


@kernel
def _links(
    intensity: np.ndarray, mask: np.ndarray, pixels: np.ndarray, table: np.ndarray, odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The links between open pixels. A link to a decided pixel is added to `odds` instead."""
    height, width = mask.shape
    nodes = np.full(mask.size, -1, np.int32)
    for node in range(len(pixels)):
        nodes[pixels[node]] = node
    first, second = np.empty(2 * len(pixels), np.int32), np.empty(2 * len(pixels), np.int32)
    costs, count = np.empty(2 * len(pixels)), 0
    for node in range(len(pixels)):
        y, x = divmod(pixels[node], width)
        for row, column in ((y, x + 1), (y + 1, x), (y, x - 1), (y - 1, x)):
            if 0 <= row < height and 0 <= column < width:
                other = nodes[row * width + column]
                cost = table[abs(np.int32(intensity[y, x]) - np.int32(intensity[row, column]))]
                if other < 0:
                    odds[node] += cost if mask[row, column] else -cost
                elif other > node:
                    first[count], second[count], costs[count] = node, other, cost
                    count += 1
    return first[:count], second[:count], costs[:count]
