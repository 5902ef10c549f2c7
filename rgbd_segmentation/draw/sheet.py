"""A picture of the frames that scored worst."""

import cv2
import numpy as np

from ..core.sample import Sample
from .overlay import draw_overlay

_TILE = (320, 240)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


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
        for shade, thickness in ((0, 4), (255, 1)):
            corner = (tile * _TILE[0] + 6, 18)
            cv2.putText(row, text, corner, _FONT, 0.5, (shade,) * 3, thickness, cv2.LINE_AA)
    return row
