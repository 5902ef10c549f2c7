"""Moves a depth image into the colour camera's view."""

from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.camera import Camera, Shape
from ..core.compiled import kernel

_OVERLAP = 1.15  # footprints are a little large, so that slanted surfaces leave no cracks


def register_depth(
    depth: np.ndarray,
    depth_camera: Camera,
    color_camera: Camera,
    color_shape: Shape,
    offset: tuple[float, float, float],
    rotation: tuple[float, float, float] = (0, 0, 0),
) -> np.ndarray:
    """float32 metres of `color_shape`, 0 where the depth camera saw nothing.

    `depth` is float32 metres. `offset` and `rotation` (about x, then y, then z) are the depth
    camera's pose in the colour camera's optical frame.
    """
    shape = (depth.shape[0], depth.shape[1])
    depth_camera = depth_camera.fitted(shape)
    pinhole, canvas_shape, lookup = _pinhole_view(color_camera.fitted(color_shape), color_shape)
    turn = Rotation.from_euler("xyz", rotation).as_matrix()
    projection = pinhole.matrix @ np.column_stack([turn, offset])
    radius = _OVERLAP / 2 * pinhole.fx / depth_camera.fx
    canvas = np.zeros(canvas_shape, np.float32)
    _splat(depth, depth_camera.rays(shape), projection, radius, canvas)
    return canvas if lookup is None else canvas.take(lookup)


@lru_cache(maxsize=2)
def _pinhole_view(camera: Camera, shape: Shape) -> tuple[Camera, Shape, np.ndarray | None]:
    """An undistorted view that covers the image, and each image pixel's flat index in it."""
    if not camera.distortion:
        return camera, shape, None
    pixels = np.nan_to_num(camera.rays(shape)[..., :2]).clip(-3, 3) * (camera.fx, camera.fy)
    corner = pixels.min(axis=(0, 1))
    x, y = np.rint(pixels - corner).astype(np.intp).transpose(2, 0, 1)
    height, width = int(y.max()) + 1, int(x.max()) + 1
    return Camera(camera.fx, camera.fy, *-corner), (height, width), y * width + x


@kernel
def _splat(
    depth: np.ndarray, rays: np.ndarray, projection: np.ndarray, radius: float, canvas: np.ndarray
) -> None:
    """Paints each measurement's footprint. Where two overlap, the nearer wins."""
    height, width = canvas.shape
    p = projection
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            z = depth[y, x]
            a, b = rays[y, x, 0] * z, rays[y, x, 1] * z
            distance = np.float32(p[2, 0] * a + p[2, 1] * b + p[2, 2] * z + p[2, 3])
            if z <= 0 or distance < 0.25 * z:
                continue
            u = (p[0, 0] * a + p[0, 1] * b + p[0, 2] * z + p[0, 3]) / distance
            v = (p[1, 0] * a + p[1, 1] * b + p[1, 2] * z + p[1, 3]) / distance
            reach = radius * z / distance
            if not (-reach < u < width + reach and -reach < v < height + reach):
                continue
            for row in range(max(int(np.ceil(v - reach)), 0), min(int(v + reach) + 1, height)):
                for column in range(
                    max(int(np.ceil(u - reach)), 0), min(int(u + reach) + 1, width)
                ):
                    if canvas[row, column] == 0 or distance < canvas[row, column]:
                        canvas[row, column] = distance
