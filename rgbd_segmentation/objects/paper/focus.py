"""The eye focusing density: where a viewer is most likely to look (paper, section 2.4)."""

import numpy as np
from scipy.special import log_ndtr

from ...core.perception import Saliency

_STEPS = 24
_DRIFT, _NOISE = 0.01, 0.04  # variances, for each frame, of the true and the observed saliency


def focusing_density(saliency: np.ndarray, spread: float) -> np.ndarray:
    """For each place, the chance that its saliency is the largest of all.

    Each place's saliency is Gaussian around the map's value, with the deviation `spread`.
    """
    levels = saliency.max() + spread * np.linspace(-2, 6, _STEPS)
    scores = (levels[:, None] - saliency.ravel()) / spread
    below = log_ndtr(scores)
    others_below = below.sum(axis=1, keepdims=True) - below
    density = np.exp(others_below - scores**2 / 2).sum(axis=0)
    return (density / density.sum()).reshape(saliency.shape).astype(np.float32)


def filtered(previous: Saliency | None, observed: np.ndarray) -> Saliency:
    """One step of a Kalman filter for each place, which steadies the map in video."""
    if previous is None or previous[0].shape != observed.shape:
        return observed, _NOISE
    mean, variance = previous
    gain = (variance + _DRIFT) / (variance + _DRIFT + _NOISE)
    return mean + gain * (observed - mean), gain * _NOISE
