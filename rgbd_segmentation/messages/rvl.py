"""RVL, Wilson's lossless run-length code for depth images."""

from typing import Any

import numpy as np

from ..core.camera import Shape
from ..core.compiled import kernel
from ..errors import FrameError


def decode_rvl(data: memoryview | bytes, shape: Shape) -> np.ndarray:
    """(H, W) uint16 from the 32-bit words that follow the size."""
    words = np.frombuffer(data, "<u4", len(data) // 4).copy()
    values = np.zeros(shape[0] * shape[1], np.uint16)
    if not _decode(words, values):
        raise FrameError("the RVL depth image is truncated or corrupt")
    return values.reshape(shape)


@kernel
def _decode(words: np.ndarray, values: np.ndarray) -> bool:
    """The numbers repeat: a count of zeros, a count of values, and that many zigzag deltas."""
    filled = number = shift = previous = 0
    deltas_left, after_zeros = 0, False
    for at in range(8 * len(words)):
        nibble: Any = np.int64(words[at >> 3]) >> (28 - 4 * (at & 7)) & 15
        number |= (nibble & 7) << shift
        shift += 3
        if nibble & 8:
            if shift > 30:
                return False
            continue
        if deltas_left:
            previous += (number >> 1) ^ -(number & 1)
            values[filled] = previous & 0xFFFF
            filled, deltas_left = filled + 1, deltas_left - 1
        elif number > len(values) - filled:
            return False
        elif after_zeros:
            deltas_left, after_zeros = number, False
        else:
            filled, after_zeros = filled + number, True
        if filled == len(values):
            return True
        number = shift = 0
    return False
