"""The eye focusing density: where a viewer is most likely to look (paper, section 2.4)."""

import numpy as np
from scipy.special import log_ndtr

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


class SaliencyFilter:
    """A Kalman filter for each place, which steadies the map in video."""

    def __init__(self) -> None:
        self._mean, self._variance = np.zeros(0), _NOISE

    def update(self, saliency: np.ndarray) -> np.ndarray:
        if self._mean.shape != saliency.shape:
            self._mean, self._variance = saliency, _NOISE
        else:
            gain = (self._variance + _DRIFT) / (self._variance + _DRIFT + _NOISE)
            self._mean, self._variance = self._mean + gain * (saliency - self._mean), gain * _NOISE
        return self._mean
