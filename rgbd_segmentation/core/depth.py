"""What a depth image's numbers mean (REP 118)."""

from functools import lru_cache

import numpy as np

from ..errors import FrameError

MILLIMETRE = 0.001
_SATURATED = 65535  # some drivers' mark for "no return"
_FARTHEST = 1e4  # metres; others mark it with the largest float
_NEAREST = 1e-4
_PROBES, _FEWEST_PROBES = 2048, 0.02
# Metres. No camera's whole view is so near, and only an aircraft's so far.
_TOO_NEAR, _TOO_FAR, _TOO_FAR_MEDIAN, _TOO_FAR_IF_WHOLE = 0.015, 40, 150, 20


class Metres(np.ndarray):
    """Marks depth that has been scaled and registered, so that neither is done twice."""


def to_metres(depth: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """(H, W) float32 metres, 0 where missing. `scale` is a unit in metres, or 0 for standard."""
    if isinstance(depth, Metres):
        return np.asarray(depth)
    depth = _checked(depth)
    unit = np.float32(scale or standard_scale(depth))
    with np.errstate(over="ignore", invalid="ignore"):
        _check_units(depth, float(unit), stated=bool(scale))
        metres = depth.astype(np.float32, order="C")
        if unit != 1:
            metres *= unit
    if depth.dtype != np.uint16:
        metres[~((metres > _NEAREST) & (metres < _FARTHEST))] = 0
    # The mark keeps its meaning when a driver has turned millimetres into metres.
    mark = _SATURATED * (MILLIMETRE if unit == 1 else float(unit))
    if metres.max() > mark * (1 - 1e-6):
        metres[abs(metres - mark) < mark * 1e-6] = 0
    return metres


def standard_scale(depth: np.ndarray) -> float:
    """Integers are millimetres, and floats are metres."""
    return 1.0 if depth.dtype.kind == "f" else MILLIMETRE


def to_millimetres(metres: np.ndarray) -> np.ndarray:
    return to_units(metres, MILLIMETRE)


def to_units(metres: np.ndarray, scale: float) -> np.ndarray:
    """uint16 units of `scale` metres; what does not fit counts as missing."""
    units = np.rint(metres * (1 / scale))
    return np.where(units < _SATURATED, units, 0).astype(np.uint16)


@lru_cache(maxsize=8)
def probes(size: int) -> np.ndarray:
    """A few flat indices that stand for an image. They are random, so as to suit no pattern."""
    if size <= _PROBES:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).integers(size, size=_PROBES))


def _checked(depth: np.ndarray) -> np.ndarray:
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
    return depth


def _check_units(depth: np.ndarray, unit: float, stated: bool) -> None:
    """The messages hold no distance, so that all frames of a stream give the same one."""
    sample = depth.flat[probes(depth.size)].astype(float)
    values = np.sort(sample[(sample > 0) & (sample < 1e9) & (sample != _SATURATED)])
    if len(values) < _FEWEST_PROBES * len(sample):
        return  # a covered camera's few stray values say nothing
    # The largest value may be a simulator's far plane, and fill most of the view.
    varied, farthest = values[: np.searchsorted(values, values[-1])], values[-1] * unit
    if farthest < _TOO_NEAR and len(varied):
        raise FrameError(
            f"with {unit:g} m for each unit, all depth is within {_TOO_NEAR * 1000:g} mm of the "
            "camera: set depth_scale to the metres that one unit stands for, or to 0 for integer "
            "millimetres and float metres"
        )
    is_float = depth.dtype.kind == "f"
    if unit != 1 or (stated and is_float) or (farthest >= _FARTHEST and not len(varied)):
        return
    values = varied if len(varied) else values
    nearest, median = values[len(values) // 100], values[len(values) // 2]
    # A real scene that is measured in metres does not have many distances, all of them whole.
    if (nearest > _TOO_FAR and median > _TOO_FAR_MEDIAN) or (
        nearest > _TOO_FAR_IF_WHOLE and not (values % 1).any() and len(np.unique(values)) > 8
    ):
        raise FrameError(
            f"read as metres, all depth is over {_TOO_FAR_IF_WHOLE} m away, so it seems to be in "
            "another unit: set depth_scale to 0.001 for millimetres"
            + ", or to 1 if the scene really is that far"
            * is_float
        )
