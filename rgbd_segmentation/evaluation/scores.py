"""Scores of one frame against its truth. Pixels whose true label is 0 are left out."""

import numpy as np

from ..core.labels import overlaps

_LEAST_REGION = 500


def scene_scores(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """VoI in bits, Rand index and covering (Arbelaez et al. 2011), and the mean best IoU of the
    true regions of 500 pixels or more."""
    known = truth > 0
    if not known.any():
        return dict.fromkeys(("voi", "rand", "covering", "region_iou"), np.nan)
    joint = overlaps(truth[known], found[known]).astype(float)
    joint = joint[joint.any(axis=1)]
    true_sizes, found_sizes, total = joint.sum(axis=1), joint.sum(axis=0), joint.sum()
    best_iou = (joint / (true_sizes[:, None] + found_sizes - joint)).max(axis=1)
    disagreements = _pairs(true_sizes) + _pairs(found_sizes) - 2 * _pairs(joint)
    large = true_sizes >= _LEAST_REGION
    return {
        "voi": 2 * _entropy(joint) - _entropy(true_sizes) - _entropy(found_sizes),
        "rand": 1 - disagreements / max(_pairs(total), 1),
        "covering": float(best_iou @ true_sizes / total),
        "region_iou": float(best_iou[large].mean()) if large.any() else np.nan,
    }


def mask_scores(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Pixel precision, recall and their harmonic mean. Two empty masks agree fully."""
    shared, claimed, wanted = (np.count_nonzero(m) for m in (found & truth, found, truth))
    return {
        "f": 2 * shared / (claimed + wanted) if claimed + wanted else 1.0,
        "precision": shared / claimed if claimed else float(not wanted),
        "recall": shared / wanted if wanted else 1.0,
    }


def mean_scores(frames: list[dict[str, float]]) -> dict[str, float]:
    """Each score's mean over the frames that have it."""
    known = {
        name: [s[name] for s in frames if np.isfinite(s.get(name, np.nan))]
        for s in frames
        for name in s
    }
    return {name: float(np.mean(values)) if values else np.nan for name, values in known.items()}


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _pairs(counts: np.ndarray) -> float:
    return float((counts * (counts - 1)).sum() / 2)
