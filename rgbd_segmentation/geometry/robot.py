"""Which pixels show the robot itself."""

import numpy as np

from ..core.camera import Camera, Shape
from ..core.compiled import kernel
from ..core.frame import resize_nearest

_BLOCK = 16  # pixels


def robot_pixels(
    depth: np.ndarray | None, camera: Camera, shape: Shape, chain: np.ndarray, radius: float
) -> np.ndarray:
    """(H, W) bool: what lies within `radius` of the line through the optical points `chain`.

    Dark and very near parts return no depth, so a hole counts if its ray comes that near.
    """
    metres = np.zeros(shape, np.float32) if depth is None else resize_nearest(depth, shape)
    starts, ends = (chain, chain) if len(chain) == 1 else (chain[:-1], chain[1:])
    bones = np.hstack([starts, ends - starts])
    return _near_bones(np.ascontiguousarray(metres), camera.rays(shape), bones, float(radius))


@kernel
def _near_bones(
    depth: np.ndarray, rays: np.ndarray, bones: np.ndarray, radius: float
) -> np.ndarray:
    height, width = depth.shape
    near = np.zeros((height, width), np.bool_)
    for top in range(0, height, _BLOCK):
        for left in range(0, width, _BLOCK):
            bottom, right = min(top + _BLOCK, height), min(left + _BLOCK, width)
            u, v = rays[top, left, 0], rays[top, left, 1]
            spread = np.hypot(
                rays[bottom - 1, right - 1, 0] - u, rays[bottom - 1, right - 1, 1] - v
            )
            for index in range(len(bones)):
                x, y, z, dx, dy, dz = bones[index]
                reach = radius + spread * (max(z, z + dz) + radius)
                if reach <= 0 or _from_ray(u, v, x, y, z, dx, dy, dz)[0] > reach * reach:
                    continue
                for row in range(top, bottom):
                    for column in range(left, right):
                        a, b, own = rays[row, column, 0], rays[row, column, 1], depth[row, column]
                        if own > 0:
                            gap = _from_origin(x - a * own, y - b * own, z - own, dx, dy, dz)[0]
                            near[row, column] |= gap < radius * radius
                        else:
                            gap, distance = _from_ray(a, b, x, y, z, dx, dy, dz)
                            # All rays of a camera on the wrist start within the radius.
                            near[row, column] |= gap < min(radius, max(distance, 0) / 3) ** 2
    return near


@kernel
def _from_origin(
    x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float]:
    """A segment's squared distance from the origin, and how far along it that is, from 0 to 1."""
    along = min(max(-(x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz + 1e-12), 0), 1)
    return (x + along * dx) ** 2 + (y + along * dy) ** 2 + (z + along * dz) ** 2, along


@kernel
def _from_ray(
    u: float, v: float, x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float]:
    """A segment's squared distance from the line along (u, v, 1), and the depth there."""
    length = u * u + v * v + 1
    start, step = (x * u + y * v + z) / length, (dx * u + dy * v + dz) / length
    across = x - start * u, y - start * v, z - start, dx - step * u, dy - step * v, dz - step
    gap, along = _from_origin(*across)
    return gap, start + along * step
