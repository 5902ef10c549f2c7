"""The default prior: a network looks at the whole frame, then closely at what it found."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from ..frame.frame import Box, Frame, resize_nearest, window
from ..networks.unet import Weights, pixel_logits, run_unet, sigmoid
from ..parallel import both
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
        return _extent(self.odds > 0, self.view)


class Viewer:
    """Runs the object network on parts of one frame, of which `excluded` is never the object."""

    def __init__(self, frame: Frame, weights: Weights, excluded: np.ndarray, threads: int) -> None:
        self._threads, self._whole = threads, (0, 0, *frame.shape[::-1])
        self._frame, self._weights, self._excluded = frame, weights, excluded

    def find(self, hint: Hint) -> Look | None:
        """A close look at the hinted object, or at the foreground object if there is no hint."""
        shape = self._frame.shape
        if hint.mask is not None:
            return self._closer(hint.mask, self._whole, both_ways=False)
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
        first = self._look(self._whole, Hint(), both_ways=True)
        return first and self._closer(sigmoid(first.odds), first.view, both_ways=True)

    def _closer(self, chances: np.ndarray, view: Box, *, both_ways: bool) -> Look | None:
        """A close look at the object that `chances`, of any size, roughly show within `view`."""
        closer = close_view(_extent(chances > 0.5, view), self._frame.shape)
        cell = np.divide(view[2:], chances.shape[::-1])
        scale = np.divide(closer[2:], VIEW[::-1]) / cell
        shift = np.subtract(closer[:2], view[:2]) / cell + (scale - 1) / 2
        rough = cv2.warpAffine(
            chances,
            np.column_stack([np.diag(scale), shift]),
            VIEW[::-1],
            flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return self._look(closer, Hint(mask=rough), both_ways=both_ways)

    def _look(self, view: Box, hint: Hint, *, both_ways: bool) -> Look | None:
        """`both_ways` averages with the mirror image, which is surer."""
        part = self._frame.cropped(view).resized(VIEW)
        hint = hint.moved(0, 0, VIEW[1] / view[2], VIEW[0] / view[3])
        if both_ways:
            plain, mirrored = both(
                lambda: self._odds(part, hint),
                lambda: self._odds(part.mirrored(), hint.mirrored(VIEW[1])),
                self._threads,
            )
            odds = (plain + mirrored[:, ::-1]) / 2
        else:
            odds = self._odds(part, hint)
        odds[resize_nearest(self._excluded[window(view)], VIEW)] = -CERTAIN
        if hint.box is not None:
            odds[~hinted_pixels(hint, VIEW)] = -CERTAIN
        return Look(view, odds) if _keep_main_pieces(odds, hint) else None

    def _odds(self, part: Frame, hint: Hint) -> np.ndarray:
        return pixel_logits(run_unet(self._weights, hinted_map(part, hint)))


def _extent(pixels: np.ndarray, view: Box) -> Box:
    """The box, in the frame's pixels, around `pixels`, an image of any size that shows `view`."""
    x, y, width, height = bounds(pixels)
    across, down = view[2] / pixels.shape[1], view[3] / pixels.shape[0]
    return (
        view[0] + int(x * across),
        view[1] + int(y * down),
        ceil(width * across),
        ceil(height * down),
    )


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
