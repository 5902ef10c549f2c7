"""Itti, Koch and Niebur's saliency map, the start of the paper's prior (section 2.4)."""

import cv2
import numpy as np

from ...core.frame import resize_smooth

# Pyramid levels, counted from a 160x120 image. The map has the size of the coarsest centre.
_CENTRES, _SURROUND_STEPS = (0, 1, 2), (3, 4)
_INTENSITY, _OPPONENTS, _ORIENTATIONS = slice(0, 1), slice(1, 3), slice(3, 7)
_LEAST_CONTRAST = 0.02  # below this a map is noise, and is not stretched to the full range
_GABORS = [cv2.getGaborKernel((5, 5), 1.4, k * np.pi / 4, 4, 1, 0, cv2.CV_32F) for k in range(4)]


def saliency_map(color: np.ndarray) -> np.ndarray:
    """Saliency from 0 to 1, at a quarter of the size of an RGB image of about 160x120."""
    levels = [color.astype(np.float32) / 255]
    while len(levels) <= _CENTRES[-1] + _SURROUND_STEPS[-1]:
        levels.append(cv2.pyrDown(levels[-1]))
    features = [_features(level) for level in levels]
    shape = (levels[_CENTRES[-1]].shape[0], levels[_CENTRES[-1]].shape[1])
    total = np.zeros((7, *shape), np.float32)
    for centre in _CENTRES:
        for step in _SURROUND_STEPS:
            surround = cv2.resize(features[centre + step], levels[centre].shape[1::-1])
            contrast = resize_smooth(cv2.absdiff(features[centre], surround), shape)
            total += _promote_peaks(np.ascontiguousarray(contrast.transpose(2, 0, 1)))
    total[_ORIENTATIONS] = _promote_peaks(total[_ORIENTATIONS])
    cues = np.stack([total[cue].sum(axis=0) for cue in (_INTENSITY, _OPPONENTS, _ORIENTATIONS)])
    saliency = _promote_peaks(cues).sum(axis=0)
    return saliency / max(saliency.max(), _LEAST_CONTRAST)


def _features(rgb: np.ndarray) -> np.ndarray:
    """Intensity, red against green, blue against yellow, and four orientations."""
    red, green, blue = cv2.split(rgb)
    intensity = (red + green + blue) / 3
    brightness = np.maximum(intensity, 0.1)  # hue cannot be seen in the dark
    opponents = [(red - green) / brightness, (blue - (red + green) / 2) / brightness]
    edges = [abs(cv2.filter2D(intensity, -1, gabor - gabor.mean())) for gabor in _GABORS]
    return cv2.merge([intensity, *opponents, *edges])


def _promote_peaks(maps: np.ndarray) -> np.ndarray:
    """Itti's N(.) on each of (K, H, W) maps: one peak stays strong, and many alike fade."""
    maps = maps / np.maximum(maps.max(axis=(1, 2), keepdims=True), _LEAST_CONTRAST)
    tallest = np.stack([cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in maps])
    lesser_peaks = (maps == tallest) & (maps > 0.1) & (maps < 1)
    usual = (maps * lesser_peaks).sum(axis=(1, 2)) / np.maximum(lesser_peaks.sum(axis=(1, 2)), 1)
    return maps * ((1 - usual.astype(np.float32)) ** 2)[:, None, None]
