"""A picture of the frames that scored worst."""

import cv2
import numpy as np

from ..core.sample import Sample
from .overlay import draw_overlay, write

_TILE = (320, 240)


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
