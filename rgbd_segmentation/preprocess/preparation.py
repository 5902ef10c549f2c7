"""From a user's arrays to a frame that both methods can use."""

import warnings

import numpy as np

from ..core.camera import Camera
from ..core.frame import Frame
from ..errors import NoDepthWarning
from ..settings import Settings
from .monocular import estimate_depth

NO_DEPTH = (
    "the depth image holds no valid pixel (all are 0, negative, NaN or infinite), so the labels "
    "are 0 and the mask is empty: the camera may be covered, or out of range"
)


def prepare(
    color: np.ndarray,
    depth: np.ndarray | None,
    camera: Camera | None,
    settings: Settings,
    stamp: float | None = None,
    pose: np.ndarray | None = None,
) -> Frame:
    """Checks the arrays, estimates depth if there is none, and warns if it is all holes."""
    frame = Frame.of(color, None if settings.estimate_depth else depth, camera, stamp, pose)
    if depth is None or settings.estimate_depth:
        metres = estimate_depth(frame.color, settings.depth_model)
        return Frame(frame.color, metres, frame.camera, True, frame.stamp, frame.pose)
    if not frame.valid.any():
        warnings.warn(NO_DEPTH, NoDepthWarning, stacklevel=3)
    return frame
