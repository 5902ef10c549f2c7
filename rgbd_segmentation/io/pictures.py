"""Results as PNG files, as an animation and as a video."""

import json
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from ..core.depth import to_millimetres
from ..errors import BagError
from ..result import Result

_ANIMATION_WIDTH = 480


def write_png(path: Path, image: np.ndarray) -> None:
    """Write an RGB image, a label image or a mask, without loss."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    pixels = image * np.uint8(255) if image.dtype == bool else image
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def write_pictures(folder: Path, name: str, result: Result) -> None:
    """A PNG file for each of the result's images, and `<name>_objects.json`.

    Estimated depth is saved too, in millimetres.
    """
    folder.mkdir(exist_ok=True)
    images = {"labels": result.labels, "mask": result.mask, "overlay": result.overlay()}
    images |= {"objects": result.object_labels, "surfaces": result.surface_labels}
    (folder / f"{name}_objects.json").write_text(json.dumps(result.summary(), indent=1) + "\n")
    if result.frame.estimated:
        images["estimated"] = to_millimetres(result.depth_filled)
    for kind, image in images.items():
        if image is not None:
            write_png(folder / f"{name}_{kind}.png", image)


def write_gif(path: Path, overlays: list[np.ndarray]) -> None:
    height, width = overlays[0].shape[:2]
    size = (_ANIMATION_WIDTH, round(_ANIMATION_WIDTH * height / width))
    pictures = [PIL.Image.fromarray(overlay).resize(size) for overlay in overlays]
    palette = PIL.Image.fromarray(
        np.vstack([cv2.resize(each, size)[::4] for each in overlays])
    ).quantize(96)
    first, *rest = (
        picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE) for picture in pictures
    )
    first.save(path, save_all=True, append_images=rest, duration=100, loop=0)


class Video:
    """An overlay video, at the size of its first frame."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate, self._count = path, rate, 0
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def add(self, result: Result) -> None:
        if self._writer is None:
            self._size = result.frame.shape[::-1]
            codec = cv2.VideoWriter_fourcc(*"mp4v")  # type: ignore[attr-defined,unused-ignore]
            self._writer = cv2.VideoWriter(str(self._path), codec, self._rate, self._size)
            if not self._writer.isOpened():
                raise BagError(
                    f"cannot write the video {self._path.name}: name it .mp4, .mkv or .avi"
                )
        self._writer.write(
            cv2.resize(cv2.cvtColor(result.overlay(), cv2.COLOR_RGB2BGR), self._size)
        )
        self._count += 1

    def close(self) -> None:
        """OpenCV reports no failed write, so the file is read back."""
        if self._writer is not None:
            self._writer.release()
            video, count = cv2.VideoCapture(str(self._path)), 0
            while video.grab():
                count += 1
            if count < self._count:
                raise BagError(f"the video {self._path.name} is incomplete: the disk may be full")
