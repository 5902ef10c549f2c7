"""Rigid transforms, as 4x4 matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import FrameError

# REP 103: an optical frame's x, y and z are right, down and forward; a link's forward, left and up.
OPTICAL_TO_LINK = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_TOLERANCE = 0.02  # poses that were printed with two or three decimals are still poses


def transformed(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Points (..., 3) in the frame that `transform` leads to, in their own precision."""
    matrix = transform.astype(points.dtype)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def matrix_of(translation: Sequence[float], quaternion: Sequence[float]) -> np.ndarray:
    """The quaternion is x, y, z, w, of any length."""
    x, y, z, w = quaternion
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), translation[0]],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), translation[1]],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), translation[2]],
            [0, 0, 0, 1],
        ]
    )


def checked_pose(pose: Any) -> np.ndarray:
    """A float64 copy of a rigid transform, with its rotation made exact."""
    try:
        matrix = np.array(pose, float)
    except (TypeError, ValueError) as cause:
        raise FrameError(f"pose must be a 4x4 matrix, not {type(pose).__name__}") from cause
    if matrix.shape != (4, 4):
        raise FrameError(f"pose must be a 4x4 matrix, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise FrameError("pose must be finite: pass None for a frame whose pose is not known")
    if abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise FrameError(f"pose must end in the row 0 0 0 1, not {matrix[3]}: is it transposed?")
    left, scales, right = np.linalg.svd(matrix[:3, :3])
    if abs(scales - 1).max() > _TOLERANCE or np.linalg.det(matrix[:3, :3]) < 0:
        raise FrameError(
            "pose must be a rigid transform, but its upper left 3x3 scales, shears or mirrors"
        )
    matrix[:3, :3] = left @ right
    return matrix
