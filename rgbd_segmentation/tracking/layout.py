"""Finds remembered objects again by their mutual layout, after odometry has drifted."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from ..core.frame import Frame
from .tracks import Projection, moved

_LEAST_OBJECTS = 3
_MOST_PAIRS, _SEEDS = 100, 4
_TOLERANCE = 0.025  # metres


def drift(
    old: np.ndarray, new: np.ndarray, alike: np.ndarray, now: Frame, labels: np.ndarray
) -> np.ndarray | None:
    """The transform that lays the most `old` tracks on `new` ones, if it beats leaving them.

    `alike` (old, new) is 0 for pairs that cannot be one object. `labels` shows `new` from 1 on.
    """
    if min(alike.any(axis=0).sum(), alike.any(axis=1).sum()) < _LEAST_OBJECTS:
        return None
    best = np.argsort(-alike, axis=None)[: min(np.count_nonzero(alike), _MOST_PAIRS)]
    olds, news = np.unravel_index(best, alike.shape)
    here, there = old["centre"][olds], new["centre"][news]
    before, after = cdist(here, here), cdist(there, there)
    # Two pairs agree if their objects are as far apart as they were.
    agree = (abs(before - after) < _TOLERANCE + 0.04 * after) & (before > 0) & (after > 0)

    def landed(tracks: np.ndarray) -> int:
        shares = Projection.of(tracks, now).shares_on(labels, len(new))
        return int(((shares > 0.5) & (alike > 0)).any(axis=0).sum())

    found, most = None, max(landed(old), _LEAST_OBJECTS - 1)
    triangles = ((agree.astype(np.float32) @ agree) * agree).sum(axis=1)
    for seed in np.argsort(-triangles)[:_SEEDS]:
        group, left = [seed], agree[seed]
        while left.any():
            group.append(int(((agree[left].sum(axis=0) + 1) * left).argmax()))
            left = left & agree[group[-1]]
        if len(group) >= _LEAST_OBJECTS:
            transform = _aligned(here[group], there[group])
            if (count := landed(moved(old, transform))) > most:
                found, most = transform, count
    return found


def _aligned(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Kabsch's rigid fit. Points along a line leave the turn about it as small as may be."""
    own, other, transform = points.mean(axis=0), targets.mean(axis=0), np.eye(4)
    still = 0.005 * np.eye(3)
    turn = Rotation.align_vectors([*targets - other, *still], [*points - own, *still])[0]
    transform[:3, :3], transform[:3, 3] = turn.as_matrix(), other - turn.apply(own)
    return transform
