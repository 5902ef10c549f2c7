"""Merging superpixels in rounds. One small network scores every contour in every round."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...core.compiled import kernel
from ...core.labels import join, numbered_trees
from .evidence import BEND, TILT, evidence
from .graph import OBJECTNESS, SIZE, VOID, Graph

# The chance of "same region" that each round asks for. Every `detail` runs a prefix of this one
# list, which is why its levels nest. The first rounds do not cross creases, and so build faces.
_FACE_ROUNDS = (0.97, 0.95, 0.92, 0.88, 0.82, 0.75, 0.7)
_OBJECT_ROUNDS = (0.88, 0.8, 0.72, 0.64, 0.58, 0.53, 0.5)
_GROUP_ROUNDS = (0.44, 0.38, 0.32, 0.26, 0.2, 0.15)
_CHANCES = np.array(_FACE_ROUNDS + _OBJECT_ROUNDS + _GROUP_ROUNDS)
_LEAST_LOGITS = np.log(_CHANCES / (1 - _CHANCES))
_FIRST_TIDY_ROUND = 3  # from here on, a speck joins its best neighbour whatever the score
_SPECK = 16  # pixels at 320x240
_CREASE = 0.8  # about 30 degrees between normals, at the length that the network takes them
_PERSISTENCE = 1.5  # added to a logit for agreeing with the previous frame

# From rows to log odds: here, that each contour lies inside one true region.
Scorer = Callable[[np.ndarray], np.ndarray]


@dataclass
class Round:
    """The graph that a round saw, its evidence, and the region that each of its regions joined."""

    graph: Graph
    evidence: np.ndarray
    region_of: np.ndarray


def round_count(detail: float) -> int:
    faces, objects = len(_FACE_ROUNDS), len(_FACE_ROUNDS) + len(_OBJECT_ROUNDS)
    return round(float(np.interp(detail, (0, 0.5, 1), (len(_CHANCES), objects, faces))))


def merged_groups(
    graph: Graph, score: Scorer, count: int, previous: np.ndarray | None = None
) -> np.ndarray:
    """Each region's group after `merge_rounds`."""
    groups = np.arange(len(graph.regions), dtype=np.int32)
    for step in merge_rounds(graph, score, count, previous):
        groups = step.region_of[groups]
    return groups


def merge_rounds(
    graph: Graph, score: Scorer, count: int, previous: np.ndarray | None = None
) -> Iterator[Round]:
    """The first `count` rounds. `previous` is each region's id in the previous frame, or 0."""
    for number in range(count):
        if len(graph.ends) == 0:
            return
        rows = evidence(graph)
        logits = score(rows)
        if previous is not None:
            first, second = previous[graph.ends.T]
            logits += np.where(first == second, _PERSISTENCE, -_PERSISTENCE) * (first * second > 0)
        chosen = _chosen(graph.regions, graph.ends, rows, logits, number)
        region_of, cores = _absorb(graph.ends[chosen[np.argsort(-logits[chosen])]], graph.regions)
        yield Round(graph, rows, region_of)
        graph, previous = graph.merged(region_of), None if previous is None else previous[cores]


@kernel
def _chosen(
    regions: np.ndarray, ends: np.ndarray, rows: np.ndarray, logits: np.ndarray, number: int
) -> np.ndarray:
    """The contours that round `number` would remove."""
    chosen, count = np.empty(len(ends), np.intp), 0
    for contour in range(len(ends)):
        a, b = regions[ends[contour, 0]], regions[ends[contour, 1]]
        # Noise only bends a contour, and a curve only tilts regions: a crease does both.
        crease = min(rows[contour, BEND], rows[contour, TILT]) >= _CREASE
        # Nothing shows that an area with no return belongs to the surface beside it.
        apart = (2 * a[VOID] > a[SIZE]) != (2 * b[VOID] > b[SIZE])
        apart &= 2 * a[OBJECTNESS] < a[SIZE] or 2 * b[OBJECTNESS] < b[SIZE]
        apart |= crease and number < len(_FACE_ROUNDS)
        speck = number >= _FIRST_TIDY_ROUND and min(a[SIZE], b[SIZE]) < _SPECK
        chosen[count] = contour
        count += speck or (logits[contour] > _LEAST_LOGITS[number] and not apart)
    return chosen[:count]


@kernel
def _absorb(ends: np.ndarray, regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along each contour in turn, the larger region takes the smaller, unless the score is stale.

    Returns each old region's new number, and each new region's largest old one.
    """
    sizes = regions[:, SIZE]
    parents = np.arange(len(sizes), dtype=np.int32)
    grown, gone = np.zeros(len(sizes)), np.zeros(len(sizes), np.bool_)
    for contour in range(len(ends)):
        small, large = ends[contour, 0], ends[contour, 1]
        if sizes[small] > sizes[large]:
            small, large = large, small
        if not (gone[small] or gone[large] or grown[small] > sizes[small] / 2):
            join(parents, small, large)
            gone[small] = True
            grown[large] += sizes[small]
    region_of = numbered_trees(parents)
    cores = np.empty(region_of.max() + 1, np.intp)
    for region in range(len(sizes)):
        if not gone[region]:
            cores[region_of[region]] = region
    return region_of, cores
