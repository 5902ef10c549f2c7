"""The default object method: a learned prior, and where it is unsure, mixtures and a cut."""

import numpy as np

from ..core.frame import QUARTER_VGA, Frame, resize_nearest, resize_smooth, window
from ..models.files import load_model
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
_AGREEMENT = 0.6  # the share of a mask from estimated depth that colour alone must confirm


def extract(frame: Frame, settings: Settings, hint: Hint, excluded: np.ndarray) -> np.ndarray:
    if not (settings.color_only or frame.estimated):
        no_return = resize_nearest(frame.at_most(QUARTER_VGA).voids, frame.shape) & ~frame.valid
        return _mask(frame, settings, hint, excluded | no_return)
    mask = _mask(frame.at_depth(0), settings, hint, excluded)
    # A model of the user's own scene can tell mimics apart. The shipped one is too rough for that.
    if settings.depth_model and not settings.color_only:
        solid = _mask(frame, settings, hint, excluded)
        if np.count_nonzero(solid & mask) > _AGREEMENT * np.count_nonzero(solid):
            return solid & mask
    return mask


def _mask(frame: Frame, settings: Settings, hint: Hint, excluded: np.ndarray) -> np.ndarray:
    weights = load_model("object", settings.object_model)
    look = Viewer(frame, weights, excluded, settings.threads).find(hint)
    mask = np.zeros(frame.shape, bool)
    if look is not None:
        mask[window(look.view)] = _sharpened(frame.cropped(look.view), look, settings)
    return mask


def _sharpened(part: Frame, look: Look, settings: Settings) -> np.ndarray:
    prior_odds = resize_smooth(look.odds, part.shape)
    doubt = abs(prior_odds).ravel()
    pixels = np.flatnonzero(doubt < _SURE)
    if len(pixels) > _MOST_OPEN:
        pixels = pixels[doubt[pixels] < np.partition(doubt[pixels], _MOST_OPEN)[_MOST_OPEN]]
    prior = resize_smooth(sigmoid(look.odds), _FIT_SHAPE).clip(1e-6, 1 - 1e-6)
    # Unequal weights favour what is near, which would only shift the outline.
    weight = (settings.object_depth_weight + settings.background_depth_weight) / 5
    mixtures = Likelihood(part.resized(_FIT_SHAPE), prior, weight, weight).log_odds(part, pixels)
    odds = prior_odds.take(pixels) + _MIXTURE_WEIGHT * mixtures.clip(
        -_MIXTURE_LIMIT, _MIXTURE_LIMIT
    )
    return minimum_cut(part.color, prior_odds > 0, pixels, odds, _SMOOTHNESS)
