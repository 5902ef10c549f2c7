"""Training frames with their truth, from the data sets and from the renderer's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from ..core.camera import Camera, Shape
from ..core.depth import to_millimetres
from ..core.frame import Frame
from ..core.holes import fill_nearest
from ..core.images import read_array
from ..core.sample import Sample
from ..evaluation.panoptic import background_share, lists_objects
from ..io.folders import read_folder
from .kinds import Kind

_GAP = 5  # pixels of unlabelled seam that count as part of the nearest region
# The room frames' classes: unknown, floor, other structure, furniture, small things and people.
_ROOM_KINDS = np.array(
    [Kind.UNKNOWN, Kind.FLOOR, Kind.WALL, Kind.OTHER, Kind.OBJECT, Kind.OTHER], np.uint8
)
_LEVEL = np.cos(np.radians(25))


@dataclass
class Example:
    """`labels` are uint16 regions with 0 for unknown, and `kinds` holds each pixel's `Kind`."""

    color: np.ndarray
    depth: np.ndarray
    camera: Camera
    labels: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of(cls, sample: Sample, labels: np.ndarray, kinds: np.ndarray) -> Self:
        frame = Frame.of(sample.color, sample.depth, sample.camera)
        return cls(frame.color, frame.depth, frame.camera, labels.astype("u2"), kinds.astype("u1"))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            depth, camera = file["depth"] * np.float32(0.001), Camera(*file["camera"])
            return cls(file["color"], depth, camera, file["labels"], file["kinds"])

    def save(self, path: Path) -> None:
        camera, partial = self.camera, path.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(
                file,
                color=self.color,
                depth=to_millimetres(self.depth),
                camera=(camera.fx, camera.fy, camera.cx, camera.cy),
                labels=self.labels,
                kinds=self.kinds,
            )
        partial.rename(path)

    @property
    def shape(self) -> Shape:
        return self.depth.shape[0], self.depth.shape[1]

    def frame(self) -> Frame:
        return Frame(self.color, self.depth, self.camera)


def loaded(example: Example | Path) -> Example:
    return Example.load(example) if isinstance(example, Path) else example


def read_examples(folder: Path) -> tuple[str, list[Example]]:
    """A folder's frames, and what their truth makes them: "objects", "tables" or "rooms".

    "objects" have a mask of the foreground object. In "tables", label 1 is the background and the
    rest are objects. "rooms" have any regions, and perhaps their classes in `kinds/` beside them.
    """
    samples = read_folder(folder)
    if all(sample.labels is None and sample.mask is not None for sample in samples):
        return "objects", list(map(_masked, samples))
    if lacking := [s.name for s in samples if s.labels is None or s.depth is None]:
        raise SystemExit(
            f"frame {lacking[0]} in {folder} needs a depth image, and labels or a mask"
        )
    if lists_objects([background_share(np.asarray(sample.labels)) for sample in samples]):
        return "tables", list(map(_table, samples))
    return "rooms", [_room(sample, folder.with_name("kinds")) for sample in samples]


def _masked(sample: Sample) -> Example:
    mask = np.asarray(sample.mask)
    return Example.of(sample, mask, np.where(mask, Kind.OBJECT, Kind.UNKNOWN))


def _table(sample: Sample) -> Example:
    labels = np.asarray(sample.labels)
    kinds = np.array([Kind.UNKNOWN, Kind.SUPPORT, Kind.OBJECT])[np.minimum(labels, 2)]
    return _without_seams(Example.of(sample, labels, kinds))


def _room(sample: Sample, kinds: Path) -> Example:
    labels, file = np.asarray(sample.labels), kinds / f"{sample.name}.png"
    classes = read_array(file) if file.exists() else np.zeros(labels.shape, int)
    example = _without_seams(Example.of(sample, labels, _ROOM_KINDS[classes]))
    _mark_supports(example)
    return example


def _without_seams(example: Example) -> Example:
    known = example.labels > 0
    near = cv2.dilate(known.view(np.uint8), np.ones((2 * _GAP + 1,) * 2, np.uint8)) > 0
    example.labels = fill_nearest(example.labels, known) * near
    example.kinds = np.where(near, fill_nearest(example.kinds, known), np.uint8(Kind.UNKNOWN))
    return example


def _mark_supports(example: Example) -> None:
    """Furniture that faces the way the floor does. The room frames are all about upright."""
    small = example.frame().resized((example.shape[0] // 4, example.shape[1] // 4))
    normals = cv2.blur(small.normals.transpose(1, 2, 0), (3, 3))
    floor = example.kinds[2::4, 2::4] == Kind.FLOOR
    up = np.median(normals[floor], axis=0) if floor.mean() > 0.02 else np.array([0, -0.97, -0.24])
    level = cv2.resize(normals @ (up / np.linalg.norm(up)), example.shape[::-1]) > 0.95 * _LEVEL
    example.kinds[level & (example.kinds == Kind.OTHER)] = Kind.SUPPORT
