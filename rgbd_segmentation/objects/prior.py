"""The default prior: a network looks at the whole frame, then closely at what it found."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..frame.frame import Box, Frame, resize_nearest, resize_smooth, window
from ..networks.unet import Weights, pixel_logits, run_unet, sigmoid
from .hints import VIEW, Hint, bounds, close_view, hinted_map, hinted_pixels, view_around

CERTAIN = 12.0  # the log odds of a pixel that is settled
_LEAST_PIECE = 12  # pixels of the view
_LEAST_CONFIDENCE = 0.8  # the mean chance over a piece, for it to be an object at all
_RIVAL_SHARE = 0.25  # of the best piece's weight, for another piece to belong with it


@dataclass
class Look:
    """The log odds of the object, at the size `VIEW`, within the part `view` of a frame."""

    view: Box
    odds: np.ndarray

    def extent(self) -> Box:
        """The box around the object, in the frame's pixels."""
        x, y, width, height = bounds(self.odds > 0)
        across, down = self.view[2] / VIEW[1], self.view[3] / VIEW[0]
        left, top = self.view[0] + round(x * across), self.view[1] + round(y * down)
        return left, top, round(width * across), round(height * down)

    def chances_in(self, view: Box) -> np.ndarray:
        """The chance of the object at the size `VIEW`, within another part of the frame."""
        scale = np.divide(view[2:], self.view[2:])
        shift = np.subtract(view[:2], self.view[:2]) / self.view[2:] * VIEW[::-1] + (scale - 1) / 2
        warp, flags = (
            np.column_stack([np.diag(scale), shift]),
            cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
        )
        chances = sigmoid(self.odds)
        return cv2.warpAffine(
            chances, warp, VIEW[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )


class Viewer:
    """Runs the object network on parts of one frame, of which `excluded` is never the object."""

    def __init__(self, frame: Frame, weights: Weights, excluded: np.ndarray) -> None:
        self._frame, self._weights, self._excluded = frame, weights, excluded

    def find(self, hint: Hint) -> Look | None:
        """A close look at the hinted object, or at the foreground object if there is no hint."""
        shape = self._frame.shape
        if hint.mask is not None:
            view = close_view(bounds(hinted_pixels(hint, shape)), shape)
            rough = resize_smooth(hint.mask.astype(np.float32), shape)[window(view)]
            return self._look(view, Hint(mask=rough))
        if hint.box is not None:
            view = close_view(hint.box, shape)
            return self._look(view, hint.moved(*view[:2]), both_ways=True)
        if hint.point is not None:
            view = view_around(hint.point, shape)
            first = self._look(view, hint.moved(*view[:2]), both_ways=True)
            if first is None:
                return None
            view = close_view(first.extent(), shape)
            return self._look(view, hint.moved(*view[:2]), both_ways=True) or first
        first = self.survey(both_ways=True)
        if first is None:
            return None
        view = close_view(first.extent(), shape)
        return self._look(view, Hint(mask=first.chances_in(view)), both_ways=True)

    def survey(self, *, both_ways: bool = False) -> Look | None:
        """A first look at the whole frame."""
        return self._look((0, 0, *self._frame.shape[::-1]), Hint(), both_ways=both_ways)

    def _look(self, view: Box, hint: Hint, *, both_ways: bool = False) -> Look | None:
        """`both_ways` averages with the mirror image, which costs as much again and is surer."""
        part = self._frame.cropped(view).resized(VIEW)
        hint = hint.moved(0, 0, VIEW[1] / view[2], VIEW[0] / view[3])
        odds = self._odds(part, hint)
        if both_ways:
            odds = (odds + self._odds(part.mirrored(), hint.mirrored(VIEW[1]))[:, ::-1]) / 2
        odds[resize_nearest(self._excluded[window(view)], VIEW)] = -CERTAIN
        if hint.box is not None:
            odds[~hinted_pixels(hint, VIEW)] = -CERTAIN
        return Look(view, odds) if _keep_main_pieces(odds, hint) else None

    def _odds(self, part: Frame, hint: Hint) -> np.ndarray:
        return pixel_logits(run_unet(self._weights, hinted_map(part, hint)))


def _keep_main_pieces(odds: np.ndarray, hint: Hint) -> bool:
    """Removes stray pieces from `odds`, and says whether any piece is left."""
    count, pieces = cv2.connectedComponents((odds > 0).view(np.uint8))
    sizes = np.bincount(pieces.ravel(), minlength=count)
    mass = np.bincount(pieces.ravel(), sigmoid(odds).ravel(), count)
    kept = sizes >= _LEAST_PIECE
    if not hint:
        kept &= mass > _LEAST_CONFIDENCE * sizes
    kept[0] = False
    weight = (2 * mass - sizes) * kept
    kept &= weight >= (0.2 if hint else 1) * _RIVAL_SHARE * weight.max()
    np.negative(abs(odds), out=odds, where=~kept[pieces])
    return bool(kept.any())
