"""The parts of a frame that the object network sees, and how a prompt is shown to it."""

import numpy as np

from ...core.camera import Shape
from ...core.frame import Box, Frame, resize_smooth
from ...core.prompts import Prompt, clipped
from ...models.cues import FRAME_CHANNELS, frame_cues

VIEW = (128, 128)
PROMPT_CHANNELS = 3
_MARGIN = 0.25  # of the object's size, on each side of a close view
_LEAST_MARGIN = 0.02  # of the image's size
_POINT_SPREAD = 1.5  # pixels of the network's input


def prompted_cues(frame: Frame, prompt: Prompt) -> np.ndarray:
    """The object network's input: the whole of `frame` at the size `VIEW`, and the prompt."""
    result = frame_cues(frame.resized(VIEW), PROMPT_CHANNELS)
    planes = result[FRAME_CHANNELS:]
    height, width = planes.shape[1:]
    across, down = width / frame.shape[1], height / frame.shape[0]
    columns, rows = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    if prompt.box is not None:
        x, y, box_width, box_height = prompt.box
        inside_x = np.minimum(columns - x * across, (x + box_width) * across - columns)
        inside_y = np.minimum(rows - y * down, (y + box_height) * down - rows)
        planes[0] = np.clip(np.minimum(inside_x, inside_y) + 0.5, 0, 1) * 3 - 1.5
    if prompt.point is not None:
        x_offset, y_offset = (
            columns - (prompt.point[0] + 0.5) * across,
            rows - (prompt.point[1] + 0.5) * down,
        )
        spread = np.hypot(x_offset, y_offset) / _POINT_SPREAD
        planes[1] = 4 / (1 + spread)
    if prompt.mask is not None:
        planes[2] = resize_smooth(prompt.mask.astype(np.float32), (height, width)) * 3 - 1.5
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
