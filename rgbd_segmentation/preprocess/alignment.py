"""From depth as a camera sends it to metres in the colour camera's view."""

import math

import numpy as np

from ..core.camera import Camera, Shape, current_calibration, same_proportions
from ..core.depth import Metres, standard_scale, to_metres
from ..errors import FrameError, SettingError
from ..settings import Settings
from .registration import register_depth

HOW_TO_REGISTER = (
    "Turn on the driver's registration; or set depth_offset (and depth_calibration, if the depth "
    "camera sends no camera_info) to have it registered here; or, if the images are already "
    "aligned, set aligned to true"
)
_DECIMATIONS = range(2, 9)


class SetupError(FrameError):
    """No frame of this stream can be used until a setting or the driver changes."""


def aligned_metres(
    depth: np.ndarray, camera: Camera, depth_camera: Camera | None, settings: Settings
) -> Metres:
    """Applies the settings for depth. `camera` must be fitted to the colour image."""
    assert camera.shape is not None
    metres = to_metres(depth, stated_scale(np.asarray(depth), settings))
    if settings.registers_depth:
        if depth_camera is None:
            raise SettingError(
                "depth_offset and depth_rotation need the depth camera's intrinsics: "
                "set depth_calibration to a file that holds them"
            )
        pose = settings.depth_offset, settings.depth_rotation
        return register_depth(metres, depth_camera, camera, camera.shape, *pose).view(Metres)
    shape = (metres.shape[0], metres.shape[1])
    factor = _padded_decimation(metres, camera.shape)
    if depth_camera is not None and not settings.aligned:
        width = (depth_camera.shape or shape)[1]
        focal = depth_camera.fx * (
            factor if factor and width == shape[1] else camera.shape[1] / width
        )
        if not (
            (factor or same_proportions(camera.shape, shape))
            and math.isclose(focal, camera.fx, rel_tol=0.04)
        ):
            raise SetupError(
                f"depth is not registered to colour: its camera has another field of view "
                f"(focal length {focal:.0f} against {camera.fx:.0f}). {HOW_TO_REGISTER}"
            )
    if factor:
        for axis, side in enumerate(camera.shape):
            metres = metres.take((np.arange(side) // factor).clip(0, side // factor - 1), axis)
    return metres.view(Metres)


def stated_scale(depth: np.ndarray, settings: Settings) -> float:
    """The metres in a unit of depth, from the setting or the calibration file, or else 0."""
    if settings.depth_scale or not settings.calibration or standard_scale(depth) == 1:
        return settings.depth_scale
    return current_calibration(settings.calibration).depth_scale


def _padded_decimation(depth: np.ndarray, shape: Shape) -> int:
    """A RealSense divides both sides, and pads them to multiples of 4. The factor, or else 0."""
    for factor in _DECIMATIONS:
        height, width = (side // factor for side in shape)
        padded = (height + -height % 4, width + -width % 4)
        if depth.shape == padded != (height, width):
            return 0 if depth[height:].any() or depth[:, width:].any() else factor
    return 0
