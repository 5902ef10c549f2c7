"""The paper's object method (section 2): a saliency prior, mixtures, and a graph cut."""

import cv2
import numpy as np

from ..core.frame import QUARTER_VGA, Frame, resize_nearest, resize_smooth
from ..settings import Settings
from .cut import band, minimum_cut
from .focus import SaliencyFilter, focusing_density
from .hints import Hint, hinted_pixels
from .likelihood import Likelihood
from .saliency import saliency_map

_SALIENCY_SPREAD = 1.2
_FOCUS_BLUR = 1.0  # cells of the saliency map
_LEAST_CHANCE, _MOST_CHANCE = 0.05, 0.6
_BORDER = 0.45  # of each side; across it the prior fades to 0 at the edge
_SMOOTHNESS = 15.0
_HINTED_CHANCE = 0.95
_POINT_SPREAD = 0.03  # of the image's longer side


def extract(
    frame: Frame,
    settings: Settings,
    hint: Hint,
    excluded: np.ndarray,
    video: SaliencyFilter | None = None,
) -> np.ndarray:
    """The mask: one cut at 160x120, and one more along its outline. A hint replaces saliency."""
    small = frame.at_area(QUARTER_VGA)
    prior = _hinted_prior(hint, frame, small) if hint else focus_prior(small, video)
    prior[0] = prior[-1] = prior[:, 0] = prior[:, -1] = 0
    prior[resize_nearest(excluded, small.shape)] = 0
    if not prior.any():
        return np.zeros(frame.shape, bool)
    likelihood = Likelihood(
        small, prior, settings.object_depth_weight, settings.background_depth_weight
    )
    chances = np.maximum(prior, _LEAST_CHANCE)
    prior_odds = np.log(chances / (1 - chances))

    def cut(at: Frame, mask: np.ndarray, undecided: np.ndarray) -> np.ndarray:
        pixels = np.flatnonzero(undecided)
        odds = likelihood.log_odds(at, pixels) + resize_smooth(prior_odds, at.shape).take(pixels)
        return minimum_cut(at.color, mask, pixels, odds, _SMOOTHNESS)

    mask = resize_nearest(cut(small, np.zeros(small.shape, bool), prior > 0), frame.shape)
    return cut(frame, mask, band(mask, max(frame.shape[0] // small.shape[0] // 2, 1)))


def focus_prior(small: Frame, video: SaliencyFilter | None = None) -> np.ndarray:
    """Each pixel's chance of being the object: the eye focusing density, scaled to its peak."""
    saliency = saliency_map(small.color)
    density = focusing_density(video.update(saliency) if video else saliency, _SALIENCY_SPREAD)
    density = resize_smooth(cv2.GaussianBlur(density, (0, 0), _FOCUS_BLUR), small.shape)
    down, across = (
        np.minimum((1 - abs(np.linspace(-1, 1, n))) / (2 * _BORDER), 1) for n in small.shape
    )
    density *= np.outer(down, across)
    return density * np.float32(_MOST_CHANCE / density.max())


def _hinted_prior(hint: Hint, frame: Frame, small: Frame) -> np.ndarray:
    scale = np.divide(small.shape, frame.shape)
    named = hinted_pixels(hint.moved(0, 0, scale[1], scale[0]), small.shape).astype(np.float32)
    spread = _POINT_SPREAD * max(small.shape) if hint.point else np.sqrt(named.sum()) / 8 + 0.5
    prior = cv2.GaussianBlur(named, (0, 0), spread)
    prior *= _HINTED_CHANCE / max(prior.max(), 1e-9)
    return prior * named if hint.box else np.maximum(prior, 1e-6)
