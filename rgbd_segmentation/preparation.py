"""From a user's arrays to a frame that both methods can use."""

import warnings

import numpy as np

from .errors import NoDepthWarning
from .frame.camera import Camera
from .frame.frame import Frame
from .model_files import load_model
from .objects.limits import ignore_mask
from .objects.monocular import estimate_depth
from .settings import Settings

NO_DEPTH = (
    "the depth image holds no valid pixel (all are 0, negative, NaN or infinite), so the labels "
    "are 0 and the mask is empty: the camera may be covered, or out of range"
)


def prepare(
    color: np.ndarray, depth: np.ndarray | None, camera: Camera | None, settings: Settings
) -> Frame:
    """Checks the arrays, estimates depth if there is none, and warns if it is all holes."""
    frame = Frame.of(color, None if settings.estimate_depth else depth, camera)
    if depth is None or settings.estimate_depth:
        metres = estimate_depth(frame.color, settings.depth_model)
        return Frame(frame.color, metres, frame.camera, estimated=True)
    if not frame.valid.any():
        warnings.warn(NO_DEPTH, NoDepthWarning, stacklevel=3)
    return frame


def check_files(settings: Settings) -> None:
    """Raises if a file that the settings name cannot be used, before any frame depends on it."""
    for kind in ("depth", "scene", "object"):
        if path := getattr(settings, f"{kind}_model"):
            load_model(kind, path)
    if settings.ignore_mask:
        ignore_mask(settings.ignore_mask)
    for path in filter(None, (settings.calibration, settings.depth_calibration)):
        Camera.from_yaml(path)
