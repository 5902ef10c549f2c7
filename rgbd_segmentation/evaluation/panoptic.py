"""Scores of a list of objects, pooled over frames.

Truth has 0 for unknown, 1 for background, and an id for each object.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.labels import overlaps

_LEAST_OBJECT = 300  # pixels; a smaller true object counts as unknown
_FOUND_IOU = 0.6  # which is an F of 0.75


@dataclass(frozen=True)
class Matches:
    """One frame's matches. `ious` has, for each found id that counts, its match's IoU or 0."""

    ious: dict[int, float]
    true_objects: int

    @classmethod
    def of(cls, found: np.ndarray, truth: np.ndarray) -> Self:
        """`found` has each pixel's object id, or 0."""
        table = overlaps(truth, found)
        known = table.sum(axis=1) >= _LEAST_OBJECT
        known[:2] = np.arange(len(known))[:2] == 1
        sizes = table[known].sum(axis=0)
        counted = (sizes > 0) & (2 * sizes >= table.sum(axis=0))
        shared = table[2:][known[2:]]
        unions = shared.sum(axis=1, keepdims=True) + sizes - shared
        best = (shared / np.maximum(unions, 1)).max(axis=0, initial=0)
        ids = np.flatnonzero(counted[1:]) + 1
        return cls({int(n): float(best[n] * (best[n] > 0.5)) for n in ids}, len(shared))


def background_share(truth: np.ndarray) -> float:
    return int((truth == 1).sum()) / max(int((truth > 0).sum()), 1)


def lists_objects(background_shares: Sequence[float]) -> bool:
    """Whether frames' labels are objects on a background, and not just any regions."""
    return bool(np.median(background_shares) > 0.5)


def object_scores(frames: Iterable[Matches]) -> dict[str, float]:
    """Panoptic quality (Kirillov et al. 2019), and the share of true objects found at F 0.75."""
    frames = list(frames)
    ious = np.array([iou for frame in frames for iou in frame.ious.values()])
    true_objects = sum(frame.true_objects for frame in frames)
    found = int((ious >= _FOUND_IOU).sum())
    return {
        "pq": float(2 * ious.sum() / (len(ious) + true_objects))
        if len(ious) + true_objects
        else np.nan,
        "found": found / true_objects if true_objects else np.nan,
    }
