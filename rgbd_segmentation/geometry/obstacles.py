"""What a mobile base must not drive into."""

import math

import numpy as np

from ..core.compiled import kernel
from ..core.frame import HALF_VGA, Frame

VOXEL = 0.05  # metres, the usual cell of a costmap
_STEP = 0.03  # of the distance; a larger change from one sample to the next is an outline


def obstacle_pixels(
    frame: Frame, floor: np.ndarray | None, objects: np.ndarray, pose: np.ndarray
) -> np.ndarray:
    """One flat pixel for each voxel that holds anything but floor, flying pixels or the robot.

    `floor` is a plane in the optical frame, as a normal and an offset. `objects` labels the
    objects, which count even if they are low. The voxels are those of the frame of `pose`.
    """
    stride = math.ceil(math.sqrt(frame.depth.size / HALF_VGA))
    usable = frame.measured if frame.ignored is None else frame.measured & ~frame.ignored
    plane = np.array([0, 0, 0, np.inf]) if floor is None else floor
    rays, grid = frame.camera.rays(frame.shape), np.ascontiguousarray(pose / VOXEL)
    pixels, voxels = _off_the_floor(frame.depth, usable, objects, rays, plane, grid, stride)
    return pixels[np.unique(voxels, return_index=True)[1]]


@kernel
def _off_the_floor(
    depth: np.ndarray,
    usable: np.ndarray,
    objects: np.ndarray,
    rays: np.ndarray,
    floor: np.ndarray,
    grid: np.ndarray,
    stride: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels, and a number for the voxel of each. Runs in one voxel are given once."""
    height, width = depth.shape
    pixels = np.empty((height // stride + 1) * (width // stride + 1), np.intp)
    voxels, count = np.empty_like(pixels), 0
    for row in range(1, height - 1, stride):
        for column in range(1, width - 1, stride):
            z = depth[row, column]
            x, y = rays[row, column, 0] * z, rays[row, column, 1] * z
            noise = (0.015 + 0.012 * z) * (0.3 if objects[row, column] else 1)
            above = floor[0] * x + floor[1] * y + floor[2] * z - floor[3]
            if not usable[row, column] or abs(above) < noise or _is_flying(depth, row, column):
                continue
            voxel = 0
            for k in range(3):
                cell = grid[k, 0] * x + grid[k, 1] * y + grid[k, 2] * z + grid[k, 3]
                voxel = voxel << 21 | int(np.floor(cell)) & 0x1FFFFF
            pixels[count], voxels[count] = row * width + column, voxel
            count += count == 0 or voxel != voxels[count - 1]
    return pixels[:count], voxels[:count]


@kernel
def _is_flying(depth: np.ndarray, row: int, column: int) -> bool:
    """Whether a pixel hangs between a nearer and a farther neighbour, or is near to none."""
    z, alone = depth[row, column], True
    for down, across in ((0, 1), (1, 0)):
        first, second = depth[row - down, column - across], depth[row + down, column + across]
        if min(abs(first - z), abs(second - z)) < _STEP * z:
            alone = False
        elif 0 < min(first, second) < z < max(first, second):
            return True
    return alone
