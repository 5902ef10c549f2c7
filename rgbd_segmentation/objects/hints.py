"""What the object network is told about which object is meant, and the view that it gets."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..frame.camera import Shape
from ..frame.frame import Box, Frame, resize_smooth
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
        x_offset, y_offset = columns - (hint.point[0] + 0.5) * across, rows - (hint.point[1] + 0.5) * down
        spread = np.hypot(x_offset, y_offset) / _POINT_SPREAD
        planes[..., 1] = 4 / (1 + spread)
    if hint.mask is not None:
        planes[..., 2] = resize_smooth(hint.mask.astype(np.float32), (height, width)) * 3 - 1.5
    return result


def close_view(box: Box, shape: Shape) -> Box:
    """The part of an image that shows `box` with some of its surroundings."""
    x, y, width, height = box
    across, down = (
        round(_MARGIN * (0.75 * side + 0.25 * other) + _LEAST_MARGIN * max(shape))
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
