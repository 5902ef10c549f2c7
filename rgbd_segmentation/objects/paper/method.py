"""The paper's object method (section 2): a saliency prior, mixtures, and a graph cut."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...core.frame import QUARTER_VGA, Frame, resize_nearest, resize_smooth
from ...core.labels import band
from ...core.perception import Saliency, Seen
from ...core.prompts import Prompt, prompted_pixels
from ...settings import ObjectSettings
from .cut import minimum_cut
from .focus import filtered, focusing_density
from .likelihood import Likelihood
from .saliency import saliency_map

_SALIENCY_SPREAD = 1.2
_FOCUS_BLUR = 1.0  # cells of the saliency map
_LEAST_CHANCE, _MOST_CHANCE = 0.05, 0.6
_BORDER = 0.45  # of each side; across it the prior fades to 0 at the edge
_SMOOTHNESS = 15.0
_PROMPTED_CHANCE = 0.95
_POINT_SPREAD = 0.03  # of the image's longer side


@dataclass(frozen=True)
class PaperObject:
    settings: ObjectSettings

    def __call__(
        self,
        frame: Frame,
        prompt: Prompt,
        excluded: np.ndarray,
        saliency: Saliency | None,
        threads: int,
    ) -> Seen:
        """A prompt takes the place of saliency."""
        small = frame.at_area(QUARTER_VGA)
        saliency = None if prompt else filtered(saliency, saliency_map(small.color))
        prior = (
            _focus_prior(saliency[0], small) if saliency else _prompted_prior(prompt, frame, small)
        )
        return Seen(mask=_mask(frame, small, prior, excluded, self.settings), saliency=saliency)


def _mask(
    frame: Frame, small: Frame, prior: np.ndarray, excluded: np.ndarray, settings: ObjectSettings
) -> np.ndarray:
    """One cut at the size of `small`, and one more along its outline."""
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


def _focus_prior(saliency: np.ndarray, small: Frame) -> np.ndarray:
    """Each pixel's chance of being the object: the eye focusing density, scaled to its peak."""
    density = focusing_density(saliency, _SALIENCY_SPREAD)
    density = resize_smooth(cv2.GaussianBlur(density, (0, 0), _FOCUS_BLUR), small.shape)
    down, across = (
        np.minimum((1 - abs(np.linspace(-1, 1, n))) / (2 * _BORDER), 1) for n in small.shape
    )
    density *= np.outer(down, across)
    return density * np.float32(_MOST_CHANCE / density.max())


def _prompted_prior(prompt: Prompt, frame: Frame, small: Frame) -> np.ndarray:
    scale = np.divide(small.shape, frame.shape)
    named = prompted_pixels(prompt.moved(0, 0, scale[1], scale[0]), small.shape).astype(np.float32)
    spread = _POINT_SPREAD * max(small.shape) if prompt.point else np.sqrt(named.sum()) / 8 + 0.5
    prior = cv2.GaussianBlur(named, (0, 0), spread)
    prior *= _PROMPTED_CHANCE / max(prior.max(), 1e-9)
    return prior * named if prompt.box else np.maximum(prior, 1e-6)
