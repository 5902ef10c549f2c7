"""A U-Net over RGB-D frames: its input channels, its layers and its output."""

from typing import Any

import cv2
import numpy as np

from ..core.compiled import Scalar, kernel
from ..core.frame import Frame
from . import layers

Weights = dict[str, np.ndarray]

CUES = 10
FRAME_CHANNELS = 4 * CUES  # a map's pixel holds a 2x2 block of the frame
OUTPUTS = 16  # the first four are one logit for each pixel of that block
_VOID_KERNEL = np.ones((9, 9), np.uint8)
_F = np.float32


def run_unet(weights: Weights, source: Any, operations: Any = layers, **how: int) -> Any:
    """The output map for an input map. `how` goes to `convolve`.

    Training passes `operations` that record gradients.
    """

    def layer(name: str, below: Any, relu: bool = True) -> Any:
        return operations.convolve(below, weights[name], weights[f"{name}_bias"], relu=relu, **how)

    skips: list[Any] = []
    while f"down{len(skips)}a" in weights:
        below = operations.halve(skips[-1]) if skips else source
        skips.append(layer(f"down{len(skips)}b", layer(f"down{len(skips)}a", below)))
    result = skips.pop()
    while skips:
        skip, coarse = skips.pop(), result
        narrowed = layer(f"narrow{len(skips)}", coarse, relu=False)
        result = layer(f"up{len(skips)}", operations.add_doubled(skip, narrowed))
    # The finest level is narrow, to save time, so the one below it has its own say.
    heads = layer("head", result, relu=False), layer("coarse_head", coarse, relu=False)
    return operations.add_doubled(*heads)


def frame_map(frame: Frame, extra_channels: int = 0) -> np.ndarray:
    """The input map of a frame with even sides. The extra channels come last, and are zero.

    No cue depends on the scene's scale. Large areas with no return carry no geometry at all, so
    that nothing is decided on the strength of filled depth.
    """
    height, width = frame.shape
    inverse = 1 / frame.filled
    near_measurement = cv2.morphologyEx(frame.valid.view(np.uint8), cv2.MORPH_CLOSE, _VOID_KERNEL)
    samples = inverse[::8, ::8][near_measurement[::8, ::8] > 0]
    result = np.zeros((height // 2 + 2, width // 2 + 2, FRAME_CHANNELS + extra_channels), _F)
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


@kernel
def pixel_logits(output: np.ndarray) -> np.ndarray:
    """The logit of each frame pixel, as (H, W), from an output map."""
    logits = np.empty((2 * output.shape[0] - 4, 2 * output.shape[1] - 4), _F)
    for y in range(len(logits)):
        row, blocks, first = logits[y], output[y // 2 + 1, 1:], y % 2 * 2
        for x in range(len(row) // 2):
            row[2 * x], row[2 * x + 1] = blocks[x, first], blocks[x, first + 1]
    return logits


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
            cues = result[y // 2 + 1, x // 2 + 1, (y % 2 * 2 + x % 2) * CUES :]
            cues[0], cues[1], cues[2], cues[3] = rows[0, x], rows[1, x], rows[2, x], not valid[y, x]
            if trusted[y, x]:
                for cue in range(4, CUES):
                    cues[cue] = rows[cue, x]


@kernel
def _squash(value: Scalar, half_point: Scalar) -> Scalar:
    return value / (abs(value) + half_point)
