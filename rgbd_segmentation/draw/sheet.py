"""Pictures of many frames side by side."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..core.frame import resize_nearest
from ..core.sample import Sample
from .overlay import PALETTE, draw_overlay, write

_TILE = (320, 240)
_COLUMNS = 6


def sheet_row(
    sample: Sample, labels: np.ndarray | None, mask: np.ndarray | None, caption: str
) -> np.ndarray:
    """The colour image with a caption, the truth, and the result."""
    truth = draw_overlay(
        sample.color,
        None if labels is None or sample.labels is None else sample.labels.astype(np.uint16),
        None if mask is None else sample.mask,
    )
    pictures = (sample.color, truth, draw_overlay(sample.color, labels, mask))
    row = np.hstack(
        [cv2.resize(picture, _TILE, interpolation=cv2.INTER_AREA) for picture in pictures]
    )
    for tile, text in enumerate((caption, "truth", "result")):
        write(row, text, (tile * _TILE[0] + 6, 18), 0.5)
    return row


def contact_sheet(frames: Iterable[tuple[np.ndarray, np.ndarray, str]]) -> np.ndarray:
    """A grid of colour images, each with its labels tinted and with a caption."""
    tiles = [_tile(*frame) for frame in frames]
    columns = min(len(tiles), _COLUMNS)
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[n : n + columns]) for n in range(0, len(tiles), columns)])


def _tile(color: np.ndarray, labels: np.ndarray, caption: str) -> np.ndarray:
    scale = min(_TILE[0] / labels.shape[1], _TILE[1] / labels.shape[0])
    height, width = (max(round(side * scale), 1) for side in labels.shape)
    color = cv2.resize(color, (width, height), interpolation=cv2.INTER_AREA)
    labels = resize_nearest(labels, (height, width))
    tints = np.where(labels, (labels - 1) % (len(PALETTE) - 1) + 1, 0).astype(np.uint16)
    tile = np.zeros((_TILE[1], _TILE[0], 3), np.uint8)
    tile[:height, :width] = draw_overlay(color, tints, None)
    write(tile, caption, (6, 18), 0.5)
    return tile
