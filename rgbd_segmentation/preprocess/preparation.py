"""From a user's arrays to a frame that both methods can use."""

import warnings
from dataclasses import replace

import numpy as np

from ..core.camera import Camera
from ..core.depth import Metres
from ..core.frame import Frame, checked_camera, checked_color
from ..errors import NoDepthWarning
from ..settings import Settings
from .alignment import aligned_metres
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
    """Checks the arrays, applies the settings for the cameras, and estimates depth if need be.

    Warns if depth is all holes.
    """
    color = checked_color(color)
    camera = checked_camera(_color_camera(camera, settings), (color.shape[0], color.shape[1]))
    if settings.estimate_depth:
        depth = None
    if depth is not None and not isinstance(depth, Metres):
        path, rectified = settings.depth_calibration, settings.is_rectified()
        depth_camera = Camera.from_yaml(path, rectified=rectified) if path else None
        depth = aligned_metres(depth, camera, depth_camera, settings)
    frame = Frame.of(color, depth, camera, stamp, pose)
    if depth is None:
        metres = estimate_depth(frame.color, settings.depth_model)
        return Frame(frame.color, metres, frame.camera, True, frame.stamp, frame.pose)
    if not frame.valid.any():
        warnings.warn(NO_DEPTH, NoDepthWarning, stacklevel=3)
    return frame


def _color_camera(camera: Camera | None, settings: Settings) -> Camera | None:
    if path := settings.calibration:
        # Under `auto`, a stream has told from its topic's name that the file's distortion applies.
        if camera and settings.lens == "auto" and camera == Camera.from_yaml(path, rectified=False):
            return camera
        return Camera.from_yaml(path, rectified=settings.is_rectified())
    if isinstance(camera, Camera) and settings.lens == "rectified":
        return replace(camera, distortion=(), fisheye=False)
    return camera
