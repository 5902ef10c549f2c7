"""Reading the files of one frame, with the units and intrinsics that their folder states."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image

from ..core.camera import Camera
from ..core.depth import to_metres
from ..core.images import read_array, read_color, read_labels, read_mask
from ..core.sample import Sample
from ..errors import FrameError
from .bop import SceneCamera

# For each EXIF orientation that swaps the axes: which of the upright x and y run backwards.
_QUARTER_TURNS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


@dataclass(frozen=True)
class FrameFiles:
    """The files of one frame. `units_in_a_metre` overrides millimetres for integer depth."""

    name: str
    color: Path
    depth: Path | None = None
    labels: Path | None = None
    mask: Path | None = None
    units_in_a_metre: float | None = None
    scene_camera: SceneCamera | None = None

    def read(
        self, camera: Camera | None, *, needs_depth: bool = False, depth_scale: float = 0.0
    ) -> Sample:
        """The frame. `camera` and `depth_scale` are the user's, and outrank what is stated.

        Depth in a stated scale comes as metres. Otherwise it comes as stored, with `depth_scale`.
        """
        if needs_depth and self.depth is None:
            raise FrameError(f"{self.color} has no depth image; without any, pass --estimate-depth")
        if camera is None and self.scene_camera:
            camera = self.scene_camera.camera(self.name)
        depth = read_array(self.depth) if self.depth else None
        if depth is not None and not depth_scale and (stated := self._stated_scale(depth)):
            depth = to_metres(depth, stated)
        labels = read_labels(self.labels) if self.labels else None
        mask = read_mask(self.mask) if self.mask else None
        color = read_color(self.color, upright=depth is None)
        partner = next((image for image in (depth, labels, mask) if image is not None), None)
        if partner is not None and _is_portrait(partner.shape) != _is_portrait(color.shape):
            color = read_color(self.color, upright=depth is not None)  # it was saved the other way
        if camera and camera.shape and _is_portrait(camera.shape) != _is_portrait(color.shape):
            camera = _upright(camera, self.color)
        for path, truth in ((self.labels, labels), (self.mask, mask)):
            if truth is not None and (truth.shape != color.shape[:2] or truth.dtype.kind == "f"):
                raise FrameError(
                    f"{path} must be one channel of whole numbers, sized as {self.color}"
                )
        return Sample(self.name, color, depth, camera, labels, mask, depth_scale)

    def _stated_scale(self, depth: np.ndarray) -> float:
        if self.scene_camera:
            return self.scene_camera.depth_scale(self.name)
        return 1 / self.units_in_a_metre if self.units_in_a_metre and depth.dtype.kind != "f" else 0


def _is_portrait(shape: tuple[int, ...]) -> bool:
    return len(shape) > 1 and shape[0] > shape[1]


def _upright(camera: Camera, photo: Path) -> Camera:
    """The camera of a photo that was turned upright, from that of its pixels as stored."""
    if photo.suffix.lower() == ".npy" or camera.shape is None:
        return camera
    with PIL.Image.open(photo) as picture:
        orientation = picture.getexif().get(PIL.ExifTags.Base.Orientation)
    if orientation not in _QUARTER_TURNS:
        return camera
    (height, width), (flips_x, flips_y) = camera.shape, _QUARTER_TURNS[orientation]
    lens = list(camera.distortion)
    if lens and not camera.fisheye:  # the tangential terms turn with the axes
        lens[2:4] = -lens[3] if flips_y else lens[3], -lens[2] if flips_x else lens[2]
    return replace(
        camera,
        fx=camera.fy,
        fy=camera.fx,
        cx=height - 1 - camera.cy if flips_x else camera.cy,
        cy=width - 1 - camera.cx if flips_y else camera.cx,
        shape=(width, height),
        distortion=tuple(lens),
    )
