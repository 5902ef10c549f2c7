"""The object network runs on the whole frame, and then on a close view of what it found."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from ...core.frame import Box, Frame, resize_nearest, window
from ...core.parallel import both
from ...core.prompts import Prompt, bounds, prompted_pixels
from ...models.cues import sigmoid
from ...models.network import Network
from .views import VIEW, close_view, prompted_cues, view_around

CERTAIN = 12.0  # the log odds of a pixel that is settled
_LEAST_PIECE = 12  # pixels of the view
# Of the best piece's weight, for another to belong with it. Something may split a known object.
_RIVAL_SHARE, _KNOWN_RIVAL_SHARE = 0.25, 0.05
_SAME = 0.88  # IoU
_OUTLINE_VETO = 1.5  # the most that a followed object's last outline can say against a pixel


@dataclass
class Prediction:
    """The log odds of the object, at the size `VIEW`, within the part `view` of a frame."""

    view: Box
    odds: np.ndarray

    def extent(self) -> Box:
        return _extent(self.odds > 0, self.view)


class Search:
    """Runs the object network on parts of one frame, of which `excluded` is never the object."""

    def __init__(self, frame: Frame, network: Network, excluded: np.ndarray, threads: int) -> None:
        self._threads, self._whole = threads, (0, 0, *frame.shape[::-1])
        self._frame, self._network, self._excluded = frame, network, excluded
        self._parts: dict[Box, Frame] = {}

    def find(self, prompt: Prompt) -> Prediction | None:
        """A close view of the prompted object, or with no prompt, of the foreground object."""
        shape = self._frame.shape
        if prompt.mask is not None:
            return self._follow(prompt.mask)
        if prompt.box is not None:
            return self._predict(close_view(prompt.box, shape), prompt)
        first = self._predict(
            view_around(prompt.point, shape) if prompt.point else self._whole, prompt
        )
        if first is None:
            return None
        if prompt:
            return self._predict(close_view(first.extent(), shape), prompt) or first
        view, rough = self._close_up(sigmoid(first.odds), first.view)
        odds = np.add(*self._two_passes(view, Prompt(mask=rough), prompt)) / 2
        return self._cleaned(view, odds, known=False)

    def is_one_thing(self, found: Prediction) -> bool:
        """Whether a point deep inside `found` gives all of it again."""
        part, pixels = self._part(found.view), found.odds > 0
        again = self._odds(part, _deepest(pixels)) > 0
        return bool(np.count_nonzero(pixels & again) > _SAME * np.count_nonzero(pixels | again))

    def _follow(self, expected: np.ndarray) -> Prediction | None:
        """An object that is being followed, of which `expected` is the last outline.

        The outline steadies the result, but alone its errors would add up from frame to frame.
        So the second pass starts afresh, from the point deepest inside it.
        """
        view, rough = self._close_up(expected, self._whole)
        steady, fresh = self._two_passes(view, Prompt(mask=rough), _deepest(rough > 0.5))
        return self._cleaned(view, (np.maximum(steady, -_OUTLINE_VETO) + fresh) / 2)

    def _close_up(self, chances: np.ndarray, view: Box) -> tuple[Box, np.ndarray]:
        """A close view of what `chances`, of any size, show within `view`; and they in it."""
        closer = close_view(_extent(chances > 0.5, view), self._frame.shape)
        cell = np.divide(view[2:], chances.shape[::-1])
        scale = np.divide(closer[2:], VIEW[::-1]) / cell
        shift = np.subtract(closer[:2], view[:2]) / cell + (scale - 1) / 2
        return closer, cv2.warpAffine(
            chances,
            np.column_stack([np.diag(scale), shift]),
            VIEW[::-1],
            flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def _predict(self, view: Box, prompt: Prompt) -> Prediction | None:
        prompt = prompt.moved(*view[:2], VIEW[1] / view[2], VIEW[0] / view[3])
        odds = np.add(*self._two_passes(view, prompt, prompt)) / 2
        if prompt.box is not None:
            odds[~prompted_pixels(prompt, VIEW)] = -CERTAIN
        return self._cleaned(view, odds, known=bool(prompt))

    def _two_passes(
        self, view: Box, first: Prompt, second: Prompt
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log odds given each prompt. The second sees the mirror image, to err differently."""
        part = self._part(view)
        return both(
            lambda: self._odds(part, first),
            lambda: self._odds(part.mirrored(), second.mirrored(VIEW[1]))[:, ::-1],
            self._threads,
        )

    def _part(self, view: Box) -> Frame:
        if view not in self._parts:
            self._parts[view] = self._frame.cropped(view).resized(VIEW)
        return self._parts[view]

    def _odds(self, part: Frame, prompt: Prompt) -> np.ndarray:
        return self._network(prompted_cues(part, prompt)[None])["mask"][0, 0]

    def _cleaned(self, view: Box, odds: np.ndarray, *, known: bool = True) -> Prediction | None:
        odds[resize_nearest(self._excluded[window(view)], VIEW)] = -CERTAIN
        share = _KNOWN_RIVAL_SHARE if known else _RIVAL_SHARE
        return Prediction(view, odds) if _keep_main_pieces(odds, share) else None


def _deepest(pixels: np.ndarray) -> Prompt:
    distances = cv2.distanceTransform(np.pad(pixels, 1).view(np.uint8), cv2.DIST_L2, 3)
    x, y = cv2.minMaxLoc(distances)[3]
    return Prompt(point=(x - 1, y - 1))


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


def _keep_main_pieces(odds: np.ndarray, share: float) -> bool:
    """Removes stray pieces from `odds`, and says whether any piece is left."""
    count, pieces = cv2.connectedComponents((odds > 0).view(np.uint8))
    sizes = np.bincount(pieces.ravel(), minlength=count)
    mass = np.bincount(pieces.ravel(), sigmoid(odds).ravel(), count)
    kept = sizes >= _LEAST_PIECE
    kept[0] = False
    weight = (2 * mass - sizes) * kept
    kept &= weight >= share * weight.max()
    np.negative(abs(odds), out=odds, where=~kept[pieces])
    return bool(kept.any())
