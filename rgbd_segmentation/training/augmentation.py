"""Random changes to a labelled frame that leave its truth intact."""

from dataclasses import replace

import cv2
import numpy as np

from ..core.camera import Camera, Shape
from ..synthetic.sensor import noisy_depth
from .examples import Example
from .kinds import Kind

Rng = np.random.Generator
_PASTED = 2000  # the first label of pasted objects


def viewed(
    example: Example,
    centre: np.ndarray,
    extent: np.ndarray,
    shape: Shape,
    *,
    angle: float,
    mirror: bool,
    border: int,
) -> Example:
    """A turned window of `extent` (width, height) around `centre` (x, y), resampled to `shape`."""
    scale = np.array(shape[::-1]) / extent
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.diag(scale * (-1 if mirror else 1, 1)) @ np.array([[cos, -sin], [sin, cos]])
    warp = np.column_stack([linear, (np.array(shape[::-1]) - 1) / 2 - linear @ centre])

    def resampled(image: np.ndarray, method: int, outside: int) -> np.ndarray:
        return cv2.warpAffine(image, warp, shape[::-1], flags=method, borderMode=outside)

    camera = example.camera
    return Example(
        resampled(example.color, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE),
        resampled(example.depth, cv2.INTER_NEAREST, border),
        Camera(*(scale * (camera.fx, camera.fy)), *(warp @ (camera.cx, camera.cy, 1))),
        resampled(example.labels, cv2.INTER_NEAREST, border),
        resampled(example.kinds, cv2.INTER_NEAREST, border),
    )


def roll(rng: Rng, rolled_share: float) -> float:
    """Mostly upright; sometimes on its side, or at any angle."""
    if rng.random() > rolled_share:
        return rng.normal(0, 0.07) * (rng.random() < 0.7)
    return float(rng.choice([rng.uniform(-np.pi, np.pi), rng.integers(1, 4) * np.pi / 2]))


def relit(example: Example, rng: Rng) -> Example:
    """Another exposure, white balance, saturation, hue and sharpness."""
    saturation = rng.uniform(0.6, 1.5) * (rng.random() > 0.04)
    mix = np.eye(3)[rng.permutation(3)] if rng.random() < 0.25 else np.eye(3)
    mix = (saturation * mix + (1 - saturation) / 3) * np.exp(rng.normal(0, 0.06, (3, 1)))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2)) * np.exp(rng.normal(0, 0.2))
    color = cv2.LUT(cv2.transform(example.color, mix), np.clip(curve, 0, 255).astype(np.uint8))
    if rng.random() < 0.15:
        color = cv2.blur(color, rng.integers(1, 4, 2).tolist())
    if rng.random() < 0.15:
        color = _grainy(color, rng.uniform(1, 6), rng)
    return replace(example, color=color)


def darkened(example: Example, rng: Rng) -> Example:
    """With the lights off, or with every surface one colour."""
    color = example.color * (rng.uniform(0, 0.08) * (rng.random() < 0.5))
    color += rng.uniform(0, 200) * (rng.random() < 0.3)
    return replace(example, color=_grainy(color, rng.uniform(0, 3) * (rng.random() < 0.7), rng))


def flattened(example: Example, rng: Rng) -> Example:
    """As a picture on a wall."""
    rays = example.camera.rays(example.shape)
    facing = rays @ np.array([*rng.normal(0, 0.25, 2) * (rng.random() < 0.7), 1], np.float32)
    return replace(example, depth=rng.uniform(0.8, 3) / np.maximum(facing, 0.2))


def remeasured(example: Example, rng: Rng) -> Example:
    """With a raw sensor's noise and shadows, at the same or another distance."""
    factor = float(np.exp(rng.normal(0, 0.3)))
    depth = noisy_depth(example.depth * factor, example.camera.fx, rng, rng.uniform(0.3, 1.4))
    return replace(example, depth=depth)


def with_holes(example: Example, rng: Rng) -> Example:
    """With up to a third of the depth missing, in specks or patches."""
    height, width = example.depth.shape
    cell = int(rng.choice([1, 2, 4, 8, 16]))
    field = cv2.resize(rng.random((height // cell, width // cell), np.float32), (width, height))
    return replace(example, depth=example.depth * (field > rng.uniform(0.1, 0.38)))


def misaligned(example: Example, rng: Rng, spread: float) -> Example:
    """With depth a little off the colour, as registration leaves it."""
    shift = np.column_stack([np.eye(2), np.rint(rng.normal(0, spread, 2))])
    size, border = example.depth.shape[::-1], cv2.BORDER_REPLICATE
    depth = cv2.warpAffine(example.depth, shift, size, flags=cv2.INTER_NEAREST, borderMode=border)
    return replace(example, depth=depth)


def pasted(example: Example, donor: Example, rng: Rng) -> Example:
    """With some of the `donor`'s objects in front, so that real and rendered things meet."""
    things = np.unique(donor.labels[::4, ::4][donor.kinds[::4, ::4] == Kind.OBJECT])
    color, depth, labels, kinds = (
        image.copy() for image in (example.color, example.depth, example.labels, example.kinds)
    )
    for number, thing in enumerate(rng.permutation(things[things > 0])[:4]):
        mask = donor.labels == thing
        both = mask & (depth > 0) & (donor.depth > 0)
        if 100 < both.sum() < 0.2 * both.size and mask.sum() < 2 * both.sum():
            scale = np.percentile(depth[both] / donor.depth[both], 10) * rng.uniform(0.93, 1)
            alpha = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.6)
            color = cv2.blendLinear(donor.color, color, alpha, 1 - alpha)
            depth[mask], kinds[mask] = scale * donor.depth[mask], Kind.OBJECT
            labels[mask] = _PASTED + number
    return Example(color, depth, example.camera, labels, kinds)


def _grainy(color: np.ndarray, spread: float, rng: Rng) -> np.ndarray:
    grain = spread * rng.standard_normal(color.shape, np.float32)
    return np.clip(color + grain, 0, 255).astype(np.uint8)
