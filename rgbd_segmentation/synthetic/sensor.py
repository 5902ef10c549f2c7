"""What a Kinect makes of a perfect picture: noise, quantisation and shadows."""

import cv2
import numpy as np

_BASELINE = 0.075  # metres from the projector to the infrared camera
_DISPARITY = 580 * _BASELINE  # pixels of disparity at 1 m
_DISPARITY_STEP = 1 / 8


def noisy_color(color: np.ndarray, rng: np.random.Generator, noise: float = 2.5) -> np.ndarray:
    """RGB uint8 with a lens's blur and a sensor's grain."""
    blurred = cv2.GaussianBlur(color.astype(np.float32), (3, 3), 0.6)
    return np.clip(blurred + noise * grain(color.shape, 1, rng), 0, 255).astype(np.uint8)


def noisy_depth(
    depth: np.ndarray, focal: float, rng: np.random.Generator, noise: float = 1.0
) -> np.ndarray:
    """float32 metres as structured light measures them, with 0 for no return."""
    height, width = depth.shape
    pixel = focal / 525  # the size of a Kinect's pixel in this image
    # The matching window makes outlines ragged.
    wobble = 0.9 * noise * pixel * grain((height, width, 2), 3 * pixel, rng)
    columns, rows = np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4"))
    depth = cv2.remap(
        depth,
        columns + wobble[..., 0],
        rows + wobble[..., 1],
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    inverse = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    # A point is in shadow if something to its right lands further left in the projector's image.
    projected = columns - focal * _BASELINE * inverse
    shadow = projected > np.minimum.accumulate(projected[:, ::-1], axis=1)[:, ::-1] + 0.5
    spread = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    grazing = (spread * focal > 10 * inverse) & (grain(depth.shape, 4 * pixel, rng) > 0.3)
    disparity = _DISPARITY * inverse + 0.05 * noise * grain(depth.shape, 3 * pixel, rng)
    disparity = np.rint(disparity / _DISPARITY_STEP) * _DISPARITY_STEP
    seen = (depth > 0) & (disparity > 0) & ~shadow & ~grazing
    return np.divide(_DISPARITY, disparity, out=np.zeros_like(depth), where=seen)


def grain(shape: tuple[int, ...], size: float, rng: np.random.Generator) -> np.ndarray:
    """Normal noise that varies over about `size` pixels."""
    coarse = (int(np.ceil(shape[0] / max(size, 1))), int(np.ceil(shape[1] / max(size, 1))))
    return cv2.resize(rng.standard_normal((*coarse, *shape[2:]), np.float32), shape[1::-1])
