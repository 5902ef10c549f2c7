"""One frame's object mask, by either preset."""

import numpy as np

from ..core.frame import VGA, Frame
from ..core.upsampling import upsample_labels
from ..settings import Settings
from . import learned, paper
from .focus import SaliencyFilter
from .hints import Hint
from .limits import ruled_out


def extract(
    frame: Frame, settings: Settings, hint: Hint, video: SaliencyFilter | None = None
) -> np.ndarray:
    """(H, W) bool. The cut runs at 640x480 or less; a larger image's own edges guide the rest."""
    working = frame.at_most(VGA)
    scale = np.divide(working.shape, frame.shape)
    hint, excluded = hint.moved(0, 0, scale[1], scale[0]), ruled_out(working, settings)
    if settings.preset == "paper":
        mask = paper.extract(working, settings, hint, excluded, video)
    else:
        mask = learned.extract(working, settings, hint, excluded)
    if working is not frame:
        mask = upsample_labels(mask.astype(np.int32), np.arange(2), working.color, frame.color) > 0
        excluded = ruled_out(frame, settings)
    return mask & ~excluded
