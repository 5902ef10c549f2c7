"""Labels in the segmentation format of Ultralytics' YOLO."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

FILES = ("data.yaml", "train.txt", "val.txt")
_DESCRIPTION = """\
# These labels are model-labelled.
train: train.txt
val: val.txt
names:
  0: object
"""


def labels_of(picture: Path) -> Path:
    return picture.parent.with_name("labels") / f"{picture.stem}.txt"


def write_labels(picture: Path, masks: Iterable[np.ndarray]) -> None:
    """A line for each mask: its class, and its outline in shares of the width and the height."""
    outlines = ((_outline(mask) + 0.5) / mask.shape[::-1] for mask in masks)
    lines = ("0 " + " ".join(f"{n:.5f}" for n in outline.ravel()) + "\n" for outline in outlines)
    labels_of(picture).parent.mkdir(exist_ok=True)
    labels_of(picture).write_text("".join(lines))


def write_lists(files: list[Path], pictures: list[str]) -> None:
    """Writes `FILES`. The last tenth is held out as a block, as neighbouring frames are alike."""
    description, train, val = files
    split = len(pictures) * 9 // 10
    description.write_text(_DESCRIPTION)
    for file, listed in ((train, pictures[:split] or pictures), (val, pictures[split:])):
        file.write_text("".join(f"./{picture}\n" for picture in listed))


def _outline(mask: np.ndarray) -> np.ndarray:
    """One polygon, which is all that the format holds: seams join the pieces and the holes."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outline, *others = sorted((contour[:, 0] for contour in found), key=len, reverse=True)
    for other in others:
        distances, nearest = KDTree(outline).query(other)
        start = distances.argmin()
        seam = nearest[start]
        outline = np.vstack(
            [outline[: seam + 1], other[start:], other[: start + 1], outline[seam:]]
        )
    return np.pad(outline, ((0, max(3 - len(outline), 0)), (0, 0)), "edge")
