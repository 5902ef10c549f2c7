"""From a seed to labelled frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from rgbd_segmentation.core.camera import Camera, Shape
from rgbd_segmentation.core.frame import resize_nearest
from rgbd_segmentation.core.images import read_color
from rgbd_segmentation.training.examples import Example, read_examples
from rgbd_segmentation.training.kinds import Kind

from .layouts import Layout, layout_of, random_layout
from .materials import Material, Materials
from .sensors import measured, photographed
from .shading import Studio
from .things import Part, Things, read_scans

VIEWS = 5  # of each layout, each with its own materials, light and sensor
_SHAPE = (336, 448)
_ROOM = np.s_[48:468, 44:596]  # the part of a room frame that has depth and labels


@dataclass
class Renderer:
    """`photos` become textures, and `rooms` stand behind some of the tables."""

    photos: Sequence[np.ndarray]
    scans: Sequence[Part] = ()
    rooms: Sequence[Example] = ()

    @classmethod
    def of(cls, data: Path, scans: Path, *, held_out: bool = False) -> Self:
        """With `held_out`, it uses only scans and photographs that training never sees."""
        split = "val" if held_out else "train"
        rooms = read_examples(data / "rooms" / split)[1]
        photos = [read_color(path) for path in sorted(data.glob(f"objects/{split}/*_color.*"))]
        photos += [room.color[_ROOM] for room in rooms]
        return cls(photos, read_scans(scans, held_out=held_out), rooms)

    def examples(self, seed: int) -> Iterator[Example]:
        rng = np.random.default_rng([seed, 6])
        layout = random_layout(Things(rng, self.scans), rng)
        return self._pictures(layout, VIEWS, _SHAPE, rng)

    def heap(self, seed: int, count: int = 26) -> Example:
        """A heap on a table or in a bin, at 640x480."""
        rng = np.random.default_rng([seed, 7])
        things = Things(rng, self.scans).mix(count)
        layout = layout_of(things, ("table", "bin")[seed % 2], "heap", rng)
        return next(self._pictures(layout, 1, (480, 640), rng))

    def _pictures(
        self, layout: Layout, count: int, shape: Shape, rng: np.random.Generator
    ) -> Iterator[Example]:
        labels = [scan.finish.texture for scan in self.scans if isinstance(scan.finish, Material)]
        studio = Studio(layout, Materials(rng, self.photos, labels), rng)
        for _ in range(count):
            focal = rng.uniform(0.65, 1.15) * shape[1]
            camera = Camera(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)
            picture = studio.shoot(layout.view(focal / shape[1], rng), camera, shape)
            color, depth = photographed(picture, rng), measured(picture, focal, rng)
            example = Example(color, depth, camera, picture.labels.astype(np.uint16), picture.kinds)
            if self.rooms and layout.place != "floor" and rng.random() < 0.3:
                _put_room_behind(
                    example, self.rooms[int(rng.integers(len(self.rooms)))], picture.depth
                )
            yield example


def _put_room_behind(example: Example, room: Example, true_depth: np.ndarray) -> None:
    """Real clutter in place of the rendered floor and walls."""
    behind = np.isin(example.kinds, (Kind.FLOOR, Kind.WALL, Kind.UNKNOWN))
    if behind.all():
        return
    depth, labels, kinds = (
        resize_nearest(image[_ROOM], example.shape)
        for image in (room.depth, room.labels, room.kinds)
    )
    scale = max(1.1 * np.percentile(true_depth[~behind], 90) / np.percentile(depth, 5), 1)
    alpha = cv2.GaussianBlur(behind.astype(np.float32), (3, 3), 0.7)
    color = cv2.resize(room.color[_ROOM], example.shape[::-1])
    example.color = cv2.blendLinear(color, example.color, alpha, 1 - alpha)
    example.depth[behind] = (depth * scale * (example.depth > 0))[behind]
    example.labels[behind] = np.where(labels > 0, labels + 256, 0)[behind]
    example.kinds[behind] = kinds[behind]
