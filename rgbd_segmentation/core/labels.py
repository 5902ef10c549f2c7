"""Small operations on label images."""

from dataclasses import dataclass

import cv2
import numpy as np

from .compiled import kernel
from .frame import Frame
from .upsampling import upsample_labels


@dataclass
class Partition:
    """A scene method's answer: `parts` (int32, from 0) tile `frame`, and `groups` joins them."""

    frame: Frame
    parts: np.ndarray
    groups: np.ndarray

    def ids_by_size(self) -> np.ndarray:
        """Each part's region id, counting from 1 with the largest region first."""
        sizes = np.bincount(
            self.groups, np.bincount(self.parts.ravel(), minlength=len(self.groups))
        )
        return (np.argsort(np.argsort(-sizes, kind="stable")) + 1)[self.groups]

    def labels(self, ids: np.ndarray, full: Frame) -> np.ndarray:
        """The label image at the size of `full`, given each part's id."""
        return upsample_labels(self.parts, ids, self.frame.color, full.color)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """table[i, j]: how many pixels have label i in `first` and j in `second`."""
    rows, columns = int(first.max()) + 1, int(second.max()) + 1
    pairs = first.ravel().astype(np.intp) * columns + second.ravel()
    return np.bincount(pairs, minlength=rows * columns).reshape(rows, columns)


def band(mask: np.ndarray, radius: int) -> np.ndarray:
    """(H, W) bool: the pixels within `radius` of the mask's outline."""
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, square).view(bool)


@kernel
def find(parents: np.ndarray, item: int) -> int:
    """The root of `item` in a union-find forest."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def join(parents: np.ndarray, first: int, second: int) -> None:
    """Unite two trees. The lower root stays a root."""
    first, second = find(parents, first), find(parents, second)
    parents[max(first, second)] = min(first, second)


@kernel
def numbered_trees(parents: np.ndarray) -> np.ndarray:
    """For each item of a forest built by `join`, its tree's number, counting from 0."""
    numbers = np.empty(len(parents), np.int32)
    count = 0
    for item in range(len(parents)):
        if parents[item] == item:
            numbers[item] = count
            count += 1
        else:
            numbers[item] = numbers[parents[item]]
    return numbers


@kernel
def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of `count` items, the number of the group that `pairs` (N, 2) join it to."""
    parents = np.arange(count, dtype=np.int32)
    for pair in pairs:
        join(parents, pair[0], pair[1])
    return numbered_trees(parents)


@kernel
def connected_parts(labels: np.ndarray) -> np.ndarray:
    """int32 labels from 0, one for each 4-connected part of each region."""
    height, width = labels.shape
    parents = np.arange(labels.size, dtype=np.int32)
    for y in range(height):
        for x in range(width):
            if x and labels[y, x] == labels[y, x - 1]:
                join(parents, y * width + x, y * width + x - 1)
            if y and labels[y, x] == labels[y - 1, x]:
                join(parents, y * width + x, (y - 1) * width + x)
    return numbered_trees(parents).reshape(height, width)


@kernel
def contour_pairs(labels: np.ndarray) -> np.ndarray:
    """(N, 2) flat indices of the 4-neighbours whose labels differ."""
    height, width = labels.shape
    pairs = np.empty((2 * labels.size, 2), np.int32)
    count = 0
    for y in range(height):
        for x in range(width):
            pixel = y * width + x
            if x + 1 < width and labels[y, x] != labels[y, x + 1]:
                pairs[count, 0], pairs[count, 1] = pixel, pixel + 1
                count += 1
            if y + 1 < height and labels[y, x] != labels[y + 1, x]:
                pairs[count, 0], pairs[count, 1] = pixel, pixel + width
                count += 1
    return pairs[:count]


@kernel
def pooled_contours(
    ends: np.ndarray, sums: np.ndarray, region_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One contour for each pair of regions that touch, with the sums of its pieces.

    `ends` (N, 2) are the items on the two sides of each piece, and `region_of` maps them.
    """
    pooled_ends, pooled = np.empty_like(ends), np.empty_like(sums)
    # Each region heads a linked list of its contours with lower-numbered regions.
    heads, links = np.full(region_of.max() + 1, -1, np.int32), np.empty(len(ends), np.int32)
    count = 0
    for piece in range(len(ends)):
        first, second = region_of[ends[piece, 0]], region_of[ends[piece, 1]]
        if first == second:
            continue
        low, high = min(first, second), max(first, second)
        contour = heads[high]
        while contour >= 0 and pooled_ends[contour, 0] != low:
            contour = links[contour]
        if contour < 0:
            contour = count
            count += 1
            pooled_ends[contour, 0], pooled_ends[contour, 1] = low, high
            links[contour], heads[high] = heads[high], contour
            pooled[contour].fill(0)
        for column in range(sums.shape[1]):
            pooled[contour, column] += sums[piece, column]
    return pooled_ends[:count], pooled[:count]


@kernel
def commonest(parts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each part, the value that most of its pixels have (Boyer and Moore's vote)."""
    leaders, leads = np.zeros(parts.max() + 1, np.intp), np.zeros(parts.max() + 1, np.intp)
    for y in range(parts.shape[0]):
        for x in range(parts.shape[1]):
            part = parts[y, x]
            if leads[part] == 0:
                leaders[part] = values[y, x]
            leads[part] += 1 if leaders[part] == values[y, x] else -1
    return leaders
