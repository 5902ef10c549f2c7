"""What the object network is told about which object is meant, and the view that it gets."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..core.camera import Shape, size_text
from ..core.frame import Box, Frame, resize_smooth, window
from ..errors import SettingError
from ..networks.unet import FRAME_CHANNELS, frame_map

VIEW = (128, 128)
HINT_CHANNELS = 3
_MARGIN = 0.25  # of the object's size, on each side of a close view
_LEAST_MARGIN = 0.02  # of the image's size
_POINT_SPREAD = 1.5  # map pixels


@dataclass(frozen=True)
class Hint:
    """A box or a point in the frame's pixels, or a rough mask (0 to 1) at any size. Or nothing."""

    box: Box | None = None
    point: tuple[float, float] | None = None
    mask: np.ndarray | None = None

    def __bool__(self) -> bool:
        return not (self.box is None and self.point is None and self.mask is None)

    def moved(self, left: float, top: float, scale_x: float = 1, scale_y: float = 1) -> "Hint":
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
        return Hint(box, point, self.mask)

    def mirrored(self, width: int) -> "Hint":
        return Hint(
            self.box and (width - self.box[0] - self.box[2], *self.box[1:]),
            self.point and (width - 1 - self.point[0], self.point[1]),
            None if self.mask is None else self.mask[:, ::-1],
        )


def checked_hint(box: Any, point: Any, shape: Shape | None = None) -> Hint:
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
        return Hint(box=inside)
    if point is not None:
        across, down = _numbers(point, "point", "x, y")
        if shape and not (-0.5 <= across < shape[1] and -0.5 <= down < shape[0]):
            raise SettingError(f"the point {point} lies outside the {size_text(shape)} image")
        return Hint(point=(across, down))
    return Hint()


def _numbers(values: Any, name: str, parts: str) -> list[float]:
    array = np.asarray(values)
    fits = array.shape == (parts.count(",") + 1,) and array.dtype.kind in "uif"
    if not (fits and np.isfinite(array).all()):
        raise SettingError(f"{name} must be ({parts}) in pixels, not {values!r}")
    return [float(value) for value in array]


def hinted_map(frame: Frame, hint: Hint) -> np.ndarray:
    """The object network's input: the whole of `frame` at the size `VIEW`, and the hint."""
    result = frame_map(frame.resized(VIEW), HINT_CHANNELS)
    planes = result[1:-1, 1:-1, FRAME_CHANNELS:]
    height, width = planes.shape[:2]
    across, down = width / frame.shape[1], height / frame.shape[0]
    columns, rows = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    if hint.box is not None:
        x, y, box_width, box_height = hint.box
        inside_x = np.minimum(columns - x * across, (x + box_width) * across - columns)
        inside_y = np.minimum(rows - y * down, (y + box_height) * down - rows)
        planes[..., 0] = np.clip(np.minimum(inside_x, inside_y) + 0.5, 0, 1) * 3 - 1.5
    if hint.point is not None:
        x_offset, y_offset = (
            columns - (hint.point[0] + 0.5) * across,
            rows - (hint.point[1] + 0.5) * down,
        )
        spread = np.hypot(x_offset, y_offset) / _POINT_SPREAD
        planes[..., 1] = 4 / (1 + spread)
    if hint.mask is not None:
        planes[..., 2] = resize_smooth(hint.mask.astype(np.float32), (height, width)) * 3 - 1.5
    return result


def close_view(box: Box, shape: Shape) -> Box:
    """The part of an image that shows `box` with some of its surroundings."""
    x, y, width, height = box
    across, down = (
        max(round(_MARGIN * (0.75 * side + 0.25 * other) + _LEAST_MARGIN * max(shape)), 1)
        for side, other in ((width, height), (height, width))
    )
    return clipped((x - across, y - down, width + 2 * across, height + 2 * down), shape)


def view_around(point: tuple[float, float], shape: Shape) -> Box:
    """The part of an image in which to look for the object at `point`."""
    side = round(0.6 * max(shape))
    return clipped((round(point[0]) - side // 2, round(point[1]) - side // 2, side, side), shape)


def clipped(box: Box, shape: Shape) -> Box:
    x, y, width, height = box
    left, top = max(x, 0), max(y, 0)
    return left, top, min(x + width, shape[1]) - left, min(y + height, shape[0]) - top


def bounds(mask: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return x, y, width, height


def hinted_pixels(hint: Hint, shape: Shape) -> np.ndarray:
    """(H, W) bool: the pixels that a hint names."""
    if hint.mask is not None:
        return resize_smooth(hint.mask.astype(np.float32), shape) > 0.5
    pixels = np.zeros(shape, bool)
    if hint.box is not None:
        pixels[window(clipped(hint.box, shape))] = True
    if hint.point is not None:
        x, y = np.clip(np.rint(hint.point), 0, np.array(shape[::-1]) - 1).astype(int)
        pixels[y, x] = True
    return pixels
