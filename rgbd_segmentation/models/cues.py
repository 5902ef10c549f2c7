"""What the image networks see of a frame, and the chances that their logits stand for."""

import cv2
import numpy as np

from ..core.compiled import Scalar, kernel
from ..core.frame import Frame

CUES = 10  # L, a, b, hole, the normal's three axes, nearness, and relief at two scales
FRAME_CHANNELS = 4 * CUES  # a pixel of the input holds a 2x2 block of the frame
_VOID_KERNEL = np.ones((9, 9), np.uint8)
_F = np.float32


def frame_cues(frame: Frame, extra_channels: int = 0) -> np.ndarray:
    """(channels, H / 2, W / 2) float32 for a frame with even sides.

    The pixel (y, x) has its cues from channel `CUES * (y % 2 * 2 + x % 2)` on. The extra channels
    come last, and are zero.

    No cue depends on the scene's scale. Large areas with no return carry no geometry at all, so
    that nothing is decided on the strength of filled depth.
    """
    height, width = frame.shape
    inverse = 1 / frame.filled
    near_measurement = cv2.morphologyEx(frame.valid.view(np.uint8), cv2.MORPH_CLOSE, _VOID_KERNEL)
    samples = inverse[::8, ::8][near_measurement[::8, ::8] > 0]
    result = np.empty((FRAME_CHANNELS + extra_channels, height // 2, width // 2), _F)
    result[FRAME_CHANNELS:] = 0
    _write_cues(
        frame.lab,
        _F(128 / max(cv2.mean(frame.lab)[0], 40)),
        frame.normals,
        inverse,
        _F(np.median(samples) if samples.size else 1),
        cv2.blur(inverse, (7, 7)),
        cv2.blur(inverse, (41, 41)),
        frame.valid,
        near_measurement,
        result,
    )
    return result


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -30)))


@kernel
def _write_cues(
    lab: np.ndarray,
    gain: Scalar,
    normals: np.ndarray,
    inverse: np.ndarray,
    typical: Scalar,
    close_mean: np.ndarray,
    wide_mean: np.ndarray,
    valid: np.ndarray,
    trusted: np.ndarray,
    result: np.ndarray,
) -> None:
    height, width = inverse.shape
    rows = np.empty((CUES, width), _F)  # one cue at a time, so that the divisions vectorise
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                rows[channel, x] = lab[y, x, channel]
        for x in range(width):
            rows[0, x] = (rows[0, x] * gain - _F(128)) / _F(50)
            rows[1, x] = _F(4) * _squash(rows[1, x] - _F(128), _F(30))
            rows[2, x] = _F(4) * _squash(rows[2, x] - _F(128), _F(30))
        for axis in range(3):
            for x in range(width):
                rows[4 + axis, x] = _F(1.5) * normals[axis, y, x]
        for x in range(width):
            rows[7, x] = _F(4) * (inverse[y, x] - typical) / (inverse[y, x] + typical)
        # Inverse depth equals its local mean on a plane, so these two show relief.
        for cue, mean, step in ((8, close_mean, _F(0.015)), (9, wide_mean, _F(0.05))):
            for x in range(width):
                rows[cue, x] = _F(2) * _squash(inverse[y, x] - mean[y, x], step * inverse[y, x])
        for x in range(width):
            rows[3, x] = not valid[y, x]
        for cue in range(4, CUES):
            for x in range(width):
                rows[cue, x] = rows[cue, x] if trusted[y, x] else _F(0)
        for cue in range(CUES):
            row, first = rows[cue], y % 2 * 2 * CUES + cue
            even, odd = result[first, y // 2], result[first + CUES, y // 2]
            for x in range(width // 2):
                even[x], odd[x] = row[2 * x], row[2 * x + 1]


@kernel
def _squash(value: Scalar, half_point: Scalar) -> Scalar:
    return value / (abs(value) + half_point)
