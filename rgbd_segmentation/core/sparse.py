"""Depth that was registered to a larger image point by point, and so has gaps in a lattice."""

import cv2
import numpy as np

from .depth import probes
from .holes import fill_nearest

_LEAST_PROBES = 12
_LONELY_SHARE = 0.1  # of measurements that have a hole beside them; real sensors stay under 0.05
_WIDEST_PITCH = 16  # pixels


def close_gaps(depth: np.ndarray) -> np.ndarray:
    """Fills the gaps of a lattice from the nearest measurement. Wider holes stay holes.

    Dense depth is returned as it is, after a look at a few of its pixels.
    """
    flat, width = depth.reshape(-1), depth.shape[1]
    pixels = probes(depth.size - width)
    pixels = pixels[flat[pixels] > 0]
    if len(pixels) < _LEAST_PROBES:
        return depth
    pitch = max(_pitch(flat, pixels, step) for step in (1, width))
    if pitch == 1:
        return depth
    valid, side = depth > 0, (pitch + 1) | 1
    covered = cv2.morphologyEx(valid.view(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side), "u1"))
    return fill_nearest(depth, valid) * covered


def _pitch(flat: np.ndarray, pixels: np.ndarray, step: int) -> int:
    """The usual distance from a measurement to the next across a gap, or 1 if gaps are rare."""
    lonely, least = pixels[flat[pixels + step] == 0], _LONELY_SHARE * len(pixels)
    if len(lonely) < least:
        return 1
    onward = flat.take(lonely[:, None] + step * np.arange(_WIDEST_PITCH + 1), mode="wrap") > 0
    distances = 1 + onward[:, 1:].argmax(axis=1)
    distances = distances[distances > 1]  # the others lie beside a real hole
    return int(np.median(distances)) if len(distances) >= least else 1
