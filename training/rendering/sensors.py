"""What cameras make of a perfect picture: structured light, stereo and time of flight."""

import cv2
import numpy as np

from rgbd_segmentation.core.holes import fill_nearest
from rgbd_segmentation.synthetic.sensor import grain, noisy_color, noisy_depth
from rgbd_segmentation.training.kinds import Kind

from .shading import Picture

type Rng = np.random.Generator


def photographed(picture: Picture, rng: Rng) -> np.ndarray:
    """RGB uint8, after exposure, uneven light, blur, sharpening, grain and JPEG."""
    light = (
        picture.color
        * np.exp(rng.uniform(0, 0.3) * grain(picture.depth.shape, 200, rng))[..., None]
    )
    exposure = (rng.uniform(0.5, 1.3) / max(np.percentile(light[::8, ::8], 95), 0.05)) ** 0.75
    color = 255 * cv2.sqrt(np.clip(light * np.float32(exposure), 0, 1))
    color = cv2.GaussianBlur(color, (0, 0), rng.uniform(0.3, 0.9))
    if rng.random() < 0.4:
        amount = rng.uniform(0.2, 1)
        color = cv2.addWeighted(color, 1 + amount, cv2.GaussianBlur(color, (0, 0), 1.5), -amount, 0)
    color = noisy_color(color, rng, rng.uniform(0.5, 4))
    quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98)))
    return cv2.imdecode(cv2.imencode(".jpg", color, quality)[1], cv2.IMREAD_COLOR)


def measured(picture: Picture, focal: float, rng: Rng) -> np.ndarray:
    """float32 metres from a random kind of sensor, with 0 for no return."""
    sensor = rng.choice(4, p=(0.42, 0.36, 0.14, 0.08))
    depth = _returns(picture, rng)
    if sensor == 0:
        # A matching window loses thin things, and widens near ones.
        depth = cv2.medianBlur(depth, int(rng.choice([3, 5])))
        depth = _widened(depth, int(rng.integers(1, 4)))
        farther = np.float32(rng.uniform(0.9, 1.7))
        depth = noisy_depth(depth * farther, focal, rng, rng.uniform(0.5, 1.5)) / farther
        depth = depth if rng.random() < 0.85 else fill_nearest(depth, depth > 0)
    elif sensor == 1:
        depth = _stereo(depth, focal, rng)
    elif sensor == 2:
        depth = _time_of_flight(depth, picture.facing, rng)
    return _misregistered(depth, rng, 0.3 if sensor == 3 else rng.uniform(0.3, 2.2))


def _returns(picture: Picture, rng: Rng) -> np.ndarray:
    """Glass shows nothing or what is behind it, and metal and black things drop out in patches."""
    labels, glass = picture.labels, picture.depth != picture.behind
    patches = grain(labels.shape, rng.uniform(5, 25), rng)
    levels = rng.normal(0, 1.2, (2, 256)).astype(np.float32)
    depth = np.where(patches > levels[0][labels] - 1, picture.behind, picture.depth)
    weak = picture.shiny | (picture.color[..., 1] < 0.012) & (picture.kinds == Kind.OBJECT)
    lost = (glass | weak) & (patches < levels[1][labels] + np.where(glass, 0.5, -0.6))
    lost |= (rng.random(256) < 0.015)[labels] & (picture.kinds == Kind.OBJECT)
    lost |= picture.facing < rng.uniform(0.03, 0.25) + 0.04 * patches
    return depth * ~lost * (depth < rng.uniform(2, 12))


def _widened(depth: np.ndarray, size: int) -> np.ndarray:
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(99)), np.ones((size, size), np.uint8))
    return nearest * (depth > 0)


def _stereo(depth: np.ndarray, focal: float, rng: Rng) -> np.ndarray:
    """Waves, rounded steps, and holes beside outlines."""
    shadowed = noisy_depth(depth, focal * rng.uniform(0.3, 0.8), rng, 2) > 0
    valid = shadowed if rng.random() < 0.7 else depth > 0
    inverse = 1 / np.maximum(fill_nearest(depth, depth > 0), 0.05)
    sources = np.indices(depth.shape, np.float32)[::-1].transpose(1, 2, 0)
    sources += rng.uniform(0.5, 2.2) * grain((*depth.shape, 2), rng.uniform(5, 12), rng)
    inverse = cv2.remap(inverse, sources, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    inverse = cv2.dilate(cv2.medianBlur(inverse, 5), np.ones((rng.integers(1, 5),) * 2, np.uint8))
    smooth = cv2.GaussianBlur(inverse, (0, 0), rng.uniform(1, 3.5))
    step = abs(smooth - inverse) / inverse
    inverse = np.where(step < rng.uniform(0.01, 0.08), smooth, inverse)
    waves = grain(depth.shape, rng.uniform(8, 22), rng) + 0.5 * grain(depth.shape, 4, rng)
    inverse += np.exp(rng.uniform(-7, -5.1)) * cv2.blur(waves, (3, 3))
    valid &= grain(depth.shape, 7, rng) + 60 * step < rng.uniform(2, 5)
    return valid / np.maximum(inverse, 0.05)


def _time_of_flight(depth: np.ndarray, facing: np.ndarray, rng: Rng) -> np.ndarray:
    """Flying pixels, corners rounded by stray light, and grain."""
    filled = fill_nearest(depth, depth > 0)
    mixed = cv2.GaussianBlur(filled, (0, 0), rng.uniform(0.6, 1.6))
    mixed += np.clip(cv2.blur(filled, (15, 15)) - filled, 0, 0.01) * np.float32(rng.random())
    mixed += rng.uniform(5e-4, 3e-3) * grain(depth.shape, 2, rng) / np.maximum(facing, 0.3)
    spread = cv2.morphologyEx(mixed, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return mixed * (depth > 0) * (spread < np.exp(rng.uniform(-4, -1)) * mixed)


def _misregistered(depth: np.ndarray, rng: Rng, spread: float) -> np.ndarray:
    height, width = depth.shape
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), 0, rng.normal(1, 0.003 * spread))
    warp[:, 2] += rng.normal(0, spread, 2)
    depth = cv2.warpAffine(depth.astype(np.float32), warp, (width, height), flags=cv2.INTER_NEAREST)
    if rng.random() < 0.35:  # the blind strip of a depth camera with a narrower view
        top, bottom, left, right = rng.integers(1, 36, 4)
        depth[:top] = depth[-bottom:] = depth[:, :left] = depth[:, -right:] = 0
    return depth
