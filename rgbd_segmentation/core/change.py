"""How much two frames differ, beyond a sensor's noise and a camera's tremble."""

import cv2
import numpy as np

from .frame import HALF_VGA, Frame

_COLOR_STEP = 14  # of 255, in any channel
_DEPTH_STEP, _DEPTH_NOISE = 0.008, 0.012  # metres; the noise grows with the distance squared
_NEIGHBOURS, _WIDE = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


def changed_share(first: Frame, second: Frame) -> float:
    """The share of the image whose colour or depth is unlike all near it in the other frame."""
    if first.shape != second.shape:
        return 1.0
    first, second = first.at_most(HALF_VGA), second.at_most(HALF_VGA)
    return float((_is_new(first, second) | _is_new(second, first)).mean())


def _is_new(frame: Frame, other: Frame) -> np.ndarray:
    color = _beyond(frame.derived(_smooth), other.derived(_smooth), _NEIGHBOURS)
    new = color.max(axis=2) > _COLOR_STEP
    if frame.estimated:
        return new
    # Depth flickers along outlines and holes, so only a patch of it counts.
    step = _DEPTH_STEP + _DEPTH_NOISE * frame.depth**2
    moved = (_beyond(frame.depth, other.filled, _WIDE) > step) & frame.valid & other.valid
    return new | cv2.morphologyEx(moved.view(np.uint8), cv2.MORPH_OPEN, _WIDE).view(bool)


def _smooth(frame: Frame) -> np.ndarray:
    return cv2.GaussianBlur(frame.color, (5, 5), 0).astype(np.int16)


def _beyond(image: np.ndarray, other: np.ndarray, near: np.ndarray) -> np.ndarray:
    """How far each value lies outside the range of those near it in `other`."""
    return np.maximum(image - cv2.dilate(other, near), cv2.erode(other, near) - image)
