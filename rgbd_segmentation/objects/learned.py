"""The default object method: a learned prior, and where it is unsure, mixtures and a cut."""

import numpy as np

from ..frame.frame import QUARTER_VGA, Frame, resize_nearest, resize_smooth, window
from ..model_files import load_model
from ..networks.unet import sigmoid
from ..settings import Settings
from .cut import minimum_cut
from .hints import Hint
from .likelihood import Likelihood
from .prior import Look, Viewer

_SURE = 2.5  # log odds beyond which the prior alone decides
_MOST_OPEN = 8000  # pixels; PyMaxflow holds the GIL, so its graph stays small
_MIXTURE_WEIGHT, _MIXTURE_LIMIT = 0.3, 4.0
_SMOOTHNESS = 1.5
_FIT_SHAPE = (64, 64)


def extract(frame: Frame, settings: Settings, hint: Hint, excluded: np.ndarray) -> np.ndarray:
    look = _viewer(frame, settings, excluded).find(hint)
    mask = np.zeros(frame.shape, bool)
    if look is not None:
        mask[window(look.view)] = _sharpened(frame.cropped(look.view), look, settings)
    return mask


def _viewer(frame: Frame, settings: Settings, excluded: np.ndarray) -> Viewer:
    weights = load_model("object", settings.object_model)
    if settings.color_only or frame.estimated:
        return Viewer(frame.at_depth(0), weights, excluded, settings.threads)
    no_return = resize_nearest(frame.at_most(QUARTER_VGA).voids, frame.shape) & ~frame.valid
    return Viewer(frame, weights, excluded | no_return, settings.threads)


def _sharpened(part: Frame, look: Look, settings: Settings) -> np.ndarray:
    prior_odds = resize_smooth(look.odds, part.shape)
    doubt = abs(prior_odds).ravel()
    pixels = np.flatnonzero(doubt < _SURE)
    if len(pixels) > _MOST_OPEN:
        pixels = pixels[doubt[pixels] < np.partition(doubt[pixels], _MOST_OPEN)[_MOST_OPEN]]
    prior = resize_smooth(sigmoid(look.odds), _FIT_SHAPE).clip(1e-6, 1 - 1e-6)
    # Unequal weights favour what is near, which would only shift the outline.
    weight = (settings.object_depth_weight + settings.background_depth_weight) / 4
    mixtures = Likelihood(part.resized(_FIT_SHAPE), prior, weight, weight).log_odds(part, pixels)
    odds = prior_odds.take(pixels) + _MIXTURE_WEIGHT * mixtures.clip(
        -_MIXTURE_LIMIT, _MIXTURE_LIMIT
    )
    return minimum_cut(part.color, prior_odds > 0, pixels, odds, _SMOOTHNESS)
