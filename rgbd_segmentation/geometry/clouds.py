"""Point clouds, laid out as a PointCloud2 carries them."""

import numpy as np

from ..core.compiled import kernel
from ..core.frame import Frame

# As in PCL, `rgb` is 0xRRGGBB in the bits of a float.
POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4"), ("label", "<u4")])


def point_cloud(
    frame: Frame, labels: np.ndarray, pose: np.ndarray | None, pixels: np.ndarray | None = None
) -> np.ndarray:
    """(H, W) of `POINT`, NaN where nothing was measured; or (1, N), for the flat `pixels`.

    `pose` leads from the optical frame to that of the points.
    """
    images = frame.camera.rays(frame.shape), frame.depth, frame.measured, frame.color, labels
    shape = frame.shape if pixels is None else (1, len(pixels))
    words = np.empty((shape[0] * shape[1], POINT.itemsize // 4), np.uint32)
    matrix = (np.eye(4) if pose is None else pose).astype(np.float32, order="C")
    flat = (image.reshape(labels.size, *image.shape[2:]) for image in images)
    _pack(pixels, *flat, matrix, words.view(np.float32), words)  # type: ignore[call-arg]
    return words.view(POINT).reshape(shape)


@kernel
def _pack(
    pixels: np.ndarray | None,
    rays: np.ndarray,
    depth: np.ndarray,
    measured: np.ndarray,
    color: np.ndarray,
    labels: np.ndarray,
    pose: np.ndarray,
    floats: np.ndarray,
    words: np.ndarray,
) -> None:
    for point in range(len(words)):
        pixel = point if pixels is None else pixels[point]
        z = depth[pixel] if measured[pixel] else np.float32(np.nan)
        x, y = rays[pixel, 0] * z, rays[pixel, 1] * z
        for k in range(3):
            floats[point, k] = pose[k, 0] * x + pose[k, 1] * y + pose[k, 2] * z + pose[k, 3]
        words[point, 3] = color[pixel, 0] << 16 | color[pixel, 1] << 8 | color[pixel, 2]
        words[point, 4] = labels[pixel]
