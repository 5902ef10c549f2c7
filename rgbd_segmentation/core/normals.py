"""Surface normals from a depth image."""

import numpy as np

from .camera import Camera
from .compiled import Scalar, kernel

_STEP = np.float32(0.025)  # a relative change of depth beyond which a neighbour is another surface
_ZERO, _ONE = np.float32(0), np.float32(1)


def surface_normals(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(3, H, W) float32 unit normals that face the camera, from depth without holes.

    Inverse depth is linear across a plane, so its smoothed slopes give the normal directly.
    Slopes across a depth step are left out, which keeps outlines from bleeding.
    """
    inverse = np.pad(1 / depth, 3, mode="edge")
    slopes = _slopes(inverse)
    return _normals(inverse, slopes, *map(np.float32, (camera.fx, camera.fy, camera.cx, camera.cy)))


@kernel
def _slopes(inverse: np.ndarray) -> np.ndarray:
    """Slope across, its weight, slope down, its weight: each summed over three rows."""
    height, width = inverse.shape
    raw = np.zeros((4, height, width), np.float32)
    for axis in range(2):
        for y in range(1, height - 1):
            here = inverse[y, 1:]
            before, after = inverse[y - axis, axis:], inverse[y + axis, 2 - axis :]
            slope, weight = raw[2 * axis, y, 1:], raw[2 * axis + 1, y, 1:]
            for x in range(width - 2):
                back, ahead, limit = here[x] - before[x], after[x] - here[x], _STEP * here[x]
                use_back = _ONE if abs(back) < limit else _ZERO
                use_ahead = _ONE if abs(ahead) < limit else _ZERO
                slope[x] = use_back * back + use_ahead * ahead
                weight[x] = use_back + use_ahead
    for plane in raw:
        for y in range(height - 2):
            first, second, third = plane[y], plane[y + 1], plane[y + 2]
            for x in range(width):
                first[x] += second[x] + third[x]
    return raw


@kernel
def _normals(
    inverse: np.ndarray, slopes: np.ndarray, fx: Scalar, fy: Scalar, cx: Scalar, cy: Scalar
) -> np.ndarray:
    height, width = inverse.shape[0] - 6, inverse.shape[1] - 6
    normals = np.empty((3, height, width), np.float32)
    sums = np.empty((4, width), np.float32)
    for y in range(height):
        for plane in range(4):
            row, total = slopes[plane, y + 2, 2:], sums[plane]
            for x in range(width):
                total[x] = row[x] + row[x + 1] + row[x + 2]
        centre = inverse[y + 3, 3:]
        for x in range(width):
            across, down = sums[0, x] / max(sums[1, x], _ONE), sums[2, x] / max(sums[3, x], _ONE)
            a, b = across * fx, down * fy
            c = centre[x] - across * (np.float32(x) - cx) - down * (np.float32(y) - cy)
            scale = -_ONE / np.sqrt(a * a + b * b + c * c)
            normals[0, y, x], normals[1, y, x], normals[2, y, x] = a * scale, b * scale, c * scale
    return normals
