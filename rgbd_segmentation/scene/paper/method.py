"""The paper's scene method: normalized cuts, then merging by surface fit (sections 4 and 6)."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import find_objects
from threadpoolctl import ThreadpoolController

from ...core.frame import QUARTER_VGA, Frame
from ...core.holes import fill_nearest
from ...core.labels import Partition, connected_parts, contour_pairs, pooled_contours
from ...core.perception import Prompts, Seen
from ...settings import PaperSceneSettings
from .cuts import lab_units, normalized_cuts, smooth_normals
from .splines import fit_error

_LEAST_CONTOUR = 15  # pixels at 640x480
_AGREEING_SHARE = 0.6  # R of Eqs. 3 to 5
_COLOR_BLUR, _NORMAL_BLUR = 1.0, 1.6  # working pixels; texture and noise must not fail Eqs. 4 and 5
_SCALE = 4  # pixels at 640x480 to a working pixel
_EXACT_FIT = 1e-9  # square metres; two exact fits have a ratio of 1

Area = tuple[slice, slice]
_thread_pools = cache(ThreadpoolController)


@dataclass
class _Segment:
    area: Area
    size: int
    error: float  # summed over the segment, so that e = error / size
    neighbours: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class PaperScene:
    settings: PaperSceneSettings
    area = QUARTER_VGA
    detects = False

    def preprocess(self, small: Frame) -> object:
        return small.lab, small.normals

    def infer(self, small: Frame, threads: int) -> None:
        """The paper has no network."""

    def decode(self, small: Frame, maps: None, prompts: Prompts) -> Seen:
        """It takes each frame alone, on one thread."""
        settings = self.settings
        # Pools slow such small problems, and would add partial sums in an order that varies.
        with _thread_pools().limit(limits=1):
            clusters = connected_parts(normalized_cuts(small, settings.paper_kernel_width))
            parts = without_small_regions(clusters, settings.paper_min_region / _SCALE**2)
            groups = np.arange(parts.max() + 1)
            if settings.paper_merging:
                adjacent = adjacent_pairs(small, parts, settings)
                groups = merge_by_fit(small.points, parts, adjacent, settings.paper_fit_ratio)
        return Seen(Partition(small, parts, groups))


def without_small_regions(parts: np.ndarray, least_size: float) -> np.ndarray:
    """Gives each pixel of a region under `least_size` to the nearest larger region."""
    sizes = np.bincount(parts.ravel())
    kept = sizes >= min(least_size, int(sizes.max()))
    return fill_nearest((np.cumsum(kept, dtype=np.int32) - 1)[parts], kept[parts])


def adjacent_pairs(frame: Frame, parts: np.ndarray, settings: PaperSceneSettings) -> np.ndarray:
    """(N, 2) segments that meet the four conditions: a long contour, and Eqs. 3 to 5 along it."""
    pairs = contour_pairs(parts)
    first, second = pairs.T
    depth, normals = frame.filled.ravel(), smooth_normals(frame, _NORMAL_BLUR)
    lab = cv2.GaussianBlur(lab_units(frame).reshape(*frame.shape, 3), (0, 0), _COLOR_BLUR)
    lab = lab.reshape(-1, 3)
    cosines = (normals[:, first] * normals[:, second]).sum(axis=0)
    tests = [
        np.ones(len(pairs)),
        abs(depth[first] - depth[second]) <= settings.paper_depth_gate,
        np.linalg.norm(lab[first] - lab[second], axis=1) <= settings.paper_color_gate,
        cosines >= np.cos(np.radians(settings.paper_normal_gate)),
    ]
    ends, counts = pooled_contours(pairs, np.column_stack(tests).astype(np.float32), parts.ravel())
    agree = (counts[:, 1:] > _AGREEING_SHARE * counts[:, :1]).all(axis=1)
    return ends[agree & (counts[:, 0] * _SCALE > _LEAST_CONTOUR)]


def merge_by_fit(
    points: np.ndarray, parts: np.ndarray, adjacent: np.ndarray, least_ratio: float
) -> np.ndarray:
    """Algorithm 1, with `least_ratio` as the threshold of Eq. 6. Returns each part's group."""
    labels, groups = parts.copy(), np.arange(parts.max() + 1)

    def fitted(area: Area, first: int, second: int) -> _Segment:
        inside = (labels[area] == first) | (labels[area] == second)
        size = int(np.count_nonzero(inside))
        error = fit_error(points[area], inside, (labels.shape[0], labels.shape[1]))
        return _Segment(area, size, error + _EXACT_FIT * size)

    areas = find_objects(parts + 1)
    segments = {
        label: fitted(areas[label], label, label) for label in set(adjacent.ravel().tolist())
    }
    for first, second in adjacent.tolist():
        segments[first].neighbours.add(second)
        segments[second].neighbours.add(first)
    unions: dict[frozenset[int], _Segment] = {}

    def ratio(first: int, second: int) -> float:
        pair = frozenset((first, second))
        if pair not in unions:
            unions[pair] = fitted(
                _around(segments[first].area, segments[second].area), first, second
            )
        return (segments[first].error + segments[second].error) / unions[pair].error

    def next_merge() -> tuple[int, int] | None:
        for label in sorted(
            segments, key=lambda label: -segments[label].error / segments[label].size
        ):
            ratios = [(ratio(label, other), other) for other in segments[label].neighbours]
            if ratios and max(ratios)[0] > least_ratio:
                return label, max(ratios)[1]
        return None

    fresh = len(groups)
    while merge := next_merge():
        union = segments[fresh] = unions[frozenset(merge)]
        for label in merge:
            union.neighbours |= segments.pop(label).neighbours - set(merge)
            labels[union.area][labels[union.area] == label] = fresh
            groups[groups == label] = fresh
        for other in union.neighbours:
            segments[other].neighbours = segments[other].neighbours - set(merge) | {fresh}
        fresh += 1
    return groups


def _around(first: Area, second: Area) -> Area:
    rows, columns = (
        slice(min(a.start, b.start), max(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns
