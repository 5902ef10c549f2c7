"""Remembered objects, as a program gets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.camera import Shape
from ..geometry.boxes import OrientedBox
from ..geometry.inventory import Object
from .tracks import moved


@dataclass(frozen=True)
class _Recollection:
    shape: Shape
    points: np.ndarray

    def mask_of(self, index: int) -> np.ndarray:
        return np.zeros(self.shape, bool)

    def points_of(self, index: int) -> np.ndarray:
        return self.points[index].astype(np.float32)

    def pixels_of(self, index: int) -> np.ndarray:
        return np.zeros(0, np.intp)


def note_boxes(tracks: np.ndarray, objects: Sequence[Object], to_world: np.ndarray) -> None:
    """Keeps each object's box and support with its track, unless it was seen better before."""
    row_of = {number: row for row, number in enumerate(tracks["id"].tolist())}
    for found in objects:
        track, box = tracks[row_of[found.id]], found.box
        if box and (track["whole"] or not track["box"].any()):
            track["box"] = to_world[:3, :3] @ np.column_stack([box.axes, box.centre])
            track["box"][:, 3] += to_world[:3, 3]
            track["size"], track["support"] = box.size, found.support or 0


def recalled(tracks: np.ndarray, to_output: np.ndarray, shape: Shape) -> list[Object]:
    """An object whose box was never asked for gets the bounds of its points."""
    objects, boxed = [], tracks["box"].any(axis=(1, 2))
    for track, has_box in zip(moved(tracks, to_output), boxed, strict=True):
        points, box = track["points"][: None if track["measured"] else 0], None
        if has_box:
            box = OrientedBox(track["box"][:, 3], track["box"][:, :3], track["size"])
        elif len(points):
            low, high = points.min(axis=0), points.max(axis=0)
            box = OrientedBox((low + high) / 2, np.eye(3), high - low)
        number, score, support = track[["id", "score", "support"]].item()
        source = _Recollection(shape, points[None])
        objects.append(Object(number, score, box, support or None, source, 0))
    return objects
