"""Regions, surfaces, objects and the mask's outline, drawn over the colour image."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..core.compiled import kernel
from ..core.labels import band


def _palette() -> np.ndarray:
    """Golden-ratio steps keep the colours of close ids far apart."""
    ids = np.arange(65536)
    hsv = np.stack([ids * 0.6180339887 % 1 * 180, 150 + ids % 3 * 50, 255 - ids % 2 * 50], axis=1)
    return cv2.cvtColor(hsv.astype(np.uint8)[None], cv2.COLOR_HSV2RGB)[0]


PALETTE = _palette()  # (65536, 3): the RGB colour of each region id


def draw_overlay(
    color: np.ndarray, labels: np.ndarray | None, mask: np.ndarray | None
) -> np.ndarray:
    """RGB. Each region is tinted by its id. The object keeps its colours, and is outlined."""
    kept = np.zeros(color.shape[:2], bool) if mask is None else np.ascontiguousarray(mask)
    picture = color.copy() if labels is None else _tinted(color, labels, kept, PALETTE)
    if mask is not None:
        width = max(round(max(mask.shape) / 640), 1)
        for radius, shade in ((2 * width, 0), (width, 255)):
            picture.reshape(-1, 3)[np.flatnonzero(band(mask, radius))] = shade
    return picture


def draw_outlines(picture: np.ndarray, labels: np.ndarray, captions: Mapping[int, str]) -> None:
    """Outlines each label of `captions` in its own colour, and writes its caption inside it."""
    scale, square = max(max(labels.shape) / 640, 0.6), np.ones((3, 3), np.uint8)
    edges = np.flatnonzero(
        (cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, square) > 0) & (labels > 0)
    )
    picture.reshape(-1, 3)[edges] = PALETTE[labels.take(edges)]
    step = max(round(4 * scale), 1)
    coarse = np.pad(labels[::step, ::step], 1)
    inner = (cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, square) == 0).view(np.uint8)
    deepest_last = np.argsort(cv2.distanceTransform(inner, cv2.DIST_L2, 3), axis=None)
    places = np.full(len(PALETTE), -1)
    places[coarse.take(deepest_last)] = deepest_last
    for label, caption in captions.items():
        if places[label] >= 0:
            row, column = divmod(int(places[label]), coarse.shape[1])
            corner = ((column - 1) * step - 4 * len(caption) * scale, (row - 1) * step + 4 * scale)
            write(picture, caption, corner, 0.45 * scale)


def write(picture: np.ndarray, text: str, corner: tuple[float, float], size: float) -> None:
    """White text on a black shadow, from its lower left `corner`."""
    for shade, shift in ((0, 1), (255, 0)):
        place = (max(round(corner[0]), 0) + shift, round(corner[1]) + shift)
        ink, font = (shade,) * 3, cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, text, place, font, size, ink, max(round(2 * size), 1), cv2.LINE_AA)


@kernel
def _tinted(
    color: np.ndarray, labels: np.ndarray, kept: np.ndarray, palette: np.ndarray
) -> np.ndarray:
    picture = color.copy()
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                edge = label != labels[max(y - 1, 0), x] or label != labels[y, max(x - 1, 0)]
                for channel in range(3 if edge or not kept[y, x] else 0):
                    mixed = 5 * color[y, x, channel] + 4 * palette[label, channel]
                    picture[y, x, channel] = mixed // 27 if edge else mixed // 9
    return picture
