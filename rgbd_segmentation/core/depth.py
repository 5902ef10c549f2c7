"""What a depth image's numbers mean (REP 118)."""

import numpy as np

from ..errors import FrameError

_MILLIMETRE = np.float32(0.001)
_FARTHEST = 1e4  # metres; some drivers mark "no return" with the largest float
_NEAREST = 1e-4


def to_metres(depth: np.ndarray) -> np.ndarray:
    """(H, W) float32 metres, 0 where missing, from integer millimetres or float metres."""
    depth = np.asarray(depth)
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.size == 0:
        raise FrameError(
            f"depth must have one channel and the shape (H, W), not {depth.shape}: "
            "a colourised depth picture has lost its distances"
        )
    if depth.dtype.kind not in "uif" or depth.dtype.itemsize == 1:
        raise FrameError(
            f"depth must be uint16 millimetres or float metres, not {depth.dtype}: "
            "8-bit depth has lost its distances"
        )
    with np.errstate(over="ignore"):
        metres = depth.astype(np.float32, order="C")
    if depth.dtype.kind != "f":
        metres *= _MILLIMETRE
    if depth.dtype.kind != "u":
        metres[~((metres > _NEAREST) & (metres < _FARTHEST))] = 0
    return metres


def to_millimetres(metres: np.ndarray) -> np.ndarray:
    """uint16 millimetres; what does not fit counts as missing."""
    millimetres = np.rint(metres * 1000)
    return np.where(millimetres <= np.iinfo(np.uint16).max, millimetres, 0).astype(np.uint16)
