"""Point clouds, laid out as a PointCloud2 carries them."""

import numpy as np

from ..core.compiled import kernel
from ..core.frame import Frame

# As in PCL, `rgb` is 0xRRGGBB in the bits of a float.
POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4"), ("label", "<u4")])


def point_cloud(frame: Frame, labels: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    """(H, W) of `POINT`, NaN where nothing was measured; or (1, N), those measured in `chosen`."""
    sources = [frame.camera.rays(frame.shape), frame.depth, frame.color, labels]
    if frame.measured is not frame.valid:
        sources[1] = frame.depth * frame.measured
    rays, depth, color, ids = (image.reshape(labels.size, *image.shape[2:]) for image in sources)
    pixels = None if chosen is None else np.flatnonzero(chosen.ravel() & (depth > 0))
    words = np.empty((len(depth if pixels is None else pixels), POINT.itemsize // 4), np.uint32)
    _pack(pixels, rays, depth, color, ids, words.view(np.float32), words)
    if frame.pose is not None:
        points = words.view(np.float32)[:, :3]
        points[:] = points @ frame.pose[:3, :3].T + frame.pose[:3, 3]
    return words.view(POINT).reshape(frame.shape if chosen is None else (1, len(words)))


@kernel
def _pack(
    pixels: np.ndarray | None,
    rays: np.ndarray,
    depth: np.ndarray,
    color: np.ndarray,
    labels: np.ndarray,
    floats: np.ndarray,
    words: np.ndarray,
) -> None:
    for point in range(len(words)):
        pixel = point if pixels is None else pixels[point]
        metres = depth[pixel] if depth[pixel] > 0 else np.float32(np.nan)
        for axis in range(3):
            floats[point, axis] = rays[pixel, axis] * metres
        words[point, 3] = color[pixel, 0] << 16 | color[pixel, 1] << 8 | color[pixel, 2]
        words[point, 4] = labels[pixel]
