"""Point clouds, laid out as a PointCloud2 carries them."""

import numpy as np

from ..compiled import kernel
from ..frame.frame import Frame

# As in PCL, `rgb` is 0xRRGGBB in the bits of a float.
POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4"), ("label", "<u4")])


def point_cloud(frame: Frame, labels: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    """(H, W) of `POINT`, NaN where nothing was measured; or (1, N), those measured in `chosen`."""
    measured = frame.valid & (not frame.estimated)
    pixels = np.arange(labels.size) if chosen is None else np.flatnonzero(measured & chosen)
    words = np.empty((len(pixels), POINT.itemsize // 4), np.uint32)
    _pack(
        pixels,
        frame.camera.rays(frame.shape).reshape(-1, 3),
        np.where(measured, frame.depth, np.float32(np.nan)).ravel(),
        frame.color.reshape(-1, 3),
        labels.ravel(),
        words.view(np.float32),
        words,
    )
    return words.view(POINT).reshape(frame.shape if chosen is None else (1, len(pixels)))


@kernel
def _pack(
    pixels: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    color: np.ndarray,
    labels: np.ndarray,
    floats: np.ndarray,
    words: np.ndarray,
) -> None:
    for point in range(len(pixels)):
        pixel = pixels[point]
        for axis in range(3):
            floats[point, axis] = rays[pixel, axis] * depth[pixel]
        words[point, 3] = color[pixel, 0] << 16 | color[pixel, 1] << 8 | color[pixel, 2]
        words[point, 4] = labels[pixel]
