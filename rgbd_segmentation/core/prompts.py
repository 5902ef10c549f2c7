"""How a user or the tracker says which object is meant."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..errors import SettingError
from .camera import Shape, size_text
from .frame import Box, resize_smooth, window


@dataclass(frozen=True)
class Prompt:
    """A box or a point in the frame's pixels, or a rough mask (0 to 1) at any size. Or nothing."""

    box: Box | None = None
    point: tuple[float, float] | None = None
    mask: np.ndarray | None = None

    def __bool__(self) -> bool:
        return not (self.box is None and self.point is None and self.mask is None)

    def moved(self, left: float, top: float, scale_x: float = 1, scale_y: float = 1) -> "Prompt":
        """The box or point in an image that is cropped at (left, top) and then scaled."""
        box = point = None
        if self.box is not None:
            x, y, width, height = self.box
            box = (
                round((x - left) * scale_x),
                round((y - top) * scale_y),
                max(round(width * scale_x), 1),
                max(round(height * scale_y), 1),
            )
        if self.point is not None:
            x_at, y_at = self.point[0] - left + 0.5, self.point[1] - top + 0.5
            point = (x_at * scale_x - 0.5, y_at * scale_y - 0.5)
        return Prompt(box, point, self.mask)

    def mirrored(self, width: int) -> "Prompt":
        return Prompt(
            self.box and (width - self.box[0] - self.box[2], *self.box[1:]),
            self.point and (width - 1 - self.point[0], self.point[1]),
            None if self.mask is None else self.mask[:, ::-1],
        )


def checked_prompt(box: Any, point: Any, shape: Shape | None = None) -> Prompt:
    """A user's box or point. Given the image's `shape`, it must lie in the image."""
    if box is not None and point is not None:
        raise SettingError("give a box or a point, not both")
    if box is not None:
        x, y, width, height = (
            round(value) for value in _numbers(box, "box", "x, y, width, height")
        )
        if min(width, height) < 1:
            raise SettingError(f"box is (x, y, width, height), and {box} has no area")
        inside = clipped((x, y, width, height), shape) if shape else (x, y, width, height)
        if shape and min(inside[2:]) < 1:
            raise SettingError(f"the box {box} lies outside the {size_text(shape)} image")
        return Prompt(box=inside)
    if point is not None:
        across, down = _numbers(point, "point", "x, y")
        if shape and not (-0.5 <= across < shape[1] and -0.5 <= down < shape[0]):
            raise SettingError(f"the point {point} lies outside the {size_text(shape)} image")
        return Prompt(point=(across, down))
    return Prompt()


def _numbers(values: Any, name: str, parts: str) -> list[float]:
    array = np.asarray(values)
    fits = array.shape == (parts.count(",") + 1,) and array.dtype.kind in "uif"
    if not (fits and np.isfinite(array).all()):
        raise SettingError(f"{name} must be ({parts}) in pixels, not {values!r}")
    return [float(value) for value in array]


def clipped(box: Box, shape: Shape) -> Box:
    x, y, width, height = box
    left, top = max(x, 0), max(y, 0)
    return left, top, min(x + width, shape[1]) - left, min(y + height, shape[0]) - top


def bounds(mask: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return x, y, width, height


def prompted_pixels(prompt: Prompt, shape: Shape) -> np.ndarray:
    """(H, W) bool: the pixels that a prompt names."""
    if prompt.mask is not None:
        return resize_smooth(prompt.mask.astype(np.float32), shape) > 0.5
    pixels = np.zeros(shape, bool)
    if prompt.box is not None:
        pixels[window(clipped(prompt.box, shape))] = True
    if prompt.point is not None:
        x, y = np.clip(np.rint(prompt.point), 0, np.array(shape[::-1]) - 1).astype(int)
        pixels[y, x] = True
    return pixels
