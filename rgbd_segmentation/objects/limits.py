"""Where the object can never be: outside the depth limits or the workspace, or on the robot."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ..core.camera import Shape, same_proportions, size_text
from ..core.frame import Frame, resize_nearest
from ..core.images import read_array
from ..errors import SettingError
from ..settings import LimitSettings


def ruled_out(frame: Frame, settings: LimitSettings) -> np.ndarray:
    """(H, W) bool: what the user's limits and masks exclude."""
    excluded = np.zeros(frame.shape, bool)
    if settings.min_depth:
        excluded |= frame.filled < settings.min_depth
    if settings.max_depth:
        excluded |= frame.filled > settings.max_depth
    if settings.ignore_mask:
        excluded |= _fitted_ignore_mask(settings.ignore_mask, frame.shape)
    if settings.workspace:
        pose = np.eye(4) if frame.workspace_pose is None else frame.workspace_pose
        points = cv2.transform(frame.points, pose[:3])
        excluded |= cv2.inRange(points, settings.workspace[:3], settings.workspace[3:]) == 0
    if frame.ignored is not None:
        excluded |= frame.ignored
    return excluded


def ignore_mask(path: str) -> np.ndarray:
    """The file's non-black pixels. It is read again whenever it changes."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise SettingError(f"ignore_mask: there is no file {file}")
    return _read_mask(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read_mask(file: Path, _modified: int) -> np.ndarray:
    image = np.atleast_3d(read_array(file))
    brightness = image[..., :3].max(axis=2) * (image[..., 3] > 0 if image.shape[2] == 4 else 1)
    # JPEG leaves faint ripples around whatever was painted.
    return brightness > brightness.max() / 8


def _fitted_ignore_mask(path: str, shape: Shape) -> np.ndarray:
    mask = ignore_mask(path)
    if not same_proportions((mask.shape[0], mask.shape[1]), shape):
        raise SettingError(
            f"ignore_mask {path} is {size_text(mask.shape)}, "
            f"and cannot be scaled to images of {size_text(shape)}"
        )
    return resize_nearest(mask, shape)
